//! The harness of the end-to-end tests: an install, a folder for each test, and short ways to write jobs.

pub mod files;
mod handle_guard;
pub mod install;
pub mod job;
pub mod needs;
mod sandbox;
pub mod suite;

pub use libtest_mimic::Trial;
pub use sandbox::{Outcome, Sandbox};
pub use serde_json::{Value, json};

/// A test that runs `body` in a new [`Sandbox`], and fails if it panics.
pub fn trial(name: impl Into<String>, body: impl FnOnce(&Sandbox) + Send + 'static) -> Trial {
    Trial::test(name, move || {
        body(&Sandbox::new());
        Ok(())
    })
}

/// One [`trial`] for each of the named `fn(&Sandbox)`, called `module::function`.
#[macro_export]
macro_rules! trials {
    ($($body:ident),* $(,)?) => {{
        let module = module_path!().trim_start_matches("e2e::");
        vec![$($crate::trial(format!("{module}::{}", stringify!($body)), $body)),*]
    }};
}
