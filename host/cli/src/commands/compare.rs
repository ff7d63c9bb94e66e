//! `kernmux compare`.

use std::num::NonZeroU64;
use std::sync::Arc;

use kernmux_analysis::compare::{self, Build, Comparison, Settings};
use kernmux_analysis::{html, trace};
use kernmux_runner::{Dialect, Options, Result};

use super::job::Inputs;
use crate::args::{Compare, StudyFlags};
use crate::exit::Exit;
use crate::supervise::{Link, supervised};
use crate::watcher::Watcher;
use crate::{console, output};

pub fn execute(flags: &Compare) -> Result<Exit> {
    let study = &flags.study;
    let outputs = [&study.report, &flags.trace, &flags.html].into_iter().flatten();
    output::prepare(study.documents().chain(&flags.b_recipe), outputs)?;
    let load = |recipe| Inputs::load(recipe, study.profile.as_deref(), study.job.dir.as_deref(), Dialect::Kernmux);
    let (a, b) = (load(&study.recipe)?, flags.b_recipe.as_deref().map(load).transpose()?);
    warn_of_unused_checks(study, &a);
    let options = |device: &Option<String>, extra: &[String]| {
        let mut options = study.job.options();
        options.device = device.clone().or(options.device);
        options.compile_options = format!("{} {}", options.compile_options, extra.join(" "));
        options
    };
    let sides = [
        ("A", &a, options(&flags.a_device, &flags.a_options)),
        ("B", b.as_ref().unwrap_or(&a), options(&flags.b_device, &flags.b_options)),
    ];
    let mut settings = settings(study);
    settings.level = flags.level;
    settings.count_markers = true;
    settings.marker_span = flags.marker_span.clone();
    settings.timelines = flags.trace.is_some() || flags.html.is_some();
    supervised(study.job.timeout, |link| {
        let comparison = in_worker(sides, &settings, link)?;
        output::print(&comparison);
        let exit = judge(&comparison, flags);
        write_files(&comparison, flags).map(|()| exit)
    })
}

/// Builds that agree may both be wrong.
pub fn warn_of_unused_checks(study: &StudyFlags, inputs: &Inputs) {
    if let Some(profile) = study.profile.as_ref().filter(|_| inputs.documents.has_checks()) {
        log::warn!(
            "{}: `validate` gives only its tolerances here; `kernmux run` checks against its reference",
            profile.display()
        );
    }
}

pub fn settings(study: &StudyFlags) -> Settings {
    let mut settings = Settings::default();
    settings.time_limit = study.time_limit.unwrap_or(settings.time_limit);
    settings.least_iterations = study.iterations.map_or(0, NonZeroU64::get);
    settings
}

/// Compares two sides, each with its title. The supervisor's time limit holds for each round.
pub fn in_worker(sides: [(&'static str, &Inputs, Options); 2], settings: &Settings, link: Link) -> Result<Comparison> {
    let [a, b] = [0, 1].map(|side| {
        let (title, inputs, options) = &sides[side];
        let mut build = Build::new(*title, &inputs.documents, &inputs.artifacts);
        build.options = options.clone();
        build.observer = Arc::new(Watcher::silent(link.for_side(side, title)));
        build
    });
    // SAFETY: the user asked to run these kernels, and a worker holds nothing else that they could damage.
    unsafe { compare::compare(&a, &b, settings) }
}

fn judge(comparison: &Comparison, flags: &Compare) -> Exit {
    for difference in &comparison.differences {
        console::error(&format_args!("B's output differs from A's: {difference}"));
    }
    if flags.marker_span.is_some() && comparison.spans.is_empty() {
        log::warn!(
            "--marker-span timed nothing: it needs aligned markers in that span, on devices that report work-groups"
        );
    }
    let exceeded = flags.max_regression.filter(|&limit| comparison.overall.exceeds(limit));
    let percent = 100.0 * (comparison.overall.ratio - 1.0);
    if let Some(limit) = exceeded {
        console::error(&format_args!("B is {percent:.1}% slower than A; the limit is {limit}%"));
    } else if let Some(limit) = flags.max_regression.filter(|&limit| percent > limit) {
        log::warn!(
            "B seems {percent:.1}% slower than A, but the times are too noisy to hold it to the limit of {limit}%"
        );
    }
    Exit::passed_if(comparison.outputs_match && exceeded.is_none())
}

fn write_files(comparison: &Comparison, flags: &Compare) -> Result<()> {
    let report = output::write_report(flags.study.report.as_ref(), comparison);
    let timelines = [("A", &comparison.a.timeline), ("B", &comparison.b.timeline)];
    let write_trace = |path| output::write_with(path, |out| trace::write_chrome_json(&timelines, out));
    let trace = flags.trace.as_deref().map_or(Ok(()), write_trace);
    let page = || html::comparison_page(&flags.study.recipe.display().to_string(), comparison);
    report.and(trace).and(flags.html.as_ref().map_or(Ok(()), |path| output::write(path, page().as_bytes())))
}
