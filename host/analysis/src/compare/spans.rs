//! The time of equal stretches of work, finer than a layer.
//!
//! The counting run tells which marker counts each stretch of a run's work-groups covers. A run without markers tells
//! how long each block of them took. Laying one over the other gives the time of a span, with no
//! instrument in the timed code, even if A and B group their work-items differently.

use std::collections::HashMap;
use std::ops::Range;

use kernmux_runner::report::Events;
use kernmux_runner::{Level, Result};

use super::rounds::{self, Budget};
use super::scale::Scale;
use super::{Pair, SpanComparison};
use crate::statistics::Series;

const SPANS: u64 = 8;

/// Times equal parts of the `wanted` counts. `runs` holds the scale of each run, in A and in B. There is no
/// span where no work lies, or on a device that does not report its work-groups.
pub fn measure(
    pair: &Pair,
    wanted: Option<&Range<u64>>,
    runs: &[Vec<Scale>; 2],
    budget: Budget,
) -> Result<Vec<SpanComparison>> {
    let Some(spans) = divide(wanted, runs[0].last().map_or(0, |last| last.counts().end)) else { return Ok(Vec::new()) };
    let series = rounds::measure(pair, Level::Event, budget, |side, job| {
        job.sample()?;
        Ok(times(&job.take_events(), &runs[side], &spans))
    })?;
    let timed = |(span, series): (&Range<u64>, Series)| {
        Some(SpanComparison { marker_span: [span.start, span.end], estimate: series.estimate()? })
    };
    Ok(spans.iter().zip(series).filter_map(timed).collect())
}

fn divide(wanted: Option<&Range<u64>>, total: u64) -> Option<Vec<Range<u64>>> {
    let Range { start, end } = wanted.map_or(0..total, |wanted| wanted.start..wanted.end.min(total));
    let length = end.checked_sub(start).filter(|&length| length > 0)?;
    let parts = SPANS.min(length);
    let bound = |part: u64| start + (u128::from(length) * u128::from(part) / u128::from(parts)) as u64;
    Some((0..parts).map(|part| bound(part)..bound(part + 1)).collect())
}

/// The workers' time in each span. A block's time is shared out by the work-groups that it has in each.
fn times(events: &Events, runs: &[Scale], spans: &[Range<u64>]) -> Vec<Option<u64>> {
    let blocks =
        || events.list.iter().filter_map(|event| Some((event.run?, event.groups.as_ref()?, event.duration_ns)));
    let mut group_counts = HashMap::new();
    for (run, groups, _) in blocks() {
        group_counts.entry(run).and_modify(|end| *end = groups.end.max(*end)).or_insert(groups.end);
    }
    let mut times = vec![0.0; spans.len()];
    for (run, groups, ns) in blocks() {
        let Some(scale) = runs.get(run as usize).filter(|scale| !scale.counts().is_empty() && !groups.is_empty())
        else {
            continue;
        };
        let [from, to] = [groups.start, groups.end].map(|group| group as f64 / group_counts[&run] as f64);
        for (time, span) in times.iter_mut().zip(spans) {
            let [start, end] = [span.start, span.end].map(|count| scale.share_before(count));
            *time += ns as f64 * (to.min(end) - from.max(start)).max(0.0) / (to - from);
        }
    }
    times.into_iter().map(|ns| (ns > 0.0).then_some(ns.round() as u64)).collect()
}

#[cfg(test)]
mod tests {
    use kernmux_runner::report::Event;

    use super::*;

    #[test]
    fn spans_tile_the_wanted_counts() {
        assert_eq!(divide(Some(&(8..u64::MAX)), 11), Some(vec![8..9, 9..10, 10..11]));
        assert_eq!(divide(None, u64::MAX).unwrap()[7].end, u64::MAX);
        assert_eq!(divide(Some(&(20..30)), 11), None);
    }

    #[test]
    fn a_block_shares_its_time_among_the_spans_that_it_overlaps() {
        let mut events = Events::default();
        for (run, groups, ns) in [(0, 0..8, 1000), (1, 0..2, 6000), (1, 2..3, 500)] {
            let block = events.list.push_mut(Event::default());
            (block.run, block.groups, block.duration_ns) = (Some(run), Some(groups), ns);
        }
        let runs = [0..100, 100..400].map(|counts| Scale::new(counts, &[]));
        assert_eq!(times(&events, &runs, &[0..200, 200..400, 400..500]), [Some(4000), Some(3500), None]);
    }
}
