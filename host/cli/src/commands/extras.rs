//! What `run` makes of a job beside its report: saved buffers, a timeline, a page, and a check against a baseline.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use kernmux_analysis::baseline::{Baseline, Check};
use kernmux_analysis::{html, trace};
use kernmux_runner::{Job, Options, Report, Result};

use super::job::Inputs;
use crate::args::Run;
use crate::exit::Exit;
use crate::supervise::Link;
use crate::watcher::Watcher;
use crate::{console, output};

#[derive(Default)]
pub struct Extras {
    /// Each buffer's name, and its file.
    pub save: Vec<(String, PathBuf)>,
    trace: Option<PathBuf>,
    html: Option<PathBuf>,
    pub baseline: Option<Baseline>,
    max_regression: f64,
}

/// A job that has run, and what it takes to run it afresh.
pub struct Finished<'a> {
    pub title: &'a str,
    pub job: Job,
    pub report: &'a Report,
    pub inputs: &'a Inputs,
    pub options: &'a Options,
    pub link: Link,
}

impl Extras {
    /// With no baseline yet.
    pub fn new(flags: &Run) -> Self {
        let profiling = &flags.profiling;
        let (save, trace, html) = (flags.save.clone(), profiling.trace.clone(), profiling.html.clone());
        Self { save, trace, html, baseline: None, max_regression: profiling.max_regression }
    }

    /// The same for one job of a script, which has files of its own.
    pub fn of_job(&self, id: &str, baseline: Option<Baseline>) -> Self {
        let own = |file: &PathBuf| file_of_job(file, id);
        let save = self.save.iter().map(|(name, file)| (name.clone(), own(file))).collect();
        Self { save, trace: self.trace.as_ref().map(own), html: self.html.as_ref().map(own), baseline, ..*self }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.trace.iter().chain(&self.html).chain(self.saved_files())
    }

    fn saved_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.save.iter().map(|(_, file)| file)
    }

    /// Refuses an output that would replace a file of the job, unless it is a saved buffer that replaces first data.
    pub fn protect(&self, inputs: &Inputs) -> Result<()> {
        inputs.protect(&Vec::from_iter(self.saved_files()))
    }

    /// Refuses, ahead of a long run, to save a buffer that the job lacks.
    pub fn check_buffers(&self, job: &Job) -> Result<()> {
        self.save
            .iter()
            .try_for_each(|(name, _)| job.buffer_size(name).map(drop).map_err(|error| error.about("--save")))
    }

    /// Writes the files, and checks the times. One output that cannot be written does not cost the others.
    pub fn deliver(&self, finished: Finished) -> Exit {
        let Finished { title, job, report, inputs, options, link } = finished;
        link.restart_clock();
        warn_of_gaps(report, options);
        let mut results: Vec<_> = self.save.iter().map(|(name, file)| save(&job, name, file)).collect();
        drop(job);
        let rerun = || {
            let mut job = inputs.prepare(options, Watcher::silent(link.for_side(0, "the repeat")))?;
            link.restart_clock();
            job.run()
        };
        let check = self.baseline.as_ref().map(|baseline| baseline.confirm(report, self.max_regression, rerun));
        let check = check.transpose().unwrap_or_else(|error| {
            results.push(Err(error));
            None
        });
        if let Some(path) = &self.trace {
            results.push(output::write_with(path, |out| trace::write_chrome_json(&[(title, &report.events)], out)));
        }
        if let Some(path) = &self.html {
            results.push(output::write(path, html::run_page(title, report, check.as_ref()).as_bytes()));
        }
        let checked = check.map_or(Exit::Passed, |check| print_check(&check));
        results.into_iter().map(Exit::from_output).fold(checked, Exit::max)
    }
}

/// `file` with `id` before its extension. What is no plain file, such as stdout or a pipe, has no such siblings.
fn file_of_job(file: &Path, id: &str) -> PathBuf {
    if output::is_stdout(file) || (file.exists() && !file.is_file()) {
        return file.into();
    }
    let mut extension = OsString::from(id.replace(['/', '\0'], "_"));
    extension.extend(file.extension().into_iter().flat_map(|old| [".".as_ref(), old]));
    file.with_extension(extension)
}

fn save(job: &Job, name: &str, file: &Path) -> Result<()> {
    if output::is_stdout(file) { output::write(file, &job.read(name)?) } else { job.save(name, file) }
}

fn print_check(check: &Check) -> Exit {
    console::warn_all(&check.warnings);
    output::print(&format_args!("\n{}{check}", console::heading()));
    for row in check.inconclusive() {
        log::warn!("{row}, but the times are too noisy to hold it to the limit of {}%", check.max_regression);
    }
    for row in check.regressions() {
        console::error(&format_args!("{row}; the limit is {}%", check.max_regression));
    }
    Exit::passed_if(check.regressions().next().is_none())
}

/// Says what the timeline lacks.
fn warn_of_gaps(report: &Report, options: &Options) {
    if report.events.dropped > 0 {
        log::warn!("the timeline is full: {} later events were dropped", report.events.dropped);
    }
    if options.record_events && options.marker_span.is_some() && report.events.list.is_empty() {
        let total = report.markers.as_ref().map_or(0, |markers| markers.total);
        log::warn!("no work lies in the --marker-span: the first iteration passes {total} markers");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jobs_file_stays_in_the_folder_and_keeps_the_extension() {
        for (file, id, want) in [
            ("out/y.npy", "a", "out/y.a.npy"),
            ("trace", "v1.2", "trace.v1.2"),
            ("t.json", "../b", "t..._b.json"),
            ("/dev/null", "a", "/dev/null"),
            ("-", "a", "-"),
        ] {
            assert_eq!(file_of_job(Path::new(file), id), Path::new(want));
        }
    }
}
