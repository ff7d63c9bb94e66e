//! What the CPU measures: each step's time and cycles, and the blocks of work-groups that each thread ran.

use std::ops::Range;
use std::sync::Mutex;

use kernmux_sdk::abi::{Cost, Event, EventCount, Metric, UNMEASURED};
use kernmux_sdk::json::ListOptions;
use kernmux_sdk::{Error, MetricSource, Profiler, Result, Span, monotonic_ns};

use crate::device::CpuDevice;
use crate::{cycles, lock};

impl Profiler for CpuDevice {
    fn source(&self, metric: Metric) -> MetricSource {
        match metric {
            Metric::CYCLES => cycles::source().map_or(MetricSource::Unmeasured, MetricSource::Counter),
            Metric::DATA_INBOUND => MetricSource::Transfers("bytes that the host wrote to buffers and images"),
            Metric::DATA_OUTBOUND => MetricSource::Transfers("bytes that the host read from buffers and images"),
            _ => MetricSource::Unmeasured,
        }
    }

    fn total(&self, _metric: Metric) -> Option<u64> {
        cycles::read()
    }
}

/// The record of a timed list's last run. It allocates only when it is made.
pub struct Timeline {
    /// Taken before the first step and after each.
    readings: Vec<Reading>,
    blocks: Option<Blocks>,
}

#[derive(Clone, Copy)]
struct Reading {
    ns: u64,
    cycles: Option<u64>,
}

impl Timeline {
    pub fn new(steps: usize, options: &ListOptions) -> Result<Timeline> {
        let blocks = (options.event_limit > 0).then(|| Blocks::new(options.event_limit as usize)).transpose()?;
        Ok(Timeline { readings: Vec::with_capacity(steps + 1), blocks })
    }

    pub fn begin(&mut self) {
        self.readings.clear();
        if let Some(blocks) = &self.blocks {
            let mut log = lock(&blocks.log);
            log.events.clear();
            log.dropped = 0;
        }
        self.end_step();
    }

    pub fn end_step(&mut self) {
        self.readings.push(Reading { cycles: cycles::read(), ns: monotonic_ns() });
    }

    pub fn blocks(&self) -> Option<&Blocks> {
        self.blocks.as_ref()
    }

    pub fn read_spans(&self, spans: &mut [Span]) {
        spans.fill(Span::UNTIMED);
        for (span, pair) in spans.iter_mut().zip(self.readings.windows(2)) {
            *span = Span { start_ns: pair[0].ns, end_ns: pair[1].ns };
        }
    }

    pub fn read_costs(&self, costs: &mut [Cost]) {
        for (cost, pair) in costs.iter_mut().zip(self.readings.windows(2)) {
            let cycles = pair[1].cycles.zip(pair[0].cycles).and_then(|(end, start)| end.checked_sub(start));
            cost.cycles = cycles.unwrap_or(UNMEASURED);
        }
    }

    pub fn read_events(&self, into: &mut [Event]) -> EventCount {
        let Some(blocks) = &self.blocks else { return EventCount::default() };
        let Log { events, dropped } = &*lock(&blocks.log);
        let written = events.len().min(into.len());
        into[..written].copy_from_slice(&events[..written]);
        EventCount { written: written as u64, dropped: dropped + (events.len() - written) as u64 }
    }
}

/// The first blocks of a run, and how many more there were.
pub struct Blocks {
    limit: usize,
    log: Mutex<Log>,
}

struct Log {
    events: Vec<Event>,
    dropped: u64,
}

/// The record that `thread` has just run `groups` of the step at `index`, since `start_ns`.
pub fn block(index: usize, thread: usize, groups: Range<u64>, start_ns: u64) -> Event {
    Event {
        command: index as u32,
        worker: thread as u32,
        first_group: groups.start,
        groups: groups.end - groups.start,
        markers: UNMEASURED,
        span: Span { start_ns, end_ns: monotonic_ns() },
    }
}

impl Blocks {
    fn new(limit: usize) -> Result<Blocks> {
        let mut events = Vec::new();
        let reserved = events.try_reserve_exact(limit);
        reserved.map_err(|_| Error::out_of_memory(format!("no room for an `event_limit` of {limit}")))?;
        Ok(Blocks { limit, log: Mutex::new(Log { events, dropped: 0 }) })
    }

    pub fn add(&self, event: Event) {
        let Log { events, dropped } = &mut *lock(&self.log);
        if events.len() < self.limit {
            events.push(event);
        } else {
            *dropped += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_beyond_the_limit_or_the_readers_room_are_counted() {
        let mut timeline = Timeline::new(1, &ListOptions { event_limit: 3, ..ListOptions::default() }).unwrap();
        for _ in 0..2 {
            timeline.begin();
            (0..5).for_each(|at| timeline.blocks().unwrap().add(block(0, 1, at * 4..at * 4 + 4, 0)));
            timeline.end_step();
        }
        let mut events = [Event::default(); 8];
        assert_eq!(timeline.read_events(&mut events), EventCount { written: 3, dropped: 2 });
        assert_eq!((events[2].worker, events[2].first_group, events[2].groups), (1, 8, 4));
        assert_eq!(timeline.read_events(&mut events[..1]), EventCount { written: 1, dropped: 4 });
    }

    #[test]
    fn a_limit_beyond_memory_is_an_error() {
        for event_limit in [1 << 56, u64::MAX] {
            let error = Timeline::new(1, &ListOptions { event_limit, ..ListOptions::default() }).err().unwrap();
            assert_eq!(error.status, kernmux_sdk::Status::OUT_OF_MEMORY);
        }
    }
}
