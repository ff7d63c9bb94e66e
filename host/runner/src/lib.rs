//! Runs a recipe with a profile.
//!
//! Data flows one way: text -> [`Documents`], which hold the checked plan -> a [`Job`], which holds compiled
//! kernels, filled buffers and recorded commands -> a [`Report`]. Nothing is parsed, looked up, allocated or compiled
//! in the timed loop, and nothing here prints.
//!
//! ```no_run
//! use std::{path::Path, sync::Arc};
//! use kernmux_runner::{Artifacts, Dialect, Documents, Job, Options, Quiet, report::Status};
//!
//! let documents = Documents::load(Path::new("recipe.json"), Some(Path::new("profile.json")), Dialect::Kernmux)?;
//! // SAFETY: the recipe's kernels stay inside their buffers.
//! let mut job = unsafe { Job::prepare(&documents, &Artifacts::folder("."), &Options::default(), Arc::new(Quiet)) }?;
//! assert_eq!(job.run()?.validation.status, Status::Passed);
//! # Ok::<(), kernmux_runner::Error>(())
//! ```
//!
//! An application that owns its buffers starts from [`Setup`], as `examples/embed.rs` does.
//!
//! What this documentation shows is stable. Hidden items serve the `kernmux` command, and may change in any release.

#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod artifacts;
mod data;
mod document;
mod error;
mod files;
mod job;
mod json;
mod kernel_file;
mod limits;
mod observer;
mod options;
mod overrides;
mod plan;
mod precompile;
pub mod report;
mod schema;
mod script;
mod spelling;

pub use artifacts::Artifacts;
pub use document::{Documents, Mode};
pub use error::{Error, ErrorKind, Result};
pub use job::{Job, Sample, Setup};
pub use kernmux_runtime as runtime;
pub use observer::{Observer, Quiet};
pub use options::{Dialect, Level, Options};
pub use report::Report;

/// For the `kernmux` command and `kernmux-analysis` alone. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::document::check_alone;
    pub use crate::files::{check_writable, folder_of, write_atomically};
    pub use crate::job::monotonic_ns;
    pub use crate::json::load_report;
    pub use crate::kernel_file::{KernelJob, init, is_kernel_file};
    pub use crate::observer::{Activity, RunLabel};
    pub use crate::overrides::{MarkerUse, Overrides};
    pub use crate::precompile::{compile_recipe, compile_sources, package};
    pub use crate::schema::{profile_schema, recipe_schema, script_schema};
    pub use crate::script::{Schedule, Script, ScriptJob, ScriptReport, Shard, Step, mode_filter};
}
