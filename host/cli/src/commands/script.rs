//! `kernmux run --script` and `kernmux merge`. Each job has a process, so one that faults or hangs costs no other.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kernmux_analysis::baseline::Baseline;
use kernmux_runner::internal::{Schedule, Script, ScriptJob, ScriptReport, Shard, Step, folder_of};
use kernmux_runner::{Dialect, Documents, Options, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::extras::{Extras, Finished};
use super::job::{self, Inputs};
use crate::args::{Merge, Run};
use crate::exit::Exit;
use crate::supervise::{Link, News, Supervisor};
use crate::watcher::Watcher;
use crate::{console, output};

pub fn run(flags: &Run) -> Result<Exit> {
    let script = flags.script.script.as_ref().expect("the parser demands a file or a script");
    let from_slurm = || Shard::from_slurm(|name| std::env::var(name).ok());
    let baselines = flags.profiling.baseline.as_ref().map(|file| Baseline::load_jobs(file).map(|jobs| (file, jobs)));
    let baselines = baselines.transpose()?;
    let compares_layers = baselines.iter().flat_map(|(_, jobs)| jobs.values()).any(Baseline::has_layers);
    let run = ScriptRun {
        script,
        root: flags.job.dir.as_deref().unwrap_or(folder_of(script)),
        dialect: Dialect::Kernmux,
        options: &super::run::options(flags, compares_layers),
        threads: flags.script.threads.map_or(1, NonZeroUsize::get),
        queue_limit: flags.script.queue_limit.unwrap_or(0),
        shard: flags.script.shard.map_or_else(from_slurm, |shard| Ok(Some(shard)))?,
        report: flags.report.as_ref(),
        timeout: flags.job.timeout,
        extras: Extras::new(flags),
        baselines,
    };
    run.execute()
}

pub fn merge(flags: &Merge) -> Result<Exit> {
    output::prepare(&flags.reports, [&flags.output])?;
    let report = ScriptReport::merge_files(&flags.reports, flags.partial)?;
    output::write_report(Some(&flags.output), &report)?;
    if !report.missing_shards.is_empty() {
        log::warn!("shards {:?} are missing", report.missing_shards);
    }
    Ok(conclude(&report, Failures::new(), true))
}

/// A script, and how to run it.
pub struct ScriptRun<'a> {
    pub script: &'a PathBuf,
    pub root: &'a Path,
    pub dialect: Dialect,
    pub options: &'a Options,
    pub threads: usize,
    pub queue_limit: usize,
    pub shard: Option<Shard>,
    pub report: Option<&'a PathBuf>,
    pub timeout: Option<Duration>,
    pub extras: Extras,
    /// An earlier report, and its jobs by id.
    pub baselines: Option<(&'a PathBuf, BTreeMap<String, Baseline>)>,
}

/// A job that is due.
struct Task<'a> {
    entry: &'a ScriptJob,
    extras: Extras,
}

/// What a job's worker answers.
#[derive(Serialize, Deserialize)]
struct Outcome {
    report: Value,
    /// How its extras fared.
    exit: Exit,
}

/// How each job that failed did so, by id.
type Failures<'a> = BTreeMap<&'a str, Exit>;

