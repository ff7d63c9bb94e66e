//! The report of a script, and merging those of its shards.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Script, Shard};
use crate::report::{REPORT_VERSION, System};
use crate::{Error, Result, json};

/// What each job of a script gave. Every job that was due is in `jobs` or in `errors`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptReport {
    /// The version of this format.
    pub report_version: u32,
    /// A digest of the ids of all the script's jobs, which tells its shards from another script's.
    pub script: String,
    /// The share that was run, if not the whole script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The shards that a partial merge lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_shards: Vec<usize>,
    /// The report of each job that ran to its end, by id. They stay JSON, so that a merge keeps keys it does not know.
    pub jobs: BTreeMap<String, Value>,
    /// Why each other job did not.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub errors: BTreeMap<String, Error>,
    /// The use of the machine by all the jobs together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<System>,
}

impl ScriptReport {
    /// A report with no job in it yet.
    pub fn new(script: &Script, shard: Option<Shard>) -> Self {
        let ids = Value::from_iter(script.jobs.iter().map(|job| job.id.as_str())).to_string();
        let script = blake3::hash(ids.as_bytes()).to_hex()[..16].to_owned();
        Self { report_version: REPORT_VERSION, script, shard, ..Self::default() }
    }

    /// Adds a job's JSON report, or its failure. The report's `system` moves into the script's.
    pub fn add(&mut self, id: &str, outcome: Result<Value>) {
        match outcome {
            Ok(mut report) => {
                let system = report.as_object_mut().and_then(|keys| keys.remove("system"));
                self.add_system(system.and_then(|system| serde_json::from_value(system).ok()));
                self.jobs.insert(id.into(), report);
            }
            Err(error) => {
                self.errors.insert(id.into(), error);
            }
        }
    }

    /// The jobs that ran and failed a check.
    pub fn failed_jobs(&self) -> impl Iterator<Item = &str> {
        self.jobs.iter().filter(|(_, report)| report["validation"]["status"] == "failed").map(|(id, _)| id.as_str())
    }

    /// Merges the reports in `files`: one for each shard of one script, unless `partial` lets some be missing.
    pub fn merge_files(files: &[PathBuf], partial: bool) -> Result<Self> {
        let parts: Result<Vec<_>> = files.iter().map(|file| Ok((file.as_path(), Self::read(file)?))).collect();
        Self::merge(parts?, partial)
    }

    fn read(file: &Path) -> Result<Self> {
        serde_json::from_value(json::load_report(file)?)
            .map_err(|error| Error::input(format!("not the report of a script: {error}")).about(file.display()))
    }

    fn merge(parts: Vec<(&Path, Self)>, partial: bool) -> Result<Self> {
        let Some((first_file, first)) = parts.first() else { return Err(Error::input("no report to merge")) };
        let (first_file, count) = (first_file.display(), first.shard.map_or(1, |shard| shard.count));
        let mut merged = Self { report_version: REPORT_VERSION, script: first.script.clone(), ..Self::default() };
        let mut files = HashMap::new();
        for (file, part) in parts {
            let refuse = |cause: String| Err(Error::input(cause).about(file.display()));
            let shard = part.shard.unwrap_or(Shard { index: 0, count: 1 });
            if part.script != merged.script {
                return refuse(format!("it comes from another script than {first_file}"));
            } else if !part.missing_shards.is_empty() {
                return refuse("it is a partial merge; merge the shards' own reports".into());
            } else if shard.count != count || shard.index >= count {
                return refuse(format!("it is shard {shard}, but {first_file} is one of {count}"));
            } else if let Some(earlier) = files.insert(shard.index, file) {
                return refuse(format!("it is shard {shard}, and so is {}", earlier.display()));
            }
            merged.jobs.extend(part.jobs);
            merged.errors.extend(part.errors);
            merged.add_system(part.system);
        }
        merged.missing_shards = (0..count).filter(|index| !files.contains_key(index)).take(MOST_NAMED).collect();
        if !partial && !merged.missing_shards.is_empty() {
            let missing = &merged.missing_shards;
            return Err(Error::input(format!(
                "of {count} shards, {missing:?} have no report; --partial merges the rest"
            )));
        }
        Ok(merged)
    }

    /// Processor times add up. Wall-clock time and memory are the largest part's.
    fn add_system(&mut self, part: Option<System>) {
        self.system = self.system.take().into_iter().chain(part).reduce(|sum, part| System {
            real: sum.real.max(part.real),
            user: sum.user + part.user,
            kernel: sum.kernel + part.kernel,
            peak_memory_mb: sum.peak_memory_mb.max(part.peak_memory_mb),
        });
    }
}

/// Bounds the list of missing shards, whose count comes from a file.
const MOST_NAMED: usize = 10_000;

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn part(script: &str, shard: &str) -> (&'static Path, ScriptReport) {
        let mut report = ScriptReport { script: script.into(), shard: shard.parse().ok(), ..Default::default() };
        let system = json!({"real": 2.0, "user": 1.5, "kernel": 0.5, "peak_memory_mb": 9.0});
        report.add(shard, Ok(json!({"later_key": 1, "system": system})));
        (Path::new("part.json"), report)
    }

    fn refusal(parts: Vec<(&Path, ScriptReport)>) -> String {
        ScriptReport::merge(parts, false).unwrap_err().to_string()
    }

    #[test]
    fn a_merge_keeps_every_job_and_sums_processor_time() {
        let merged = ScriptReport::merge(vec![part("s", "1/2"), part("s", "0/2")], false).unwrap();
        assert_eq!(json!(merged.jobs), json!({"0/2": {"later_key": 1}, "1/2": {"later_key": 1}}));
        assert_eq!(merged.system, Some(System { real: 2.0, user: 3.0, kernel: 1.0, peak_memory_mb: 9.0 }));
        assert_eq!(merged.shard, None);
    }

    #[test]
    fn missing_repeated_and_foreign_shards_are_refused() {
        assert!(refusal(vec![part("s", "0/3"), part("s", "2/3")]).contains("[1] have no report"));
        assert!(refusal(vec![part("s", "0/2"), part("s", "0/2")]).contains("and so is"));
        assert!(refusal(vec![part("s", "0/2"), part("t", "1/2")]).contains("another script"));
        assert!(refusal(vec![part("s", "0/2"), part("s", "1/3")]).contains("one of 2"));
        assert_eq!(ScriptReport::merge(vec![part("s", "1/2")], true).unwrap().missing_shards, [0]);
    }
}
