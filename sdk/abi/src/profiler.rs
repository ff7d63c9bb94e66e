//! Profiling: a device's running totals and clock, and what each command of a timed list cost.

use abi_stable::StableAbi;

use crate::{Handle, Sink, Span, Status};

/// Something that a device counts.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
pub struct Metric(pub u32);

impl Metric {
    /// Cycles of one core.
    pub const CYCLES: Metric = Metric(0);
    /// Bytes moved into the device's own memory.
    pub const DATA_INBOUND: Metric = Metric(1);
    /// Bytes moved out of the device's own memory.
    pub const DATA_OUTBOUND: Metric = Metric(2);
}

/// Stands for a figure that could not be measured.
pub const UNMEASURED: u64 = 0xffff_ffff_ffff_ffff;

/// A moment, in units that only its profiler's `interval_usec` knows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Time {
    /// The clock's reading.
    pub ticks: u64,
}

/// A metric's running total at one moment. Only differences mean anything.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Measurement {
    /// When it was read.
    pub timestamp: Time,
    /// The total.
    pub value: u64,
}

/// What one command added to each metric. Any field may be [`UNMEASURED`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Cost {
    /// Of [`Metric::CYCLES`].
    pub cycles: u64,
    /// Of [`Metric::DATA_INBOUND`].
    pub data_inbound: u64,
    /// Of [`Metric::DATA_OUTBOUND`].
    pub data_outbound: u64,
}

impl Default for Cost {
    fn default() -> Cost {
        Cost { cycles: UNMEASURED, data_inbound: UNMEASURED, data_outbound: UNMEASURED }
    }
}

/// A block of work-groups that one of the device's workers ran.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Event {
    /// The launch's index in its list.
    pub command: u32,
    /// Who ran it, counting from 0. One worker's events never overlap.
    pub worker: u32,
    /// The first of its work-groups, in the order in which the backend deals them out.
    pub first_group: u64,
    /// How many there are.
    pub groups: u64,
    /// How many markers they passed; [`UNMEASURED`] for a kernel that counts none. A launch's events that
    /// have a count are listed in the order of their work-groups.
    pub markers: u64,
    /// When, on the clock of the list's spans.
    pub span: Span,
}

/// The outcome of `read_events`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct EventCount {
    /// How many events were written.
    pub written: u64,
    /// How many more there was no room for.
    pub dropped: u64,
}

/// The profiler of a [`RuntimeV1`](crate::RuntimeV1)'s devices. Entries are required unless they say otherwise.
#[repr(C)]
#[derive(StableAbi)]
pub struct ProfilerV1 {
    /// Writes JSON: the device's [`MetricSources`](crate::json::MetricSources).
    pub sources: Option<unsafe extern "C" fn(device: Handle, out: Sink, error: Sink) -> Status>,
    /// Reads a running total. Fails as `UNSUPPORTED` for a metric that has no source.
    pub get_metric:
        Option<unsafe extern "C" fn(device: Handle, metric: Metric, out: *mut Measurement, error: Sink) -> Status>,
    /// Reads the clock.
    pub get_time: Option<unsafe extern "C" fn(device: Handle) -> Time>,
    /// The whole microseconds from `start` to `end`; 0 if `end` is the earlier.
    pub interval_usec: Option<unsafe extern "C" fn(device: Handle, start: Time, end: Time) -> u64>,
    /// Optional. Writes one cost for each command of a timed list, from its last completed run.
    pub read_costs: Option<
        unsafe extern "C" fn(device: Handle, commands: Handle, out: *mut Cost, count: usize, error: Sink) -> Status,
    >,
    /// Optional. Writes up to `capacity` events from the last completed run of a list that has an `event_limit`.
    pub read_events: Option<
        unsafe extern "C" fn(
            device: Handle,
            commands: Handle,
            out: *mut Event,
            capacity: usize,
            count: *mut EventCount,
            error: Sink,
        ) -> Status,
    >,
}
