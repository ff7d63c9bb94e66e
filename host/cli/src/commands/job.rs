//! What the commands that run jobs share.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use kernmux_runner::internal::folder_of;
use kernmux_runner::report::{Status, System};
use kernmux_runner::{Artifacts, Dialect, Documents, Job, Options, Report, Result};

use crate::console;
use crate::exit::Exit;
use crate::watcher::Watcher;

/// A job's documents and where its files are.
pub struct Inputs {
    pub documents: Documents,
    pub artifacts: Artifacts,
}

impl Inputs {
    /// Reads the documents and shows their warnings. `dir` defaults to the recipe's folder.
    pub fn load(recipe: &Path, profile: Option<&Path>, dir: Option<&Path>, dialect: Dialect) -> Result<Self> {
        let documents = Documents::load(recipe, profile, dialect)?;
        console::warn_all(documents.warnings());
        Ok(Self { documents, artifacts: Artifacts::folder(dir.unwrap_or(folder_of(recipe))) })
    }

    /// Call it only in a worker.
    pub fn prepare(&self, options: &Options, watcher: Watcher) -> Result<Job> {
        // SAFETY: the user asked to run these kernels, and a worker holds nothing else that they could damage.
        unsafe { Job::prepare(&self.documents, &self.artifacts, options, Arc::new(watcher)) }
    }
}

/// Runs every execution, and shows each failed check.
pub fn run(job: &mut Job, started: Instant) -> Result<(Report, Exit)> {
    let mut report = job.run()?;
    report.system = Some(System::measure(started));
    report.validation.failures.iter().for_each(console::error);
    let exit = Exit::passed_if(report.validation.status != Status::Failed);
    Ok((report, exit))
}
