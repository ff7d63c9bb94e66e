//! The one suite that every kernmux backend passes.
//!
//! Each [`Case`] checks one behaviour of a device through the runtime's safe API, and says what its failure means. A
//! case that needs something that the device does not claim is skipped, with the reason. A broken backend can crash or
//! hang the process, so `kernmux conform` runs the cases in a child.

mod cases;
mod check;
mod kernels;
mod subject;

use std::panic::{AssertUnwindSafe, catch_unwind};

use check::{Check, Stop};
pub use kernels::precompile;
pub use subject::Subject;

/// How a case ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The device behaved.
    Passed,
    /// It did not; this is what was seen.
    Failed(String),
    /// The behaviour is unsupported, or cannot be checked here, for this reason.
    Skipped(String),
}

/// One behaviour.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    path: &'static str,
    meaning: &'static str,
    body: fn(&Subject) -> Check,
}

impl Case {
    /// Every case, in the order in which they are best read.
    pub fn all() -> Vec<Case> {
        cases::GROUPS.concat()
    }

    /// `group::behaviour`.
    pub fn name(&self) -> &'static str {
        self.path.split_once("cases::").map_or(self.path, |(_, name)| name)
    }

    /// The rule that a failure breaks.
    pub fn meaning(&self) -> &'static str {
        self.meaning.trim()
    }

    /// Checks the behaviour.
    pub fn run(&self, subject: &Subject) -> Verdict {
        match catch_unwind(AssertUnwindSafe(|| (self.body)(subject))) {
            Ok(Ok(())) => Verdict::Passed,
            Ok(Err(Stop::Failed(seen))) => Verdict::Failed(seen),
            Ok(Err(Stop::Skipped(reason))) => Verdict::Skipped(reason),
            Err(_) => Verdict::Failed("the case panicked".to_owned()),
        }
    }
}
