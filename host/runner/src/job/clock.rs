//! The host's clock.

/// Monotonic nanoseconds. Plain numbers cost half of what `Instant`'s arithmetic does, which shows in a short launch.
#[inline]
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// What reports call it.
pub(super) const NAME: &str = "the host's monotonic clock";
