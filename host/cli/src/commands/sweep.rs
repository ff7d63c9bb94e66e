//! `kernmux sweep`. Each variant has a process, so one that faults or hangs costs no other.

use std::time::Duration;

use kernmux_analysis::compare::Settings;
use kernmux_analysis::sweep::{Ranking, Score, Variant};
use kernmux_runner::{Dialect, Options, Result};

use super::compare;
use super::job::Inputs;
use crate::args::Sweep;
use crate::console::{self, Watcher};
use crate::exit::Exit;
use crate::output;
use crate::supervise::supervised;

const TIME_PER_VARIANT: Duration = Duration::from_secs(3);
/// Unlike other commands a sweep has a default timeout, since it tries settings that nobody has run.
const TIMEOUT: Duration = Duration::from_secs(30);

pub fn execute(flags: &Sweep) -> Result<Exit> {
    let study = &flags.study;
    output::protect(study.documents(), &study.report)?;
    output::prepare(&study.report)?;
    let inputs = Inputs::load(&study.recipe, study.profile.as_deref(), study.job.dir.as_deref(), Dialect::Kernmux)?;
    let locals: Vec<_> = flags.local.iter().map(|sizes| sizes.0.clone()).collect();
    let macros: Vec<_> = flags.define.iter().map(|(name, values)| (&**name, values.split(',').collect())).collect();
    let variants = Variant::combinations(&locals, &macros)?;
    let base = Options { local_size_run: flags.run.clone(), no_validation: true, ..study.job.options() };
    let settings = compare::settings(study, Settings { time_limit: TIME_PER_VARIANT, ..Settings::default() });
    let timeout = study.job.timeout.or(Some(TIMEOUT));

    // The recipe as written may not build, if the sweep supplies a macro that it needs.
    let try_once = |variant: &Variant| {
        supervised(timeout, |link| inputs.prepare(&variant.options(&base), Watcher::silent(link))?.sample().map(drop))
    };
    let mut results = Vec::new();
    let mut reference = try_once(&Variant::default()).is_ok().then(Variant::default);
    let bar = console::progress_bar("variants", variants.len() as u64);
    for variant in bar.wrap_iter(variants.into_iter()) {
        let against = reference.clone().map_or_else(|| try_once(&variant).map(|()| variant.clone()), Ok);
        let score = against.and_then(|against| {
            let builds = [("the reference", &against), ("the variant", &variant)]
                .map(|(title, variant)| compare::build(title, &inputs, variant.options(&base)));
            reference = Some(against);
            supervised(timeout, |link| compare::compare(builds, &settings, link).map(Score::from))
        });
        if let Err(error) = &score {
            log::warn!("{variant} failed: {error}");
        }
        results.push((variant, score));
    }
    bar.finish_and_clear();

    let worst =
        results.iter().filter_map(|(_, score)| score.as_ref().err()).map(|error| Exit::from(error.kind())).max();
    let ranking = Ranking::new(reference.unwrap_or_default(), results);
    output::print(&ranking);
    output::write_report(study.report.as_ref(), &ranking)?;
    if ranking.variants.iter().any(|entry| entry.rank.is_some()) {
        return Ok(Exit::Passed);
    }
    console::error(&"no variant ran and gave the reference's outputs");
    Ok(worst.unwrap_or(Exit::CheckFailed))
}
