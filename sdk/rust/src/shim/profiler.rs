//! Shims for the profiler, and the count of transferred bytes that they keep for every backend.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::slice;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use kernmux_abi::json::MetricSources;
use kernmux_abi::{
    Command, CommandKind, Cost, Direction, Event, EventCount, Handle, Measurement, Metric, ProfilerV1, Sink, Status,
    Time,
};

use super::commands::{List, with};
use super::objects::Opened;
use super::{guarded, object, write_json};
use crate::{Commands, Device, Error, MetricSource, monotonic_ns};

pub const fn table<D: Device>() -> ProfilerV1 {
    ProfilerV1 {
        sources: Some(sources::<D>),
        get_metric: Some(get_metric::<D>),
        get_time: Some(get_time),
        interval_usec: Some(interval_usec),
        read_costs: Some(read_costs::<D>),
        read_events: Some(read_events::<D>),
    }
}

/// The bytes that this process has moved to and from one device.
#[derive(Default)]
pub struct Traffic {
    inbound: AtomicU64,
    outbound: AtomicU64,
}

impl Traffic {
    /// Shared by all who open the device, so that a profiling library sees the transfers of the rest of its process.
    pub fn of<D: Device>(index: u32) -> &'static Traffic {
        static ALL: Mutex<BTreeMap<(TypeId, u32), &Traffic>> = Mutex::new(BTreeMap::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry((TypeId::of::<D>(), index)).or_insert_with(|| Box::leak(Box::default()))
    }

    pub fn add(&self, direction: Direction, bytes: u64) {
        let total = if direction == Direction::TO_HOST { &self.outbound } else { &self.inbound };
        total.fetch_add(bytes, Ordering::Relaxed);
    }
}

/// A command that moves bytes between the host and the device.
pub struct Move {
    command: usize,
    pub direction: Direction,
    pub bytes: u64,
}

pub fn moves(commands: &[Command]) -> Vec<Move> {
    let as_move = |(command, Command { kind, transfer, .. }): (usize, &Command)| {
        let direction = match *kind {
            CommandKind::READ => Direction::TO_HOST,
            CommandKind::WRITE => Direction::TO_DEVICE,
            _ => return None,
        };
        Some(Move { command, direction, bytes: transfer.size })
    };
    commands.iter().enumerate().filter_map(as_move).collect()
}

unsafe extern "C" fn sources<D: Device>(device: Handle, out: Sink, error: Sink) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let name = |metric| match object::<D>(device).profiler().source(metric) {
                MetricSource::Unmeasured => None,
                MetricSource::Transfers(name) | MetricSource::Counter(name) => Some(name.to_owned()),
            };
            let sources = MetricSources {
                time: "the host's CLOCK_MONOTONIC".into(),
                cycles: name(Metric::CYCLES),
                data_inbound: name(Metric::DATA_INBOUND),
                data_outbound: name(Metric::DATA_OUTBOUND),
                ..MetricSources::default()
            };
            write_json(out, &sources)
        })
    }
}

unsafe extern "C" fn get_metric<D: Device>(
    device: Handle,
    metric: Metric,
    out: *mut Measurement,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let Opened { device: opened, traffic } = object::<Opened<D>>(device);
            let value = match (opened.profiler().source(metric), metric) {
                (MetricSource::Counter(_), _) => opened.profiler().total(metric),
                (MetricSource::Transfers(_), Metric::DATA_INBOUND) => Some(traffic.inbound.load(Ordering::Relaxed)),
                (MetricSource::Transfers(_), Metric::DATA_OUTBOUND) => Some(traffic.outbound.load(Ordering::Relaxed)),
                _ => None,
            };
            let value =
                value.ok_or_else(|| Error::unsupported(format!("this device cannot measure metric {}", metric.0)))?;
            out.write(Measurement { timestamp: get_time(device), value });
            Ok(())
        })
    }
}

extern "C" fn get_time(_device: Handle) -> Time {
    Time { ticks: monotonic_ns() }
}

extern "C" fn interval_usec(_device: Handle, start: Time, end: Time) -> u64 {
    end.ticks.saturating_sub(start.ticks) / 1000
}

unsafe extern "C" fn read_costs<D: Device>(
    device: Handle,
    commands: Handle,
    out: *mut Cost,
    count: usize,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules; a list has at least one command, so `out` is not null.
    let costs = unsafe { slice::from_raw_parts_mut(out, count) };
    let read = |list: &mut List<D>, device: &D| {
        costs.fill(Cost::default());
        list.commands.read_costs(device, costs);
        let counted = |metric| matches!(device.profiler().source(metric), MetricSource::Transfers(_));
        for &Move { command, direction, bytes } in &list.moves {
            let bytes_going = |way| if direction == way { bytes } else { 0 };
            if counted(Metric::DATA_INBOUND) {
                costs[command].data_inbound = bytes_going(Direction::TO_DEVICE);
            }
            if counted(Metric::DATA_OUTBOUND) {
                costs[command].data_outbound = bytes_going(Direction::TO_HOST);
            }
        }
        Ok(())
    };
    // SAFETY: the host keeps the ABI's rules.
    unsafe { with(device, commands, error, read) }
}

unsafe extern "C" fn read_events<D: Device>(
    device: Handle,
    commands: Handle,
    out: *mut Event,
    capacity: usize,
    count: *mut EventCount,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        let events = if capacity == 0 { &mut [] } else { slice::from_raw_parts_mut(out, capacity) };
        with::<D>(device, commands, error, |list, device| {
            count.write(list.commands.read_events(device, events));
            Ok(())
        })
    }
}
