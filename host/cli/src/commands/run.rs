//! `kernmux run`.

use std::num::NonZeroU64;
use std::path::Path;
use std::time::Instant;

use kernmux_analysis::baseline::{Baseline, Check};
use kernmux_analysis::internal::summary;
use kernmux_analysis::{html, trace};
use kernmux_runner::internal::{KernelJob, is_kernel_file};
use kernmux_runner::{Dialect, Error, Job, Level, Options, Report, Result};

use super::job::{self, Inputs};
use crate::args::Run;
use crate::exit::Exit;
use crate::supervise::{Link, supervised};
use crate::watcher::Watcher;
use crate::{console, output};

pub fn execute(flags: &Run) -> Result<Exit> {
    let started = Instant::now();
    let profiling = &flags.profiling;
    let baseline = profiling.baseline.as_deref().map(Baseline::load).transpose()?;
    let options = options(flags, baseline.as_ref());
    let saved = flags.save.iter().map(|(_, file)| file);
    let outputs = [&flags.report, &profiling.trace, &profiling.html].into_iter().flatten().chain(saved);
    output::prepare([&flags.file, &flags.profile, &flags.script.script].into_iter().flatten(), outputs)?;
    output::protect_except(&profiling.baseline, &Vec::from_iter(&flags.report))?;
    match &flags.file {
        Some(file) => {
            supervised(flags.job.timeout, |link| run_job(file, flags, &options, baseline.as_ref(), started, link))
        }
        None => super::script::run(flags, &options),
    }
}

fn run_job(
    file: &Path,
    flags: &Run,
    options: &Options,
    baseline: Option<&Baseline>,
    started: Instant,
    link: Link,
) -> Result<Exit> {
    let inputs = link.during(format!("reading {}", file.display()), || inputs(file, flags, options))?;
    inputs.protect(&Vec::from_iter(flags.save.iter().map(|(_, file)| file)))?;
    let mut job = inputs.prepare(options, Watcher::audible(link))?;
    let saved = saved_buffers(flags, &inputs);
    for (name, _) in &saved {
        job.buffer_size(name).map_err(|error| error.about("--save"))?;
    }
    link.restart_clock();
    let (report, mut exit) = job::run(&mut job, started)?;
    link.restart_clock();
    warn_of_gaps(&report, options);
    output::print(&summary(&report));

    // One output that cannot be written must not cost the others.
    let mut results = vec![output::write_report(flags.report.as_ref(), &report)];
    results.extend(saved.iter().map(|(name, file)| save(&job, name, file)));
    drop(job);
    let rerun = || {
        let mut job = inputs.prepare(options, Watcher::silent(link.for_side(0, "the repeat")))?;
        link.restart_clock();
        job.run()
    };
    let check = baseline.map(|baseline| baseline.confirm(&report, flags.profiling.max_regression, rerun)).transpose();
    let check = check.unwrap_or_else(|error| {
        results.push(Err(error));
        None
    });
    let title = file.display().to_string();
    if let Some(path) = &flags.profiling.trace {
        results.push(output::write_with(path, |out| trace::write_chrome_json(&[(&title, &report.events)], out)));
    }
    if let Some(path) = &flags.profiling.html {
        results.push(output::write(path, html::run_page(&title, &report, check.as_ref()).as_bytes()));
    }
    if let Some(check) = &check {
        exit = exit.max(print_check(check));
    }
    for result in results {
        exit = exit.max(Exit::from_result(result.map(|()| Exit::Passed)));
    }
    Ok(exit)
}

fn options(flags: &Run, baseline: Option<&Baseline>) -> Options {
    let profiling = &flags.profiling;
    let record_events = profiling.trace.is_some() || profiling.html.is_some();
    let has_span = profiling.marker_span.is_some();
    if has_span && !record_events {
        log::warn!("--marker-span limits a timeline, and there is none without --trace or --html");
    }
    let needed = if has_span && record_events {
        Level::Event
    } else if record_events || baseline.is_some_and(Baseline::has_layers) {
        Level::Layer
    } else {
        Level::Graph
    };
    let mut options = flags.job.options();
    options.iterations = flags.iterations.map(NonZeroU64::get);
    // A kernel file has no executions to choose from: there the mode goes to the `KernelJob`.
    options.mode = flags.mode.0.filter(|_| flags.kernel.global.is_none());
    options.level = profiling.level.unwrap_or(needed);
    options.record_events = record_events;
    options.marker_span = profiling.marker_span.clone();
    options
}

fn inputs(file: &Path, flags: &Run, options: &Options) -> Result<Inputs> {
    let kernel = &flags.kernel;
    let Some(global) = &kernel.global else {
        if is_kernel_file(file, &[]) {
            return Err(
                Error::input("a kernel file needs --global, and an --arg for each parameter").about(file.display())
            );
        }
        return Inputs::read(file, flags.profile.as_deref(), flags.job.dir.as_deref(), Dialect::Kernmux);
    };
    let job = KernelJob {
        file: file.into(),
        folder: flags.job.dir.clone(),
        kernel: kernel.kernel.clone(),
        global: global.0.clone(),
        local: kernel.local.clone().map(|sizes| sizes.0),
        arguments: kernel.arguments.clone(),
        expected: kernel.expected.clone(),
        atol: kernel.atol,
        rtol: kernel.rtol,
        ulp: kernel.ulp,
        mode: flags.mode.0,
    };
    let (documents, artifacts) = job.documents(options)?;
    console::warn_all(documents.warnings());
    Ok(Inputs { documents, artifacts })
}

/// Each buffer to save, and its file. With a kernel file, a parameter's index stands for its buffer.
fn saved_buffers<'a>(flags: &'a Run, inputs: &'a Inputs) -> Vec<(&'a str, &'a Path)> {
    let by_index = |name: &str| flags.kernel.global.as_ref().and(inputs.documents.buffer_argument(name.parse().ok()?));
    flags.save.iter().map(|(name, file)| (by_index(name).unwrap_or(name), file.as_path())).collect()
}

fn save(job: &Job, name: &str, file: &Path) -> Result<()> {
    if output::is_stdout(file) { output::write(file, &job.read(name)?) } else { job.save(name, file) }
}

fn print_check(check: &Check) -> Exit {
    console::warn_all(&check.warnings);
    output::print(&format_args!("\n{check}"));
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
