//! Command lists: recorded once, and replayed.

use std::sync::Arc;
use std::time::Duration;

use kernmux_sdk::json::ListOptions;
use kernmux_sdk::{Command, Commands, Result, Span};

use crate::context::Context;
use crate::device::LevelZeroDevice;
use crate::driver::Raw;
use crate::hazards::{Access, Hazards, accesses};
use crate::launch::PreparedLaunch;
use crate::profiler::Stopwatch;
use crate::raw_list::RawList;
use crate::step::Step;

/// A prepared command list. Its fields are in the order in which they must be destroyed.
pub struct CommandList {
    list: RawList,
    stopwatch: Option<Stopwatch>,
    _launches: Vec<PreparedLaunch>,
    _commands: Vec<Command<LevelZeroDevice>>,
    poll: bool,
    _context: Arc<Context>,
}

impl CommandList {
    pub fn new(
        context: &Arc<Context>,
        commands: Vec<Command<LevelZeroDevice>>,
        options: &ListOptions,
    ) -> Result<CommandList> {
        let steps = commands.iter().map(|command| Step::of_command(context, command)).collect::<Result<Vec<_>>>()?;
        let counts: Vec<usize> = steps.iter().map(Vec::len).collect();
        let stopwatch = options.timed.then(|| Stopwatch::new(context, &counts)).transpose()?;
        let list = RawList::record(context, |list| {
            let mut hazards = Hazards::default();
            for (index, (command, steps)) in commands.iter().zip(&steps).enumerate() {
                // Commands that overlapped would each be charged for the other's time.
                let depends = hazards.add(if options.timed { vec![Access::EVERYTHING] } else { accesses(command) });
                for (position, step) in steps.iter().enumerate() {
                    if depends || position > 0 {
                        list.barrier()?;
                    }
                    let signal =
                        stopwatch.as_ref().map_or(Raw::default(), |stopwatch| stopwatch.event(index, position));
                    // SAFETY: the list is open, and `CommandList` keeps the launches, the events and the commands.
                    unsafe { step.append(list.raw(), signal) }?;
                }
            }
            Ok(())
        })?;
        let launches = steps.into_iter().flatten().filter_map(|step| match step {
            Step::Launch(launch) => Some(launch),
            Step::Transfer(_) => None,
        });
        let launches = launches.collect();
        Ok(CommandList {
            list,
            stopwatch,
            _launches: launches,
            _commands: commands,
            poll: options.poll,
            _context: context.clone(),
        })
    }
}

impl Commands<LevelZeroDevice> for CommandList {
    fn submit(&mut self, _device: &LevelZeroDevice) -> Result<()> {
        self.stopwatch.as_ref().map_or(Ok(()), Stopwatch::reset)?;
        self.list.submit()
    }

    fn wait(&mut self, _device: &LevelZeroDevice, timeout: Option<Duration>) -> Result<bool> {
        self.list.wait(timeout, self.poll)
    }

    fn read_spans(&mut self, device: &LevelZeroDevice, spans: &mut [Span]) -> Result<()> {
        self.stopwatch.iter().for_each(|stopwatch| stopwatch.read(device.context.adapter.clock, spans));
        Ok(())
    }
}
