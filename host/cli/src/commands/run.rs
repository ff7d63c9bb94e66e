//! `kernmux run`.

use std::num::NonZeroU64;
use std::path::Path;
use std::time::Instant;

use kernmux_analysis::baseline::{Baseline, Check};
use kernmux_analysis::{html, text, trace};
use kernmux_runner::{Dialect, Error, Job, KernelJob, Level, Options, Report, Result, Status};

use super::job::{self, Inputs};
use crate::args::Run;
use crate::console::{self, Watcher};
use crate::exit::Exit;
use crate::output;
use crate::supervise::{Link, supervised};

/// How often a job runs again to confirm a regression.
const REPEATS: usize = 2;

pub fn execute(flags: &Run) -> Result<Exit> {
    let started = Instant::now();
    let profiling = &flags.profiling;
    let baseline = profiling.baseline.as_deref().map(Baseline::load).transpose()?;
    let options = options(flags, baseline.as_ref());
    let saved = flags.save.iter().map(|(_, file)| file);
    let outputs = [&flags.report, &profiling.trace, &profiling.html].into_iter().flatten().chain(saved);
    output::protect([&flags.file, &flags.profile, &flags.script.script].into_iter().flatten(), outputs.clone())?;
    output::prepare(outputs)?;
    let Some(file) = &flags.file else { return super::script::run(flags, &options) };

    supervised(flags.job.timeout, |link| {
        let inputs = inputs(file, flags, &options)?;
        let mut job = inputs.prepare(&options, Watcher::audible(link))?;
        flags.save.iter().try_for_each(|(name, _)| job.has_buffer(name).map_err(|error| error.about("--save")))?;
        link.restart_clock();
        let (report, exit) = job::run(&mut job, started)?;
        link.restart_clock();
        warn_of_gaps(&report, &options);
        print_summary(&report);

        // One output that cannot be written must not cost the others.
        let mut results = vec![output::write_report(flags.report.as_ref(), &report)];
        results.extend(flags.save.iter().map(|(name, file)| save(&job, name, file)));
        let sources = if profiling.html.is_some() { job.sources() } else { Vec::new() };
        drop(job);
        let confirmed =
            |baseline| confirmed_check(baseline, &report, profiling.max_regression, &inputs, &options, link);
        let check = baseline.as_ref().map(confirmed).transpose().unwrap_or_else(|error| {
            results.push(Err(error));
            None
        });
        let title = file.display().to_string();
        if let Some(path) = &profiling.trace {
            results.push(output::write_with(path, |out| trace::write_chrome_json(&[(&title, &report.events)], out)));
        }
        if let Some(path) = &profiling.html {
            results.push(output::write(path, html::run_page(&title, &report, &sources, check.as_ref()).as_bytes()));
        }
        let exit = exit.max(check.as_ref().map_or(Exit::Passed, print_check));
        Ok(results.into_iter().map(|result| Exit::from_result(result.map(|()| exit))).fold(exit, Exit::max))
    })
}

fn options(flags: &Run, baseline: Option<&Baseline>) -> Options {
    let profiling = &flags.profiling;
    let record_events = profiling.trace.is_some() || profiling.html.is_some();
    let has_span = profiling.marker_span.is_some();
    if has_span && !record_events {
        log::warn!("--marker-span limits a timeline, and there is none without --trace or --html");
    }
    let needed = match () {
        () if has_span && record_events => Level::Event,
        () if record_events || baseline.is_some_and(Baseline::has_layers) => Level::Layer,
        () => Level::Graph,
    };
    Options {
        iterations: flags.iterations.map(NonZeroU64::get),
        mode: flags.mode.0,
        level: profiling.level.unwrap_or(needed),
        record_events,
        marker_span: profiling.marker_span.clone(),
        ..flags.job.options()
    }
}

fn inputs(file: &Path, flags: &Run, options: &Options) -> Result<Inputs> {
    let kernel = &flags.kernel;
    let Some(global) = &kernel.global else {
        if job::is_kernel_file(file) {
            return Err(
                Error::input("a kernel file needs --global, and an --arg for each parameter").about(file.display())
            );
        }
        return Inputs::load(file, flags.profile.as_deref(), flags.job.dir.as_deref(), Dialect::Kernmux);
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
    };
    let (documents, artifacts) = job.documents(options)?;
    console::warn_all(documents.warnings());
    Ok(Inputs { documents, artifacts })
}

fn save(job: &Job, name: &str, file: &Path) -> Result<()> {
    if output::is_stdout(file) { output::write(file, &job.read(name)?) } else { job.save(name, file) }
}

/// Another process may have disturbed the run, so a regression counts only if it repeats.
fn confirmed_check(
    baseline: &Baseline,
    report: &Report,
    limit: f64,
    inputs: &Inputs,
    options: &Options,
    link: Link,
) -> Result<Check> {
    let mut check = baseline.check(report, limit)?;
    for _ in 0..REPEATS {
        if check.regressions().next().is_some() {
            let mut job = inputs.prepare(options, Watcher::silent(link.for_side(0, "the repeat")))?;
            link.restart_clock();
            check.keep_best(baseline.check(&job.run()?, limit)?);
        }
    }
    Ok(check)
}

fn print_check(check: &Check) -> Exit {
    console::warn_all(&check.warnings);
    output::print(&format_args!("\n{}", check.table()));
    for row in check.regressions() {
        let [old, new] = [row.estimate.a_ns, row.estimate.b_ns].map(text::duration);
        let (percent, limit) = (100.0 * (row.estimate.ratio - 1.0), check.max_regression);
        console::error(&format_args!(
            "{} regressed by {percent:.1}%, from {old} to {new}; the limit is {limit}%",
            row.subject()
        ));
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

/// Follows the verbose lines, and like them is silent for an execution with `"verbose": false`.
fn print_summary(report: &Report) {
    let verbose = || report.all_executions().filter(|execution| execution.verbose);
    if verbose().next().is_none() {
        return;
    }
    let mut summary = format!("\n{}", text::executions(verbose()));
    for execution in verbose().filter(|execution| !execution.layers.is_empty()) {
        summary += &format!("\nLayers of {}:\n{}", execution.name, text::layers(execution));
        summary.extend(text::layer_sources(execution).map(|sources| sources + "\n"));
    }
    if let Some(markers) = &report.markers {
        summary += &format!("\n{} markers in the first iteration:\n{}", markers.total, text::markers(markers));
    }
    let status = match report.validation.status {
        Status::Passed => "Validation passed",
        Status::Failed => "Validation FAILED",
        Status::None => "Ran, with nothing to validate,",
    };
    output::print(&format_args!("{summary}\n{status} on {} ({}).\n", report.device.backend, report.device.name));
}
