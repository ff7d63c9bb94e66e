//! How a caller follows a job while it is prepared and run.

use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};

use crate::report::ExecutionReport;

/// Receives news of a job. Calls come from the thread that drives it, and never from inside a timed sample.
///
/// Every method has a default, as will any that is added.
pub trait Observer: Send + Sync {
    /// Something is suspect but the job goes on.
    fn warning(&self, message: &str) {
        log::warn!("{message}");
    }

    /// An execution begins. `iterations` includes its warm-up.
    fn execution_started(&self, _name: &str, _iterations: u64) {}

    /// The current execution has started this many iterations. Called about ten times a second at most.
    fn progress(&self, _iterations: u64) {}

    /// An execution has ended.
    fn execution_finished(&self, _report: &ExecutionReport) {}

    /// The job's runs, before any of them is compiled. [`Activity::run`] indexes this list.
    #[doc(hidden)]
    fn planned(&self, _runs: &[RunLabel]) {}

    /// Where a buffer lies in this process, so that a fault's address can be given a name.
    #[doc(hidden)]
    fn buffer_placed(&self, _name: &str, _address: usize, _size: usize) {}

    /// A cell for the job to keep up to date. It may lie in memory shared with a supervising process.
    #[doc(hidden)]
    fn activity(&self) -> Option<&'static Activity> {
        None
    }
}

/// The observer that only logs warnings.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "it has no state, and callers write it as a value")]
pub struct Quiet;

impl Observer for Quiet {}

/// The names by which messages refer to a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(clippy::exhaustive_structs, reason = "internal")]
pub struct RunLabel {
    /// The run's own name, or its kernel's.
    pub name: String,
    /// The kernel or the CPU function.
    pub kernel: String,
}

/// What a job is doing now. All zeros is a valid value, and means that no run has started.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Activity {
    /// One more than the index of the run that started last; 0 outside executions.
    pub(crate) run: AtomicU32,
}

impl Activity {
    /// The index of the run in progress. On a device that does not report each start, it is the first run of the
    /// batch that the device is working on.
    pub fn run(&self) -> Option<usize> {
        (self.run.load(Ordering::Relaxed) as usize).checked_sub(1)
    }
}
