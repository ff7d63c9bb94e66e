//! What the commands that run jobs share.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use kernmux_runner::{Artifacts, Dialect, Documents, Job, Options, Report, Result, Status, System};

use crate::console::{self, Watcher};
use crate::exit::Exit;
use crate::output::folder_of;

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
    let report = job.run()?;
    report.validation.failures.iter().for_each(console::error);
    let exit = Exit::passed_if(report.validation.status != Status::Failed);
    Ok((Report { system: Some(System::measure(started)), ..report }, exit))
}

/// Whether the name is a program's, and so not a recipe's.
pub fn is_kernel_file(file: &Path) -> bool {
    !kernmux_runtime::Source::new(file.to_string_lossy(), []).is_native()
}
