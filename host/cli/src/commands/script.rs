//! `kernmux run --script` and `kernmux merge`. Each job has a process, so one that faults or hangs costs no other.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kernmux_runner::internal::{Schedule, Script, ScriptJob, ScriptReport, Shard, Step, folder_of};
use kernmux_runner::{Dialect, Options, Result};
use serde_json::Value;

use super::job::{self, Inputs};
use crate::args::{Merge, Run};
use crate::exit::Exit;
use crate::supervise::{Link, News, Supervisor};
use crate::watcher::Watcher;
use crate::{console, output};

pub fn run(flags: &Run, options: &Options) -> Result<Exit> {
    let script = flags.script.script.as_deref().expect("the parser demands a file or a script");
    let from_slurm = || Shard::from_slurm(|name| std::env::var(name).ok());
    let run = ScriptRun {
        script,
        root: flags.job.dir.as_deref().unwrap_or(folder_of(script)),
        dialect: Dialect::Kernmux,
        options,
        threads: flags.script.threads.map_or(1, NonZeroUsize::get),
        queue_limit: flags.script.queue_limit.unwrap_or(0),
        shard: flags.script.shard.map_or_else(from_slurm, |shard| Ok(Some(shard)))?,
        report: flags.report.as_ref(),
        timeout: flags.job.timeout,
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
    Ok(conclude(&report, true))
}

/// A script, and how to run it.
pub struct ScriptRun<'a> {
    pub script: &'a Path,
    pub root: &'a Path,
    pub dialect: Dialect,
    pub options: &'a Options,
    pub threads: usize,
    pub queue_limit: usize,
    pub shard: Option<Shard>,
    pub report: Option<&'a PathBuf>,
    pub timeout: Option<Duration>,
}

impl ScriptRun<'_> {
    pub fn execute(&self) -> Result<Exit> {
        let started = Instant::now();
        let (script, warnings) = Script::load(self.script, self.root, self.dialect)?;
        console::warn_all(&warnings);
        output::protect(script.jobs.iter().flat_map(|job| [&job.recipe].into_iter().chain(&job.profile)))?;
        let mut report = self.run_jobs(&script);
        if let Some(system) = &mut report.system {
            system.real = started.elapsed().as_secs_f64();
        }
        let exit = conclude(&report, self.dialect == Dialect::Kernmux);
        output::write_report(self.report, &report).map(|()| exit)
    }

    fn run_jobs(&self, script: &Script) -> ScriptReport {
        let due: Vec<_> = (0..script.jobs.len()).filter(|&at| self.shard.is_none_or(|shard| shard.holds(at))).collect();
        let bar = console::progress_bar("jobs", due.len() as u64);
        let mut schedule = Schedule::new(due, self.threads, self.queue_limit);
        let mut supervisor = Supervisor::new(self.timeout);
        let mut report = ScriptReport::new(script, self.shard);
        loop {
            let news = match schedule.step() {
                Some(Step::Prepare(at)) => {
                    let started = supervisor.spawn(at, |link| self.work(&script.jobs[at], link));
                    started.err().map(|error| News::Ended(at, Err(error)))
                }
                Some(Step::Run(at)) => {
                    supervisor.release(at);
                    None
                }
                None if supervisor.is_idle() => break,
                None => supervisor.next(),
            };
            match news {
                Some(News::Waiting(at)) => schedule.prepared(at),
                Some(News::Ended(at, outcome)) => {
                    let id = &script.jobs[at].id;
                    if let Err(error) = &outcome {
                        console::error(&format_args!("job `{id}`: {error}"));
                    }
                    report.add(id, outcome);
                    schedule.ended(at);
                    bar.inc(1);
                }
                None => {}
            }
        }
        bar.finish_and_clear();
        report
    }

    fn work(&self, entry: &ScriptJob, link: Link) -> Result<Value> {
        let started = Instant::now();
        console::set_subject(format_args!("job `{}`", entry.id));
        let inputs = Inputs::read(&entry.recipe, entry.profile.as_deref(), entry.dir.as_deref(), self.dialect)?;
        let mut job = inputs.prepare(&entry.options(self.options)?, Watcher::silent(link))?;
        link.wait_for_turn();
        log::info!("running");
        let (report, _) = job::run(&mut job, started)?;
        Ok(serde_json::to_value(report).expect("a report is JSON"))
    }
}

/// Names the jobs that failed, and returns the worst exit of any.
fn conclude(report: &ScriptReport, print_tally: bool) -> Exit {
    let errors = report.errors.iter().map(|(id, error)| (id.as_str(), Exit::from(error.kind())));
    let failed: Vec<_> = report.failed_jobs().map(|id| (id, Exit::CheckFailed)).chain(errors).collect();
    let total = report.jobs.len() + report.errors.len();
    if print_tally {
        let shard = report.shard.map(|shard| format!(" in shard {shard}")).unwrap_or_default();
        output::print(&format_args!("{} of {total} jobs passed{shard}.\n", total - failed.len()));
    }
    if !failed.is_empty() {
        let ids: Vec<_> = failed.iter().map(|(id, _)| format!("`{id}`")).collect();
        console::error(&format_args!("{} of {total} jobs failed: {}", ids.len(), ids.join(", ")));
    }
    failed.into_iter().map(|(_, exit)| exit).max().unwrap_or(Exit::Passed)
}
