//! What a device counts.

use kernmux_abi::Metric;

/// Where a metric comes from. The text names the counter, for people to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MetricSource {
    /// The device cannot measure it.
    Unmeasured,
    /// For the two data metrics: the SDK adds up the bytes of every read, write and flush, in lists and outside them.
    Transfers(&'static str),
    /// The backend's own counter, read by [`Profiler::total`] and [`Commands::read_costs`](crate::Commands::read_costs).
    Counter(&'static str),
}

/// A device's counters. Timestamps come from the SDK's monotonic clock.
pub trait Profiler {
    /// Where `metric` comes from. The answer must not change.
    fn source(&self, metric: Metric) -> MetricSource;

    /// The running total of a metric whose source is a [`MetricSource::Counter`].
    fn total(&self, _metric: Metric) -> Option<u64> {
        None
    }
}

/// The profiler of a device that has no counters, and whose own memory is its buffers. The text names the transfers.
pub struct TransferProfiler(pub &'static str);

impl Profiler for TransferProfiler {
    fn source(&self, metric: Metric) -> MetricSource {
        match metric {
            Metric::DATA_INBOUND | Metric::DATA_OUTBOUND => MetricSource::Transfers(self.0),
            _ => MetricSource::Unmeasured,
        }
    }
}

/// The host's `CLOCK_MONOTONIC`.
#[inline]
pub fn monotonic_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
