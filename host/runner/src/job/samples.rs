//! Collects measurements in bounded memory.

use crate::data::random::mix;
use crate::report::Timing;

/// A reservoir of measurements, which allocates only when it is made.
pub(super) struct Samples {
    kept: Vec<u64>,
    room: usize,
    count: u64,
    sum: u128,
    min: u64,
    max: u64,
}

impl Samples {
    /// Room for `expected` samples, but no more than `limit`.
    pub fn new(expected: u64, limit: usize) -> Self {
        let room = expected.clamp(1, limit as u64) as usize;
        // Filled first, so that no page is touched for the first time between two timed iterations.
        let mut kept = vec![1; room];
        kept.clear();
        Self { kept, room, count: 0, sum: 0, min: u64::MAX, max: 0 }
    }

    #[inline]
    pub fn add(&mut self, value: u64) {
        self.count += 1;
        self.sum += u128::from(value);
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        if self.kept.len() < self.room {
            self.kept.push(value);
        } else {
            // A random position among all samples so far, so that each is as likely as any other to be kept.
            let position = (u128::from(mix(self.count)) * u128::from(self.count)) >> 64;
            if let Some(slot) = self.kept.get_mut(position as usize) {
                *slot = value;
            }
        }
    }

    /// `None` if nothing was added.
    pub fn summarise(mut self) -> Option<Timing> {
        self.kept.sort_unstable();
        let last = self.kept.len().checked_sub(1)?;
        let percentile = |percent: usize| self.kept[(self.kept.len() * percent).div_ceil(100).max(1) - 1];
        Some(Timing {
            samples: self.count,
            min_ns: self.min,
            p25_ns: percentile(25),
            median_ns: self.kept[last / 2].midpoint(self.kept[last.div_ceil(2)]),
            mean_ns: (self.sum / u128::from(self.count)) as u64,
            p75_ns: percentile(75),
            p99_ns: percentile(99),
            max_ns: self.max,
            kept_ns: self.kept,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(values: impl IntoIterator<Item = u64>, limit: usize) -> Option<Timing> {
        let mut samples = Samples::new(u64::MAX, limit);
        values.into_iter().for_each(|value| samples.add(value));
        samples.summarise()
    }

    #[test]
    fn few_samples_are_exact() {
        let timing = summary((1..=100).rev().map(|n| n * 10), 1000).unwrap();
        assert_eq!((timing.min_ns, timing.p25_ns, timing.median_ns), (10, 250, 505));
        assert_eq!((timing.mean_ns, timing.p99_ns, timing.max_ns), (505, 990, 1000));
        assert_eq!(summary([], 10), None);
    }

    #[test]
    fn many_samples_stay_bounded_and_represent_the_whole_run() {
        let timing = summary(0..200_000, 4096).unwrap();
        assert_eq!((timing.samples, timing.kept_ns.len(), timing.max_ns), (200_000, 4096, 199_999));
        assert!(timing.median_ns.abs_diff(100_000) < 5_000, "{}", timing.median_ns);
    }
}
