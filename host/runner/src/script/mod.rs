//! Scripts: many jobs in one file, shared out among workers and machines.
//!
//! This module decides what runs when, and gathers the reports. The caller runs each job, in a thread or a process.

#![expect(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "internal")]

mod report;
mod schedule;
mod shard;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

pub use report::ScriptReport;
pub use schedule::{Schedule, Step};
pub use shard::Shard;

use crate::json::{DocumentKind, Remarks, Source};
use crate::{Dialect, Mode, Options, Result};

/// A list of jobs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Script {
    /// Not read.
    #[serde(default)]
    pub version: Option<String>,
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
    /// The iteration count of every execution, in place of the caller's. 0 keeps the profile's.
    #[serde(default)]
    pub iterations: Option<u64>,
    /// Replaces the caller's choice of mode: `all`, or the one mode to keep.
    #[serde(default)]
    pub mode: Option<String>,
}

impl Script {
    /// Reads and checks a script, and joins its paths to `root`. Also returns the warnings.
    pub fn load(path: &Path, root: &Path, dialect: Dialect) -> Result<(Self, Vec<String>)> {
        let source = Source::load(path)?;
        let mut remarks = Remarks::new(&source, dialect);
        let mut script = Self::read(&mut remarks)?;
        for job in &mut script.jobs {
            for path in [Some(&mut job.recipe), job.profile.as_mut(), job.dir.as_mut()].into_iter().flatten() {
                *path = joined(root, path);
            }
        }
        Ok((script, remarks.into_warnings()))
    }

    pub(crate) fn read(remarks: &mut Remarks) -> Result<Self> {
        let script: Self = remarks.read_as(DocumentKind::Script)?;
        if script.jobs.is_empty() {
            return Err(remarks.error("jobs", "the list is empty"));
        }
        let mut ids = HashSet::new();
        for (at, job) in script.jobs.iter().enumerate() {
            if !ids.insert(&job.id) {
                let cause = format_args!("an earlier job has the id `{}` too", job.id);
                return Err(remarks.error(format_args!("jobs[{at}].id"), cause));
            }
            job.options(&Options::default()).map_err(|error| remarks.error(format_args!("jobs[{at}].mode"), error))?;
        }
        Ok(script)
    }
}

/// `path` under `root`. A script written on Windows separates folders with backslashes.
fn joined(root: &Path, path: &Path) -> PathBuf {
    let as_written = root.join(path);
    if as_written.exists() { as_written } else { root.join(path.to_string_lossy().replace('\\', "/")) }
}

impl ScriptJob {
    /// The caller's options, with this job's own in place of them.
    pub fn options(&self, defaults: &Options) -> Result<Options> {
        let mut options = defaults.clone();
        if let Some(mode) = &self.mode {
            options.mode = mode_filter(mode)?;
        }
        if let Some(count) = self.iterations {
            options.iterations = (count > 0).then_some(count);
            options.overrides.all_iterations = true;
        }
        Ok(options)
    }
}

/// Reads a value for [`Options::mode`]: a mode, or `all` for `None`.
pub fn mode_filter(text: &str) -> Result<Option<Mode>> {
    if text.trim().eq_ignore_ascii_case("all") { Ok(None) } else { text.parse().map(Some) }
}
