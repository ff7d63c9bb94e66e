//! `kernmux sweep`. Each variant has a process, so one that faults or hangs costs no other.

use std::time::Duration;

use kernmux_analysis::internal::{Ranking, Score, Variant};
use kernmux_runner::{Dialect, Result};

use super::compare;
use super::job::Inputs;
use crate::args::Sweep;
use crate::exit::Exit;
use crate::supervise::supervised;
use crate::watcher::Watcher;
use crate::{console, output};

const TIME_PER_VARIANT: Duration = Duration::from_secs(3);
/// Unlike other commands a sweep has a default timeout, since it tries settings that nobody has run.
const TIMEOUT: Duration = Duration::from_secs(30);

pub fn execute(flags: &Sweep) -> Result<Exit> {
    let study = &flags.study;
    output::prepare(study.documents(), &study.report)?;
    let inputs = Inputs::load(&study.recipe, study.profile.as_deref(), study.job.dir.as_deref(), Dialect::Kernmux)?;
    compare::warn_of_unused_checks(study, &inputs);
    let locals: Vec<_> = flags.local.iter().map(|sizes| sizes.0.clone()).collect();
    let macros: Vec<_> = flags.define.iter().map(|(name, values)| (&**name, values.split(',').collect())).collect();
    let variants = Variant::combinations(&locals, &macros)?;
    let mut base = study.job.options();
    base.no_validation = true;
    base.overrides.local_size_run = flags.run.clone();
    let mut settings = compare::settings(study);
    settings.time_limit = study.time_limit.unwrap_or(TIME_PER_VARIANT);
    let timeout = study.job.timeout.or(Some(TIMEOUT));

    let try_once = |variant: &Variant| {
        supervised(timeout, |link| inputs.prepare(&variant.options(&base), Watcher::silent(link))?.sample().map(drop))
    };
    let score = |reference: &Variant, variant: &Variant| {
        let sides =
            [("the reference", &inputs, reference.options(&base)), ("the variant", &inputs, variant.options(&base))];
        supervised(timeout, |link| compare::in_worker(sides, &settings, link).map(Score::from))
    };
    let bar = console::progress_bar("variants", variants.len() as u64);
    let ranking = Ranking::measure(bar.wrap_iter(variants.into_iter()), try_once, score);
    bar.finish_and_clear();

    output::print(&ranking);
    output::write_report(study.report.as_ref(), &ranking)?;
    if ranking.variants.iter().any(|entry| entry.rank.is_some()) {
        return Ok(Exit::Passed);
    }
    console::error(&"no variant ran and gave the reference's outputs");
    let errors = ranking.variants.iter().filter_map(|entry| entry.error.as_ref());
    Ok(errors.map(|error| Exit::from(error.kind())).max().unwrap_or(Exit::CheckFailed))
}
