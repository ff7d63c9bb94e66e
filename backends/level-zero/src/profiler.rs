//! Kernel timestamps: their events, units and wrap-around.

use kernmux_sdk::{Result, Span, TransferProfiler};

use crate::context::Context;
use crate::driver::*;

pub const PROFILER: TransferProfiler = TransferProfiler("bytes that the host moved to and from Level Zero allocations");

/// A timer's "rate" below this is an older driver's nanoseconds per tick.
const LOWEST_RATE: u64 = 100_000;

/// The timer behind kernel timestamps.
#[derive(Clone, Copy)]
pub struct Clock {
    ns_per_tick: f64,
    mask: u64,
}

impl Clock {
    /// `rate` is exact where the driver gives it; `whole_ns_per_tick` is rounded.
    pub fn new(rate: u64, whole_ns_per_tick: u64, valid_bits: u32) -> Clock {
        let ns_per_tick = if rate >= LOWEST_RATE { 1e9 / rate as f64 } else { whole_ns_per_tick as f64 };
        Clock { ns_per_tick, mask: if (1..64).contains(&valid_bits) { (1 << valid_bits) - 1 } else { u64::MAX } }
    }

    /// Lays out the start and end ticks of commands that ran one after another, from time 0.
    fn spans(self, commands: impl Iterator<Item = Option<[u64; 2]>>) -> impl Iterator<Item = Span> {
        let elapsed = move |from: u64, to: u64| to.wrapping_sub(from) & self.mask;
        let nanoseconds = move |ticks: u64| (ticks as f64 * self.ns_per_tick).round() as u64;
        let (mut now, mut previous_end) = (0_u64, None);
        commands.map(move |ticks| {
            let Some([start, end]) = ticks.filter(|_| self.ns_per_tick > 0.0) else { return Span::UNTIMED };
            // A start a little before the previous end looks like a gap of nearly the timer's whole range.
            let gap =
                previous_end.replace(end).map(|earlier| elapsed(earlier, start)).filter(|&gap| gap <= self.mask / 2);
            let begin = now.saturating_add(gap.unwrap_or(0));
            now = begin.saturating_add(elapsed(start, end));
            let start_ns = nanoseconds(begin);
            Span { start_ns, end_ns: start_ns.saturating_add(nanoseconds(now - begin)) }
        })
    }
}

/// The events of a timed list: for each command, one for each of its steps.
pub struct Stopwatch {
    events: Vec<Vec<Owned>>,
    _pool: Owned,
}

impl Stopwatch {
    pub fn new(context: &Context, steps: &[usize]) -> Result<Stopwatch> {
        let count = steps.iter().sum::<usize>() as u32;
        let desc =
            EventPoolDesc { flags: POOL_HOST_VISIBLE | POOL_KERNEL_TIMESTAMP, count, ..EventPoolDesc::default() };
        // SAFETY: the context is alive, the description is tagged, and there is one device.
        let pool = unsafe {
            create!(zeEventPoolCreate(context.raw(), &desc, 1, &context.adapter.device), zeEventPoolDestroy)
        }?;
        let mut made = (0..count).map(|index| {
            let desc = EventDesc { index, signal: SCOPE_HOST, ..EventDesc::default() };
            // SAFETY: the pool is alive, and has this index free.
            unsafe { create!(zeEventCreate(pool.raw(), &desc), zeEventDestroy) }
        });
        let events = steps.iter().map(|&count| made.by_ref().take(count).collect()).collect::<Result<_>>()?;
        Ok(Stopwatch { events, _pool: pool })
    }

    pub fn event(&self, command: usize, step: usize) -> Raw {
        self.events[command][step].raw()
    }

    /// An event stays signalled, with its old times, until this is called.
    pub fn reset(&self) -> Result<()> {
        // SAFETY: the events are alive, and their list is not in flight.
        self.events.iter().flatten().try_for_each(|event| unsafe { call!(zeEventHostReset(event.raw())) })
    }

    pub fn read(&self, clock: Clock, spans: &mut [Span]) {
        let ticks = self.events.iter().map(|steps| Some([ticks(steps.first()?)?[0], ticks(steps.last()?)?[1]]));
        spans.iter_mut().zip(clock.spans(ticks)).for_each(|(place, span)| *place = span);
    }
}

fn ticks(event: &Owned) -> Option<[u64; 2]> {
    let mut timestamps = KernelTimestamps::default();
    // SAFETY: the event is alive, and the result is writable.
    unsafe { call!(zeEventQueryKernelTimestamp(event.raw(), &mut timestamps)) }.ok().map(|()| timestamps.global)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(clock: Clock, ticks: &[[u64; 2]]) -> Vec<(u64, u64)> {
        clock.spans(ticks.iter().copied().map(Some)).map(|span| (span.start_ns, span.end_ns)).collect()
    }

    #[test]
    fn the_rate_is_preferred_unless_it_is_no_rate() {
        assert_eq!(spans(Clock::new(12_000_000, 83, 32), &[[0, 12_000]]), [(0, 1_000_000)]);
        assert_eq!(spans(Clock::new(1000, 1000, 60), &[[0, 100]]), [(0, 100_000)]);
    }

    #[test]
    fn time_runs_on_across_a_wrap() {
        for bits in [32, 64] {
            let last = u64::MAX >> (64 - bits);
            assert_eq!(
                spans(Clock::new(0, 1, bits), &[[last - 9, last - 4], [last - 1, 6], [8, 9]]),
                [(0, 5), (8, 16), (18, 19)]
            );
        }
    }

    #[test]
    fn a_small_overlap_is_not_a_wrap() {
        assert_eq!(spans(Clock::new(0, 1, 32), &[[10, 20], [19, 25]]), [(0, 10), (10, 16)]);
    }
}
