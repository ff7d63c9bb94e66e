//! Scripts: many jobs in one file, shared out among workers and machines.
//!
//! This module decides what runs when, and gathers the reports. The caller runs each job, in a thread or a process.

mod report;
mod schedule;
mod shard;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

pub use report::{JobError, ScriptReport};
pub use schedule::{Schedule, Step};
pub use shard::Shard;

use crate::{Dialect, Error, Mode, Options, Result, json};

/// A list of jobs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Script {
    /// The jobs, in the order in which they start.
    pub jobs: Vec<ScriptJob>,
}

/// One job. Its paths are relative to the script's root folder.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ScriptJob {
    /// Its key in the report.
    pub id: String,
    /// Its recipe.
    pub recipe: PathBuf,
    /// Its profile. With none, the recipe runs once.
    #[serde(default)]
    pub profile: Option<PathBuf>,
    /// The folder of its programs and data; by default, the recipe's.
    #[serde(default)]
    pub dir: Option<PathBuf>,
    /// Replaces the caller's iteration count. 0 keeps the profile's.
    #[serde(default)]
    pub iterations: Option<u64>,
    /// Replaces the caller's choice of mode: `all`, or the one mode to keep.
    #[serde(default)]
    pub mode: Option<String>,
}

impl Script {
    /// Reads and checks a script, and joins its paths to `root`. Also returns the warnings.
    pub fn load(path: &Path, root: &Path, dialect: Dialect) -> Result<(Self, Vec<String>)> {
        let (mut script, warnings) = json::load::<Self>(path, dialect)?;
        script.check().map_err(|error| error.about(path.display()))?;
        for job in &mut script.jobs {
            for relative in [Some(&mut job.recipe), job.profile.as_mut(), job.dir.as_mut()].into_iter().flatten() {
                *relative = root.join(&relative);
            }
        }
        Ok((script, warnings))
    }

    fn check(&self) -> Result<()> {
        if self.jobs.is_empty() {
            return Err(Error::input("`jobs` is empty"));
        }
        let mut ids = HashSet::new();
        for (index, job) in self.jobs.iter().enumerate() {
            if !ids.insert(&job.id) {
                return Err(Error::input(format!("jobs[{index}]: an earlier job has the id `{}` too", job.id)));
            }
            job.options(&Options::default()).map_err(|error| error.about(format_args!("jobs[{index}].mode")))?;
        }
        Ok(())
    }
}

impl ScriptJob {
    /// The caller's options, with this job's own in place of them.
    pub fn options(&self, defaults: &Options) -> Result<Options> {
        let mode = self.mode.as_deref().map_or(Ok(defaults.mode), mode_filter).map_err(Error::input)?;
        let iterations = self.iterations.or(defaults.iterations).filter(|&count| count > 0);
        // A job's own count holds for every execution, as it does in `xrt-runner`.
        let dialect = if self.iterations.is_some() { Dialect::XrtRunner } else { defaults.dialect };
        Ok(Options { mode, iterations, dialect, ..defaults.clone() })
    }
}

/// Reads a value for [`Options::mode`]: a mode, or `all` for `None`.
pub fn mode_filter(text: &str) -> Result<Option<Mode>, String> {
    if text == "all" { Ok(None) } else { text.parse().map(Some) }
}
