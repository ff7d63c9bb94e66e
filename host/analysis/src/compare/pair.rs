//! The steps of a comparison.

use std::time::{Duration, Instant};

use kernmux_runner::internal::{MarkerUse, RunLabel};
use kernmux_runner::report::{Events, Failure, Markers};
use kernmux_runner::{ErrorKind, Job, Level, Options, Result};

use super::rounds::{self, Budget};
use super::scale::Scale;
use super::{Build, Comparison, LayerComparison, Settings, Side, alignment, spans};
use crate::statistics::Estimate;

/// Two builds whose kernels are trusted. A side is 0 for A and 1 for B.
pub struct Pair<'a> {
    builds: [&'a Build; 2],
}

impl<'a> Pair<'a> {
    /// # Safety
    /// As for [`Job::prepare`].
    pub unsafe fn new(builds: [&'a Build; 2]) -> Self {
        Self { builds }
    }

    pub fn compare(&self, settings: &Settings) -> Result<Comparison> {
        let (mut sides, differences) = self.check_outputs()?;
        let counts = if settings.count_markers { self.count(settings.level)? } else { None };
        let divergence = counts.as_ref().and_then(|[(a, _), (b, _)]| alignment::first_divergence(a, b));
        let scales = match counts.as_ref().filter(|_| divergence.is_none()) {
            Some(aligned) => aligned.each_ref().map(|(markers, events)| Scale::of_runs(markers, events)),
            None => Default::default(),
        };

        // The whole job, its layers and its spans are timed in turn, each until a share of the time limit has passed.
        let start = Instant::now();
        let until = |share| Budget { start, seconds: share * settings.time_limit.as_secs_f64(), least_iterations: 0 };
        let times_layers = settings.level >= Level::Layer && sides.iter().any(|side| side.runs.len() > 1);
        let budget =
            Budget { least_iterations: settings.least_iterations, ..until(if times_layers { 0.5 } else { 0.9 }) };
        let whole = rounds::measure(self, Level::Graph, budget, |_, job| Ok(vec![Some(job.sample()?.ns)]))?.remove(0);
        let overall = whole.estimate().expect("every round times the whole job");

        let matched =
            if settings.level >= Level::Layer { match_layers(&sides[0].runs, &sides[1].runs) } else { Vec::new() };
        // The only run of a recipe is the whole job.
        let layer_times = if times_layers { self.time_layers(&matched, until(0.9))? } else { vec![Some(overall)] };
        let layer = |(&[index, _], estimate): (&[usize; 2], _)| LayerComparison {
            index,
            name: sides[0].runs[index].name.clone(),
            marker_span: scales[0].get(index).map(Scale::counts).map(|range| [range.start, range.end]),
            estimate,
        };
        let layers = matched.iter().zip(layer_times).map(layer).collect();
        let spans = match settings.level {
            Level::Event => spans::measure(self, settings.marker_span.as_ref(), &scales, until(1.0))?,
            _ => Vec::new(),
        };

        for (index, side) in sides.iter_mut().enumerate() {
            side.times_ns = whole.times(index).collect();
            side.markers = counts.as_ref().map(|counts| counts[index].0.clone());
            if settings.timelines {
                side.timeline = self.timeline(index, settings.level.max(Level::Layer))?;
            }
        }
        Ok(Comparison::new(overall, differences, divergence, layers, spans, sides))
    }

    /// Runs each build once on the profile's data.
    fn check_outputs(&self) -> Result<([Side; 2], Vec<Failure>)> {
        let [mut a, mut b] =
            [self.prepare(0, Level::Graph, MarkerUse::Off)?, self.prepare(1, Level::Graph, MarkerUse::Off)?];
        self.about(0, a.sample())?;
        self.about(1, b.sample())?;
        let differences = a.differences(&b)?;
        Ok(([Side::new(self.builds[0], &a), Side::new(self.builds[1], &b)], differences))
    }

    /// Each side's counts, with the events that place them at that `level`. `None` if one has no markers.
    fn count(&self, level: Level) -> Result<Option<[(Markers, Events); 2]>> {
        let count = |side| match self.prepare(side, level, MarkerUse::MidEnd) {
            Ok(mut job) => self.about(side, job.sample()).map(|_| job.markers().cloned().zip(Some(job.take_events()))),
            // The build without markers has run, so this compiler has none.
            Err(error) if error.kind() == ErrorKind::Input => {
                log::warn!("cannot count markers in {error}");
                Ok(None)
            }
            Err(error) => Err(error),
        };
        let Some(a) = count(0)? else { return Ok(None) };
        Ok(count(1)?.map(|b| [a, b]))
    }

    fn time_layers(&self, matched: &[[usize; 2]], budget: Budget) -> Result<Vec<Option<Estimate>>> {
        let series = rounds::measure(self, Level::Layer, budget, |side, job| {
            let times = job.sample()?.layers_ns;
            Ok(matched.iter().map(|indices| times.get(indices[side]).copied().flatten()).collect())
        })?;
        Ok(series.iter().map(|series| series.estimate()).collect())
    }

    fn timeline(&self, side: usize, level: Level) -> Result<Events> {
        const ITERATIONS: usize = 15;
        const ENOUGH: Duration = Duration::from_secs(1);
        let mut options = self.options(side, level, MarkerUse::Off);
        options.record_events = true;
        let mut job = self.prepare_with(side, options)?;
        let start = Instant::now();
        for _ in (0..ITERATIONS).take_while(|&done| done < 3 || start.elapsed() < ENOUGH) {
            self.about(side, job.sample())?;
        }
        Ok(job.take_events())
    }

    fn options(&self, side: usize, level: Level, markers: MarkerUse) -> Options {
        let mut options = self.builds[side].options.clone();
        options.level = level;
        options.record_events = level == Level::Event;
        options.no_validation = true;
        options.overrides.markers = markers;
        options
    }

    pub fn prepare(&self, side: usize, level: Level, markers: MarkerUse) -> Result<Job> {
        self.prepare_with(side, self.options(side, level, markers))
    }

    fn prepare_with(&self, side: usize, options: Options) -> Result<Job> {
        let Build { documents, artifacts, observer, .. } = self.builds[side];
        // SAFETY: the caller of `new` trusts these kernels.
        self.about(side, unsafe { Job::prepare(documents, artifacts, &options, observer.clone()) })
    }

    pub fn about<T>(&self, side: usize, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.about(&self.builds[side].title))
    }
}

/// The positions in A and in B of the runs that correspond: in order if there are as many, and otherwise by name.
fn match_layers(a: &[RunLabel], b: &[RunLabel]) -> Vec<[usize; 2]> {
    if a.len() == b.len() {
        return (0..a.len()).map(|index| [index; 2]).collect();
    }
    let mut unused: Vec<_> = b.iter().map(|run| Some(&run.name)).collect();
    let mut take = |name| unused.iter().position(|other| *other == Some(name)).inspect(|&index| unused[index] = None);
    a.iter().enumerate().filter_map(|(index, run)| Some([index, take(&run.name)?])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn graphs_of_different_length_match_by_name() {
        let runs = |names: &str| -> Vec<_> {
            names.split(' ').map(|name| RunLabel { name: name.into(), kernel: String::new() }).collect()
        };
        assert_eq!(match_layers(&runs("a b"), &runs("x y")), [[0, 0], [1, 1]]);
        assert_eq!(match_layers(&runs("conv relu conv"), &runs("conv conv")), [[0, 0], [2, 1]]);
    }
}
