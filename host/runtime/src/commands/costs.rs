//! What the device's profiler saw of a timed command buffer's last run.

use kernmux_abi::{self as abi, Event, EventCount, UNMEASURED};

use super::CommandBuffer;
use super::list::List;
use super::plan::Step;
use crate::{Device, Result};

/// What one command added to each metric. `None` is not measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// Cycles of one core.
    pub cycles: Option<u64>,
    /// Bytes moved into the device's own memory.
    pub data_inbound: Option<u64>,
    /// Bytes moved out of it.
    pub data_outbound: Option<u64>,
}

impl Cost {
    fn total(parts: &[abi::Cost]) -> Cost {
        let sum = |metric: fn(&abi::Cost) -> u64| {
            parts.iter().map(metric).try_fold(0u64, |sum, part| sum.checked_add(part).filter(|_| part != UNMEASURED))
        };
        Cost {
            cycles: sum(|part| part.cycles),
            data_inbound: sum(|part| part.data_inbound),
            data_outbound: sum(|part| part.data_outbound),
        }
    }
}

impl CommandBuffer {
    /// Replaces `costs` with one for each command of a timed command buffer, from its last run.
    /// [`Profiler::sources`](crate::Profiler::sources) names the counters. A vector that is used again is not
    /// allocated again.
    pub fn read_costs(&mut self, costs: &mut Vec<Cost>) -> Result<()> {
        let device = self.device().clone();
        let plan = self.measured()?;
        costs.clear();
        for step in &mut plan.steps {
            match step {
                Step::Backend(list) => append_costs(&device, list, costs)?,
                Step::Host(..) => costs.push(Cost::default()),
            }
        }
        Ok(())
    }

    /// Copies the events of the last run into `events`, as far as they fit. The command buffer must be timed, and keeps
    /// none unless it has an `event_limit`. Each event's `command` is an index in this command buffer.
    pub fn read_events(&mut self, events: &mut [Event]) -> Result<EventCount> {
        let device = self.device().clone();
        let plan = self.measured()?;
        let mut total = EventCount::default();
        let Some(read) = device.plugin().tables().profiler.and_then(|table| table.read_events) else {
            return Ok(total);
        };
        for step in &plan.steps {
            let Step::Backend(list) = step else { continue };
            let (room, mut count) = (&mut events[total.written as usize..], EventCount::default());
            let (out, capacity) = (room.as_mut_ptr(), room.len());
            // SAFETY: the list is timed and has run, and `out` has room for `capacity` events.
            device.call(|device, error| unsafe { read(device, list.handle.0, out, capacity, &mut count, error) })?;
            let written = capacity.min(count.written as usize);
            for event in &mut room[..written] {
                let own = list.parts.partition_point(|part| part.end <= event.command as usize);
                event.command = (list.commands.start + own.min(list.parts.len() - 1)) as u32;
            }
            total.written += written as u64;
            total.dropped += count.dropped;
        }
        Ok(total)
    }
}

fn append_costs(device: &Device, list: &mut List, costs: &mut Vec<Cost>) -> Result<()> {
    if let Some(read) = device.plugin().tables().profiler.and_then(|table| table.read_costs) {
        let (out, count) = (list.costs.as_mut_ptr(), list.costs.len());
        // SAFETY: the list is timed and has run, and there is a cost for each of its commands.
        device.call(|device, error| unsafe { read(device, list.handle.0, out, count, error) })?;
    }
    costs.extend(list.parts.iter().map(|part| Cost::total(&list.costs[part.clone()])));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_metric_that_one_part_lacks_is_not_measured() {
        let first = abi::Cost { cycles: 5, data_inbound: 0, data_outbound: 0 };
        let total = Cost::total(&[first, abi::Cost { cycles: 7, data_inbound: UNMEASURED, data_outbound: 0 }]);
        assert_eq!(total, Cost { cycles: Some(12), data_inbound: None, data_outbound: Some(0) });
    }
}
