//! Duration queries.

use kernmux_abi::Span;

use super::CommandBuffer;
use super::plan::{Plan, Step};
use crate::Result;
use crate::error::ensure;

/// Whose clock took a timing. Readings of different clocks cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// The one that the device's info names.
    Device,
    /// The host's monotonic clock, for a command that the host ran.
    Host,
}

/// When a command ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// Its start and its end, which is never the earlier.
    pub span: Span,
    /// Whose readings they are.
    pub clock: Clock,
}

impl Timing {
    /// How long it took.
    pub fn nanoseconds(&self) -> u64 {
        self.span.end_ns - self.span.start_ns
    }
}

impl CommandBuffer {
    /// Replaces `timings` with one for each command of a timed command buffer, from its last run. A command that the
    /// device could not time has `None`. A vector that is used again is not allocated again.
    pub fn read_timings(&mut self, timings: &mut Vec<Option<Timing>>) -> Result<()> {
        let plan = self.measured()?;
        timings.clear();
        for step in &mut plan.steps {
            match step {
                Step::Backend(list) => timings.extend(list.spans()?.map(on(Clock::Device))),
                Step::Host(_, span) => timings.push(on(Clock::Host)(*span)),
            }
        }
        Ok(())
    }

    /// The plan, if it holds the measurements of a run.
    pub(super) fn measured(&mut self) -> Result<&mut Plan> {
        let plan = self.ready()?;
        ensure!(plan.options.list.timed, InvalidValue, "the command buffer was not made with `timed` set");
        ensure!(plan.completed, InvalidValue, "the command buffer has not completed a run since it last changed");
        Ok(plan)
    }
}

fn on(clock: Clock) -> impl Fn(Option<Span>) -> Option<Timing> {
    move |span| span.map(|span| Timing { span, clock })
}
