//! The command's observer of a job.

use std::io::{self, IsTerminal};
use std::sync::Mutex;

use indicatif::ProgressBar;
use kernmux_runner::Observer;
use kernmux_runner::internal::{Activity, RunLabel};
use kernmux_runner::report::ExecutionReport;

use crate::console::progress_bar;
use crate::supervise::Link;

/// Follows a job for the supervisor and, if it is the only job, for the user.
pub struct Watcher {
    link: Link,
    audible: bool,
    bar: Mutex<Option<ProgressBar>>,
}

impl Watcher {
    /// Shows progress, and prints each verbose execution's figures.
    pub fn audible(link: Link) -> Self {
        Self { link, audible: true, bar: Mutex::default() }
    }

    pub fn silent(link: Link) -> Self {
        Self { audible: false, ..Self::audible(link) }
    }

    pub fn link(&self) -> Link {
        self.link
    }

    fn replace_bar(&self, bar: Option<ProgressBar>) {
        if let Some(old) = std::mem::replace(&mut *self.bar.lock().expect("no panic while locked"), bar) {
            old.finish_and_clear();
        }
    }
}

impl Observer for Watcher {
    fn planned(&self, runs: &[RunLabel]) {
        self.link.begin_job(runs);
    }

    fn buffer_placed(&self, name: &str, address: usize, size: usize) {
        self.link.name_buffer(name, address, size);
    }

    fn activity(&self) -> Option<&'static Activity> {
        Some(self.link.activity())
    }

    fn execution_started(&self, name: &str, iterations: u64) {
        self.replace_bar((self.audible && io::stderr().is_terminal()).then(|| progress_bar(name, iterations)));
    }

    fn progress(&self, iterations: u64) {
        if let Some(bar) = &*self.bar.lock().expect("no panic while locked") {
            bar.set_position(iterations);
        }
    }

    fn execution_finished(&self, report: &ExecutionReport) {
        self.replace_bar(None);
        if self.audible && report.verbose {
            crate::output::print(&report.verbose_text());
        }
    }
}
