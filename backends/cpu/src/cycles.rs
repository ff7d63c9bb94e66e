//! Counts cycles: with `perf_event` where the kernel allows it, otherwise with the processor's fixed-rate counter.

use std::cell::RefCell;
use std::sync::LazyLock;

use perf_event::events::{Event, Hardware};
use perf_event::{Builder, Counter};

thread_local! {
    static COUNTER: RefCell<Option<Counter>> = RefCell::new(open(Hardware::CPU_CYCLES.into()));
}

/// Decided once, so that all figures of a process have one source.
static HAS_PERF_EVENT: LazyLock<bool> = LazyLock::new(|| COUNTER.with_borrow(Option::is_some));

/// What [`read`] counts, for people to read.
pub fn source() -> Option<&'static str> {
    if *HAS_PERF_EVENT { Some("perf_event: user-mode cycles of the calling thread") } else { fixed_rate::NAME }
}

/// The running total. Only the readings of one thread can be compared.
pub fn read() -> Option<u64> {
    if *HAS_PERF_EVENT { COUNTER.with_borrow_mut(|counter| total(counter.as_mut()?)) } else { fixed_rate::read() }
}

/// A running counter of the calling thread.
fn open(event: Event) -> Option<Counter> {
    let mut counter =
        Builder::new().kind(event).build().inspect_err(|error| log::debug!("no perf_event: {error}")).ok()?;
    counter.enable().ok()?;
    Some(counter)
}

/// `None` once the counter has had to take turns with others, as it then misses some of the time.
fn total(counter: &mut Counter) -> Option<u64> {
    let reading = counter.read_count_and_time().ok()?;
    (reading.time_running == reading.time_enabled).then_some(reading.count)
}

#[cfg(target_arch = "x86_64")]
mod fixed_rate {
    pub const NAME: Option<&str> = Some("the time-stamp counter, which ticks at a fixed rate");

    pub fn read() -> Option<u64> {
        // SAFETY: every x86-64 processor has the instruction.
        Some(unsafe { std::arch::x86_64::_rdtsc() })
    }
}

#[cfg(target_arch = "aarch64")]
mod fixed_rate {
    pub const NAME: Option<&str> = Some("the generic timer's counter, which ticks at a fixed rate");

    pub fn read() -> Option<u64> {
        let ticks: u64;
        // SAFETY: Linux lets user code read this register.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
        Some(ticks)
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod fixed_rate {
    pub const NAME: Option<&str> = None;

    pub fn read() -> Option<u64> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_advance_exactly_where_they_have_a_source() {
        let before = read();
        std::hint::black_box((0..1_000_000u64).map(std::hint::black_box).sum::<u64>());
        assert_eq!(read() > before, source().is_some());
    }
}
