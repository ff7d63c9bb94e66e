//! What can be measured of a GPU: durations from its own clock, and the bytes that cross the bus.

use std::sync::Arc;

use kernmux_sdk::{Result, Span, TransferProfiler};

use crate::context::Context;
use crate::driver::Driver;
use crate::step::Step;
use crate::stream::Event;

/// The clock behind every span.
pub const CLOCK: &str = "the GPU's global timer, through CUDA events";

pub const PROFILER: TransferProfiler = TransferProfiler("bytes copied between the host and the GPU's memory");

/// An event at each boundary between a list's commands, and at both ends.
pub struct Stopwatch(Vec<Event>);

impl Stopwatch {
    pub fn new(context: &Arc<Context>, commands: usize) -> Result<Self> {
        (0..=commands).map(|_| Event::new(context, 0)).collect::<Result<_>>().map(Self)
    }

    /// The step that goes before the command with this index.
    pub fn mark(&self, boundary: usize) -> Step {
        Step::Record(self.0[boundary].handle())
    }

    /// Adds up the durations, since the driver's single-precision times would blur short commands late in a list.
    pub fn read(&self, cu: &Driver, spans: &mut [Span]) -> Result<()> {
        let mut now = 0;
        for (span, ends) in spans.iter_mut().zip(self.0.windows(2)) {
            *span = Span { start_ns: now, end_ns: now + ends[1].nanoseconds_since(cu, &ends[0])? };
            now = span.end_ns;
        }
        Ok(())
    }
}
