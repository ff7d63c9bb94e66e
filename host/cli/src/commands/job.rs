//! What the commands that run jobs share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use kernmux_runner::internal::folder_of;
use kernmux_runner::report::{Status, System};
use kernmux_runner::{Artifacts, Dialect, Documents, Job, Options, Report, Result, Setup};

use crate::exit::Exit;
use crate::watcher::Watcher;
use crate::{console, output};

/// A job's documents and where its files are.
pub struct Inputs {
    pub documents: Documents,
    pub artifacts: Artifacts,
}

impl Inputs {
    /// `dir` defaults to the recipe's folder.
    pub fn new(documents: Documents, recipe: &Path, dir: Option<&Path>) -> Self {
        Self { documents, artifacts: Artifacts::folder(dir.unwrap_or(folder_of(recipe))) }
    }

    /// Reads the documents and shows their warnings.
    pub fn read(recipe: &Path, profile: Option<&Path>, dir: Option<&Path>, dialect: Dialect) -> Result<Self> {
        let documents = Documents::load(recipe, profile, dialect).inspect_err(|_| {
            let extension = recipe.extension().map(|extension| extension.to_string_lossy().to_lowercase());
            if recipe.is_file() && extension.is_some_and(|extension| !extension.starts_with("json")) {
                log::warn!("{} is taken for a recipe; source has an extension such as .cl or .spv", recipe.display());
            }
        })?;
        console::warn_all(documents.warnings());
        Ok(Self::new(documents, recipe, dir))
    }

    /// As [`read`](Self::read), and [`protect`](Self::protect)s the job's files from every output.
    pub fn load(recipe: &Path, profile: Option<&Path>, dir: Option<&Path>, dialect: Dialect) -> Result<Self> {
        let inputs = Self::read(recipe, profile, dir, dialect)?;
        inputs.protect(&[]).map(|()| inputs)
    }

    /// Refuses an output that would replace a file of the job. Those in `saved` may replace a buffer's first data.
    pub fn protect(&self, saved: &[&PathBuf]) -> Result<()> {
        output::protect(&self.documents.program_files(&self.artifacts))?;
        output::protect(&self.documents.reference_files(&self.artifacts))?;
        output::protect_except(&self.documents.data_files(&self.artifacts), saved)
    }

    /// Call it only in a worker.
    pub fn prepare(&self, options: &Options, watcher: Watcher) -> Result<Job> {
        let link = watcher.link();
        let device = options.device.as_ref().map_or("the job's devices".into(), |name| format!("the device `{name}`"));
        let open = || Setup::new(&self.documents, &self.artifacts, options, Arc::new(watcher));
        let setup = link.during(format!("opening {device}"), open)?;
        // SAFETY: the user asked to run these kernels, and a worker holds nothing else that they could damage.
        link.during("compiling the programs and filling the buffers", || unsafe { setup.build() })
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
