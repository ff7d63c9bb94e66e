//! What a launch cost when it last ran, which decides how many threads it gets.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A thread is worth involving for this much work: a few times the cache misses that handing it over costs.
const NANOS_PER_THREAD: u64 = 2_000;
/// Waking a thread costs the caller a system call and an interrupt, which in a virtual machine take up to 50 µs.
const NANOS_WORTH_A_WAKE_UP: u64 = 100_000;
/// Reading the clock would be a visible part of a launch cheaper than this, so few of those are timed.
const ALWAYS_TIMED_NANOS: u64 = 1_000;
const UNTIMED_LAUNCHES: u32 = 31;
/// The work in one claim. Less makes claiming a visible cost; more cannot be shared if it proves uneven.
const CLAIM_NANOS: [u64; 2] = [1_000, 32_000];
/// The same for a launch never measured: at most this fraction of it.
const UNMEASURED_CLAIM_DIVISOR: u32 = 256;

/// The running estimate for one recorded launch. Atomic only so that command lists can be shared.
#[derive(Default)]
pub struct Estimate {
    /// For the whole launch on one thread; 0 before the first measurement.
    nanos: AtomicU64,
    untimed_left: AtomicU32,
}

impl Estimate {
    /// Has the next run timed, for a launch whose arguments changed.
    pub fn doubt(&self) {
        self.untimed_left.store(0, Relaxed);
    }

    /// Whether this launch should run on the calling thread without being timed.
    #[inline]
    pub(super) fn take_untimed_turn(&self) -> bool {
        let left = self.untimed_left.load(Relaxed);
        self.untimed_left.store(left.saturating_sub(1), Relaxed);
        left > 0
    }

    /// A launch never measured gets every thread: guessing wrong costs microseconds that way, and seconds the other.
    pub(super) fn threads(&self) -> u64 {
        match self.nanos.load(Relaxed) {
            0 => u64::MAX,
            nanos => (nanos / NANOS_PER_THREAD).max(1),
        }
    }

    /// Whether this launch alone repays waking the workers.
    pub(super) fn is_worth_a_wake_up(&self) -> bool {
        !(1..NANOS_WORTH_A_WAKE_UP).contains(&self.nanos.load(Relaxed))
    }

    /// The fewest and the most of a launch's `blocks` to claim at once.
    pub(super) fn claim_limits(&self, blocks: u32) -> [u32; 2] {
        match self.nanos.load(Relaxed) {
            0 => [1, (blocks / UNMEASURED_CLAIM_DIVISOR).max(1)],
            nanos => CLAIM_NANOS.map(|claim| (u64::from(blocks) * claim / nanos).clamp(1, blocks.into()) as u32),
        }
    }

    /// Takes in that one thread ran `done` of the launch's `units` in `time`.
    pub(super) fn record(&self, time: Duration, done: u64, units: u64) {
        if done == 0 {
            return;
        }
        let sample = (time.as_nanos() as f64 * (units as f64 / done as f64)) as u64;
        // Weighted to the sample, so that page faults in a first run are soon forgotten.
        let nanos = match self.nanos.load(Relaxed) {
            0 => sample,
            old => old / 4 + (sample - sample / 4),
        };
        self.nanos.store(nanos.max(1), Relaxed);
        self.untimed_left.store(if nanos < ALWAYS_TIMED_NANOS { UNTIMED_LAUNCHES } else { 0 }, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_follow_the_measured_cost() {
        let estimate = Estimate::default();
        assert_eq!(estimate.threads(), u64::MAX);
        estimate.record(Duration::from_micros(15), 1, 4);
        assert_eq!(estimate.threads(), 30);
        (0..4).for_each(|_| estimate.record(Duration::from_nanos(50), 4, 4));
        assert_eq!(estimate.threads(), 1);
    }

    #[test]
    fn a_cheap_launch_is_timed_again_soon() {
        let estimate = Estimate::default();
        estimate.record(Duration::from_nanos(50), 4, 4);
        assert_eq!((0..100).take_while(|_| estimate.take_untimed_turn()).count(), UNTIMED_LAUNCHES as usize);
        estimate.record(Duration::from_nanos(50), 4, 4);
        estimate.doubt();
        assert!(!estimate.take_untimed_turn());
    }
}
