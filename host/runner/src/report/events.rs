//! The timeline of a job, in bounded memory.

use std::fmt;
use std::ops::Range;

/// What an [`Event`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// One iteration of one instance.
    #[default]
    Iteration,
    /// One run.
    Layer,
    /// Building or loading a program.
    Compile,
    /// Data moved between the host and a device.
    Transfer,
    /// Something the backend reports from inside a run, such as a worker's block of work-groups.
    Backend,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Iteration => "iteration",
            Self::Layer => "layer",
            Self::Compile => "compile",
            Self::Transfer => "transfer",
            Self::Backend => "device",
        })
    }
}

/// A span of time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What it stands for.
    pub kind: EventKind,
    /// An index into [`Events::names`].
    pub name: u32,
    /// An index into [`Events::tracks`].
    pub track: u32,
    /// Nanoseconds since the job's preparation began.
    pub start_ns: u64,
    /// Its length.
    pub duration_ns: u64,
    /// The index of the run that it belongs to.
    pub run: Option<u32>,
    /// The bytes of a transfer, or the number of work-groups in a block.
    pub amount: Option<u64>,
    /// The work-groups of a block, in the order in which the backend deals them out.
    pub groups: Option<Range<u64>>,
    /// The marker counts that it covers, for a build with markers.
    pub markers: Option<Range<u64>>,
}

/// The events of a job, until there are too many to keep.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Events {
    /// The events, in no particular order.
    pub list: Vec<Event>,
    /// The names of events.
    pub names: Vec<String>,
    /// The names of the timeline's rows.
    pub tracks: Vec<String>,
    /// How many events did not fit.
    pub dropped: u64,
}

impl Events {
    const LIMIT: usize = 200_000;

    pub(crate) fn add(&mut self, event: Event) {
        if self.list.len() < Self::LIMIT {
            self.list.push(event);
        } else {
            self.dropped += 1;
        }
    }
}
