//! Where a run's work-groups lie among the marker counts.

use std::ops::Range;

use kernmux_runner::report::{Events, Markers};

/// One run's progress: the marker count that it has reached at some shares of its work-groups, from 0 to 1. It is in
/// shares because a build without markers may group its work-items differently.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale(Vec<(f64, u64)>);

impl Scale {
    /// The scale of each run of a counted iteration. Where `events` lack a run's blocks, its work is taken to be even.
    pub fn of_runs(markers: &Markers, events: &Events) -> Vec<Self> {
        let mut blocks = vec![Vec::new(); markers.runs.len()];
        for event in &events.list {
            if let (Some(run), Some(groups), Some(counts)) = (event.run, &event.groups, &event.markers) {
                blocks[run as usize].push((groups.end, counts.clone()));
            }
        }
        let mut reached = 0;
        let counts = markers.runs.iter().map(|sites| sites.iter().map(|site| site.count).sum::<u64>());
        let ranges = counts.map(|count| {
            reached += count;
            reached - count..reached
        });
        ranges.zip(blocks).map(|(counts, blocks)| Self::new(counts, &blocks)).collect()
    }

    /// `blocks` gives the work-group at which each ends, and the counts that it covers.
    pub fn new(counts: Range<u64>, blocks: &[(u64, Range<u64>)]) -> Self {
        let follow = blocks.iter().try_fold(counts.start, |at, (_, own)| (own.start == at).then_some(own.end));
        let mut points = vec![(0.0, counts.start)];
        match blocks.last() {
            Some(&(groups @ 1.., _)) if follow == Some(counts.end) => {
                points.extend(blocks.iter().map(|(end, own)| (*end as f64 / groups as f64, own.end)));
            }
            _ => points.push((1.0, counts.end)),
        }
        Self(points)
    }

    /// The counts at which the run begins and ends.
    pub fn counts(&self) -> Range<u64> {
        self.0[0].1..self.0[self.0.len() - 1].1
    }

    /// The share of the run's work-groups that lies before `count`.
    pub fn share_before(&self, count: u64) -> f64 {
        match self.0.partition_point(|&(_, reached)| reached < count) {
            0 => 0.0,
            _ if count >= self.counts().end => 1.0,
            next => {
                let [(from, low), (to, high)] = [self.0[next - 1], self.0[next]];
                from + (to - from) * (count - low) as f64 / (high - low) as f64
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uneven_work_follows_its_blocks() {
        let scale = Scale::new(100..200, &[(2, 100..180), (4, 180..200)]);
        assert_eq!(
            [50, 100, 140, 180, 190, 200].map(|count| scale.share_before(count)),
            [0.0, 0.0, 0.25, 0.5, 0.75, 1.0]
        );
    }

    #[test]
    fn blocks_that_do_not_tile_the_run_are_not_believed() {
        for blocks in [&[][..], &[(2, 0..80)], &[(2, 0..100), (4, 0..100)]] {
            assert_eq!(Scale::new(0..100, blocks).share_before(25), 0.25);
        }
    }
}
