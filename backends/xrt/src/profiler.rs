//! What can be measured of an NPU. XRT gives neither timestamps nor cycles, so runs are timed on the host.

use std::time::Instant;

use kernmux_sdk::{Span, TransferProfiler};

pub const CLOCK: &str = "the host's monotonic clock, from the submission of a run to the end of its wait";

pub const PROFILER: TransferProfiler = TransferProfiler("bytes synced between the host and XRT's buffers");

/// Times each launch of a list.
pub struct Stopwatch {
    origin: Instant,
    spans: Vec<Span>,
}

impl Stopwatch {
    pub fn new(launches: usize) -> Stopwatch {
        Stopwatch { origin: Instant::now(), spans: vec![Span::default(); launches] }
    }

    pub fn start(&mut self, launch: usize) {
        self.spans[launch].start_ns = self.now();
    }

    pub fn stop(&mut self, launch: usize) {
        self.spans[launch].end_ns = self.now();
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    fn now(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }
}
