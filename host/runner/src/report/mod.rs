//! What a job measured and found. It serialises to the JSON report.

mod events;
mod markers;
mod timing;
mod validation;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use events::{Event, EventKind, Events};
pub use markers::{MarkerSite, Markers};
pub use timing::{Layer, Timing};
pub use validation::{Difference, Failure, Status, Validation};

use crate::document::Mode;

/// The value of [`Report::report_version`] in this release.
pub const REPORT_VERSION: u32 = 1;

/// The outcome of a job: `xrt-runner`'s keys, and ours.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub report_version: u32,
    /// The job's main device.
    pub device: DeviceName,
    /// What the recipe declares.
    pub resources: Resources,
    /// Present when the recipe's header names an xclbin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub xclbin: Option<Xclbin>,
    /// The one execution of a legacy profile, whose keys stand at the top level.
    #[serde(flatten)]
    pub legacy: Option<ExecutionReport>,
    /// The profile's `executions`, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub executions: Vec<ExecutionReport>,
    /// What the checks found.
    pub validation: Validation,
    /// The first iteration's counts, for a build with markers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markers: Option<Markers>,
    /// The process's use of the machine. [`Job::run`](crate::Job::run) leaves it for the caller to fill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<System>,
    /// The timeline, if [`Options::record_events`](crate::Options::record_events) asked for it. Not in the JSON.
    #[serde(skip)]
    pub events: Events,
    /// The name and the text of each program that is source code.
    #[doc(hidden)]
    #[serde(skip)]
    pub sources: Vec<(String, String)>,
}

impl Report {
    /// Every execution, whichever form the profile has.
    pub fn all_executions(&self) -> impl Iterator<Item = &ExecutionReport> {
        self.legacy.iter().chain(&self.executions)
    }
}

/// A device, as the report names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceName {
    /// The plugin's name.
    pub backend: String,
    /// The device's own name.
    pub name: String,
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.backend, self.name)
    }
}

/// Counts of what a recipe declares.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Resources {
    /// Buffers.
    pub buffers: usize,
    /// Contexts, the header's included.
    pub hwctxs: usize,
    /// Kernels.
    pub kernels: usize,
    /// Runs.
    pub runs: usize,
    /// Bytes in the buffers that the recipe allocates itself; bound buffers do not count.
    pub total_buffer_size: u64,
}

/// The identity of an xclbin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Xclbin {
    /// Its UUID.
    pub uuid: String,
}

/// The figures of one execution.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ExecutionReport {
    /// The execution's name, or its mode.
    pub name: String,
    /// Timed iterations of each instance.
    pub iterations: u64,
    /// Absent in the legacy form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// The number of instances. Absent in the legacy form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
    /// Whether waits spun. Absent in the legacy form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poll: Option<bool>,
    /// `xrt-runner`'s figures.
    pub cpu: Rates,
    /// One iteration, from submission to completion.
    pub timing: Timing,
    /// One entry per run, from [`Level::Layer`](crate::Level::Layer) up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Layer>,
    /// Whether the profile asks for [`verbose_text`](Self::verbose_text) to be printed. Not in the JSON.
    #[serde(skip)]
    pub verbose: bool,
}

impl ExecutionReport {
    /// The lines that `xrt-runner` prints after an execution.
    pub fn verbose_text(&self) -> String {
        let mut text = format!("Execution profile: {}\nElapsed time (us): {}\n", self.name, self.cpu.elapsed);
        if let Some(latency) = self.cpu.latency {
            text += &format!("Average Latency (us): {latency}\n");
        }
        if let Some(throughput) = self.cpu.throughput {
            text += &format!("Average Throughput (op/s): {throughput}\n");
        }
        text
    }
}

/// Whole-execution figures in `xrt-runner`'s truncating arithmetic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rates {
    /// Microseconds for all timed iterations, with their sleeps, refills and checks.
    pub elapsed: u64,
    /// Microseconds per operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency: Option<u64>,
    /// Operations per second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput: Option<u64>,
}

/// A process's use of the machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct System {
    /// Wall-clock seconds.
    pub real: f64,
    /// Processor seconds in user mode.
    pub user: f64,
    /// Processor seconds in the kernel.
    pub kernel: f64,
    /// The largest resident set, in MiB.
    pub peak_memory_mb: f64,
}

impl System {
    /// This process's use so far, given when it started.
    pub fn measure(started: std::time::Instant) -> Self {
        // SAFETY: `rusage` is plain integers, so zeros are valid, and `getrusage` only writes to it.
        let usage = unsafe {
            let mut usage = std::mem::zeroed::<libc::rusage>();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        };
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        Self {
            real: started.elapsed().as_secs_f64(),
            user: seconds(usage.ru_utime),
            kernel: seconds(usage.ru_stime),
            peak_memory_mb: usage.ru_maxrss as f64 / 1024.0,
        }
    }
}