impl ScriptRun<'_> {
    pub fn execute(&self) -> Result<Exit> {
        let started = Instant::now();
        let (script, warnings) = Script::load(self.script, self.root, self.dialect)?;
        console::warn_all(&warnings);
        let due = script.jobs.iter().enumerate().filter(|&(at, _)| self.shard.is_none_or(|shard| shard.holds(at)));
        let tasks: Vec<_> = due.map(|(_, entry)| self.task(entry)).collect();
        self.prepare_outputs(&script, &tasks)?;
        let mut report = ScriptReport::new(&script, self.shard);
        let (failures, headers) = self.run_jobs(&tasks, &mut report);
        if let Some(system) = &mut report.system {
            system.real = started.elapsed().as_secs_f64();
        }
        let exit = conclude(&report, failures, self.dialect == Dialect::Kernmux);
        let written = output::protect(&headers).and_then(|()| output::write_report(self.report, &report));
        Ok(exit.max(Exit::from_output(written)))
    }

    fn task<'a>(&self, entry: &'a ScriptJob) -> Task<'a> {
        let baseline = self.baselines.as_ref().and_then(|(file, jobs)| {
            let baseline = jobs.get(&entry.id).cloned();
            if baseline.is_none() {
                log::warn!("job `{}` is not checked, since {} has no times of it", entry.id, file.display());
            }
            baseline
        });
        Task { entry, extras: self.extras.of_job(&entry.id, baseline) }
    }

    fn prepare_outputs(&self, script: &Script, tasks: &[Task]) -> Result<()> {
        let documents = script.jobs.iter().flat_map(|job| [&job.recipe].into_iter().chain(&job.profile));
        let extras = tasks.iter().flat_map(|task| task.extras.files());
        output::prepare(documents.chain([self.script]), self.report.into_iter().chain(extras))?;
        output::protect_except(self.baselines.as_ref().map(|(file, _)| *file), self.report.as_slice())?;
        if !output::replaces_a_file() {
            return Ok(());
        }
        for Task { entry, extras } in tasks {
            // Documents that cannot be read are their own job's failure.
            if let Ok(documents) = Documents::load(&entry.recipe, entry.profile.as_deref(), self.dialect) {
                extras.protect(&Inputs::new(documents, &entry.recipe, entry.dir.as_deref()))?;
            }
        }
        Ok(())
    }

    /// Returns the failures that the report does not show: regressions, and files that could not be written. Also
    /// returns the jobs' headers.
    fn run_jobs<'a>(&self, tasks: &[Task<'a>], report: &mut ScriptReport) -> (Failures<'a>, Vec<PathBuf>) {
        let bar = console::progress_bar("jobs", tasks.len() as u64);
        let mut schedule = Schedule::new(0..tasks.len(), self.threads, self.queue_limit);
        let mut supervisor = Supervisor::new(self.timeout);
        let mut failures = Failures::new();
        loop {
            let news = match schedule.step() {
                Some(Step::Prepare(at)) => {
                    let started = supervisor.spawn(at, |link| self.work(&tasks[at], link));
                    started.err().map(|error| News::Ended(at, Err(error)))
                }
                Some(Step::Run(at)) => {
                    supervisor.release(at);
                    None
                }
                None if supervisor.is_idle() => break,
                None => supervisor.next::<Outcome>(),
            };
            match news {
                Some(News::Waiting(at)) => schedule.prepared(at),
                Some(News::Ended(at, outcome)) => {
                    let id = tasks[at].entry.id.as_str();
                    match &outcome {
                        Ok(done) => failures.extend((done.exit != Exit::Passed).then_some((id, done.exit))),
                        Err(error) => console::error(&format_args!("job `{id}`: {error}")),
                    }
                    report.add(id, outcome.map(|done| done.report));
                    schedule.ended(at);
                    bar.inc(1);
                }
                None => {}
            }
        }
        bar.finish_and_clear();
        (failures, supervisor.into_headers())
    }

    fn work(&self, Task { entry, extras }: &Task, link: Link) -> Result<Outcome> {
        let started = Instant::now();
        console::set_subject(format_args!("job `{}`", entry.id));
        let inputs = &Inputs::read(&entry.recipe, entry.profile.as_deref(), entry.dir.as_deref(), self.dialect)?;
        let options = &entry.options(self.options)?;
        let job = inputs.prepare(options, Watcher::silent(link));
        link.name_headers();
        let mut job = job?;
        extras.check_buffers(&job)?;
        link.wait_for_turn();
        log::info!("running");
        let (report, _) = job::run(&mut job, started)?;
        let exit = extras.deliver(Finished { title: &entry.id, job, report: &report, inputs, options, link });
        Ok(Outcome { report: serde_json::to_value(report).expect("a report is JSON"), exit })
    }
}

/// Names the jobs that failed, in the report or in `failed`, and returns the worst exit of any.
fn conclude<'a>(report: &'a ScriptReport, mut failed: Failures<'a>, print_tally: bool) -> Exit {
    for id in report.failed_jobs() {
        failed.entry(id).or_insert(Exit::CheckFailed);
    }
    failed.extend(report.errors.iter().map(|(id, error)| (id.as_str(), Exit::from(error.kind()))));
    let total = report.jobs.len() + report.errors.len();
    if print_tally {
        let shard = report.shard.map(|shard| format!(" in shard {shard}")).unwrap_or_default();
        output::print(&format_args!("{} of {total} jobs passed{shard}.\n", total - failed.len()));
    }
    if !failed.is_empty() {
        let ids: Vec<_> = failed.keys().map(|id| format!("`{id}`")).collect();
        console::error(&format_args!("{} of {total} jobs failed: {}", ids.len(), ids.join(", ")));
    }
    failed.into_values().max().unwrap_or(Exit::Passed)
}
