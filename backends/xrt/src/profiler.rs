//! What can be measured of an NPU. XRT gives neither timestamps nor cycles, so runs are timed on the host.

use kernmux_sdk::{Span, TransferProfiler, monotonic_ns};

pub const CLOCK: &str = "the host's monotonic clock, from the submission of a run to the end of its wait";

pub const PROFILER: TransferProfiler = TransferProfiler("bytes synced between the host and XRT's buffers");

/// Times each launch of a list.
pub struct Stopwatch {
    spans: Vec<Span>,
}

impl Stopwatch {
    pub fn new(launches: usize) -> Stopwatch {
        Stopwatch { spans: vec![Span::default(); launches] }
    }

    pub fn start(&mut self, launch: usize) {
        self.spans[launch].start_ns = monotonic_ns();
    }

    pub fn stop(&mut self, launch: usize) {
        self.spans[launch].end_ns = monotonic_ns();
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }
}
