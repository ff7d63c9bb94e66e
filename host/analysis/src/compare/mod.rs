//! Runs two builds of a job on the same data: do they agree, which is faster, and where?
//!
//! Each question has its own runs, so that no instrument disturbs another's answer. The overall times come from builds
//! with no markers and no layer timing; the counts from a build with markers, which is never timed.

mod alignment;
mod result;
mod rounds;
mod scale;
mod spans;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kernmux_runner::{
    Artifacts, Documents, ErrorKind, Events, Failure, Job, Level, MarkerUse, Markers, Observer, Options, Result,
    RunLabel,
};

pub use alignment::Divergence;
pub use result::{Comparison, LayerComparison, Side, SpanComparison};
use rounds::Budget;
use scale::Scale;

use crate::statistics::Estimate;

/// One side of a comparison.
#[derive(Clone)]
pub struct Build<'a> {
    /// What messages call it.
    pub title: String,
    /// Its recipe and profile.
    pub documents: &'a Documents,
    /// Its programs and data.
    pub artifacts: &'a Artifacts,
    /// Its device and compile options.
    pub options: Options,
}

/// How deep and how long to look.
#[derive(Clone, Debug)]
pub struct Settings {
    /// `Graph` times whole iterations, `Layer` each run too, and `Event` also spans of work within the runs.
    pub level: Level,
    /// Whether to count markers, and so check that both builds do the same work.
    pub count_markers: bool,
    /// The marker counts that the spans cover; by default, all.
    pub marker_span: Option<Range<u64>>,
    /// Whether to record [`Side::timeline`].
    pub timelines: bool,
    /// When to stop timing even if an interval is still wide. The fewest rounds that give an interval always run.
    pub time_limit: Duration,
    /// The fewest iterations of each build to time.
    pub least_iterations: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            level: Level::Graph,
            count_markers: false,
            marker_span: None,
            timelines: false,
            time_limit: Duration::from_secs(10),
            least_iterations: 0,
        }
    }
}

/// Gives the observer for a job that is about to be prepared, from its side (0 or 1) and its title.
pub type Observers<'a> = &'a dyn Fn(usize, &str) -> Arc<dyn Observer>;

/// Two builds whose kernels are trusted.
pub struct Pair<'a> {
    builds: [Build<'a>; 2],
    observers: Observers<'a>,
}

impl<'a> Pair<'a> {
    /// A and B.
    ///
    /// # Safety
    /// Both builds' kernels run as native code in this process, as for [`Job::prepare`].
    pub unsafe fn new(builds: [Build<'a>; 2], observers: Observers<'a>) -> Self {
        Self { builds, observers }
    }

    /// Compares them.
    pub fn compare(&self, settings: &Settings) -> Result<Comparison> {
        let (mut sides, differences) = self.check_outputs()?;
        let matched = match_layers(&sides[0].runs, &sides[1].runs);
        let counts = if settings.count_markers { self.count(settings.level)? } else { None };
        let divergence = counts.as_ref().and_then(|[(a, _), (b, _)]| alignment::first_divergence(a, b));
        let aligned = counts.as_ref().filter(|_| divergence.is_none());
        let scales = aligned.map(|counts| counts.each_ref().map(|(markers, events)| Scale::of_runs(markers, events)));
        let scales = scales.unwrap_or_default();

        let start = Instant::now();
        let until = |share| Budget { deadline: start + settings.time_limit.mul_f64(share), least_iterations: 0 };
        let want_layers = settings.level >= Level::Layer && sides.iter().any(|side| side.runs.len() > 1);
        let budget =
            Budget { least_iterations: settings.least_iterations, ..until(if want_layers { 0.5 } else { 0.9 }) };
        let whole = rounds::measure(self, Level::Graph, budget, |_, job| Ok(vec![Some(job.sample()?.ns)]))?.remove(0);
        let overall = whole.estimate().expect("every round times the whole job");
        let layer_times = if want_layers { self.time_layers(&matched, until(0.9))? } else { vec![Some(overall)] };
        let spans = match settings.level {
            Level::Event => spans::measure(self, settings.marker_span.as_ref(), &scales, until(1.0))?,
            _ => Vec::new(),
        };

        let layers = matched.iter().zip(layer_times).filter(|_| settings.level >= Level::Layer);
        let layers = layers.map(|(&[index, _], estimate)| LayerComparison {
            index,
            name: sides[0].runs[index].name.clone(),
            markers: scales[0].get(index).map(Scale::counts).map(|range| [range.start, range.end]),
            estimate,
        });
        let layers = layers.collect();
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
        Ok(([Side::new(&self.builds[0], &a), Side::new(&self.builds[1], &b)], differences))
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
        let mut job =
            self.prepare_with(side, Options { record_events: true, ..self.options(side, level, MarkerUse::Off) })?;
        let start = Instant::now();
        for _ in (0..ITERATIONS).take_while(|&done| done < 3 || start.elapsed() < ENOUGH) {
            self.about(side, job.sample())?;
        }
        Ok(job.take_events())
    }

    fn options(&self, side: usize, level: Level, markers: MarkerUse) -> Options {
        Options {
            level,
            markers,
            record_events: level == Level::Event,
            no_validation: true,
            ..self.builds[side].options.clone()
        }
    }

    fn prepare(&self, side: usize, level: Level, markers: MarkerUse) -> Result<Job> {
        self.prepare_with(side, self.options(side, level, markers))
    }

    fn prepare_with(&self, side: usize, options: Options) -> Result<Job> {
        let Build { title, documents, artifacts, .. } = &self.builds[side];
        // SAFETY: the caller of `new` trusts these kernels.
        self.about(side, unsafe { Job::prepare(documents, artifacts, &options, (self.observers)(side, title)) })
    }

    fn about<T>(&self, side: usize, result: Result<T>) -> Result<T> {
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
