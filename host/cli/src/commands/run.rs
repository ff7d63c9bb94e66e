//! `kernmux run`.

use std::num::NonZeroU64;
use std::path::Path;
use std::time::Instant;

use kernmux_analysis::baseline::Baseline;
use kernmux_analysis::internal::summary;
use kernmux_runner::internal::{KernelJob, is_kernel_file};
use kernmux_runner::{Dialect, Error, Level, Options, Result};
use kernmux_runtime::internal::included_files;

use super::extras::{Extras, Finished};
use super::job::{self, Inputs};
use crate::args::Run;
use crate::exit::Exit;
use crate::supervise::{Link, supervised};
use crate::watcher::Watcher;
use crate::{console, output};

pub fn execute(flags: &Run) -> Result<Exit> {
    let started = Instant::now();
    let Some(file) = &flags.file else { return super::script::run(flags) };
    let mut extras = Extras::new(flags);
    extras.baseline = flags.profiling.baseline.as_deref().map(Baseline::load).transpose()?;
    let options = options(flags, extras.baseline.as_ref().is_some_and(Baseline::has_layers));
    output::prepare([file].into_iter().chain(&flags.profile), flags.report.iter().chain(extras.files()))?;
    output::protect_except(&flags.profiling.baseline, &Vec::from_iter(&flags.report))?;
    supervised(flags.job.timeout, |link| run_job(file, flags, &options, extras, started, link))
}

fn run_job(
    file: &Path,
    flags: &Run,
    options: &Options,
    mut extras: Extras,
    started: Instant,
    link: Link,
) -> Result<Exit> {
    let inputs = &link.during(format!("reading {}", file.display()), || inputs(file, flags, options))?;
    extras.protect(inputs)?;
    if flags.kernel.global.is_some() {
        name_buffers(&mut extras, inputs);
    }
    let mut job = inputs.prepare(options, Watcher::audible(link))?;
    extras.check_buffers(&job)?;
    output::protect(&included_files())?;
    link.restart_clock();
    let (report, exit) = job::run(&mut job, started)?;
    link.restart_clock();
    output::print(&summary(&report));
    let reported = Exit::from_output(output::write_report(flags.report.as_ref(), &report));
    let title = &file.display().to_string();
    Ok(exit.max(reported).max(extras.deliver(Finished { title, job, report: &report, inputs, options, link })))
}

/// `compares_layers` is whether a baseline has times of layers.
pub fn options(flags: &Run, compares_layers: bool) -> Options {
    let profiling = &flags.profiling;
    let record_events = profiling.trace.is_some() || profiling.html.is_some();
    let has_span = profiling.marker_span.is_some();
    if has_span && !record_events {
        log::warn!("--marker-span limits a timeline, and there is none without --trace or --html");
    }
    let needed = if has_span && record_events {
        Level::Event
    } else if record_events || compares_layers {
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

/// With a kernel file, a parameter's index stands for its buffer.
fn name_buffers(extras: &mut Extras, inputs: &Inputs) {
    for (name, _) in &mut extras.save {
        if let Some(buffer) = name.parse().ok().and_then(|index| inputs.documents.buffer_argument(index)) {
            *name = buffer.into();
        }
    }
}
