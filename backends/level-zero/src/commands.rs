//! Command lists: recorded once, and replayed.

use std::sync::Arc;
use std::time::Duration;

use kernmux_sdk::json::{ListOptions, ParameterKind};
use kernmux_sdk::{Argument, BufferRange, Command, Commands, HostMemory, Launch, Result, Span};

use crate::context::{Context, RawList};
use crate::device::LevelZeroDevice;
use crate::driver::Raw;
use crate::hazards::{Access, Hazards};
use crate::launch::{BoundKernel, follows_pointers};
use crate::memory::Transfer;
use crate::profiler::Timers;

pub struct List {
    list: RawList,
    timers: Option<Timers>,
    _kernels: Vec<BoundKernel>,
    _commands: Vec<Command<LevelZeroDevice>>,
    poll: bool,
    _context: Arc<Context>,
}

/// One Level Zero command. Most of the host's commands are one step.
enum Step<'a> {
    Launch(BoundKernel),
    Transfer(Transfer<'a>),
}

impl List {
    pub fn new(context: &Arc<Context>, commands: Vec<Command<LevelZeroDevice>>, options: &ListOptions) -> Result<List> {
        let steps = commands.iter().map(|command| steps(context, command)).collect::<Result<Vec<_>>>()?;
        let counts: Vec<usize> = steps.iter().map(Vec::len).collect();
        let timers = options.timed.then(|| Timers::new(context, &counts)).transpose()?;
        let list = RawList::record(context, |list| {
            let mut hazards = Hazards::default();
            for (index, (command, steps)) in commands.iter().zip(&steps).enumerate() {
                // Commands that overlapped would each be charged for the other's time.
                let depends = hazards.add(if options.timed { vec![Access::EVERYTHING] } else { accesses(command) });
                for (position, step) in steps.iter().enumerate() {
                    if depends || position > 0 {
                        list.barrier()?;
                    }
                    let signal = timers.as_ref().map_or(Raw::default(), |timers| timers.event(index, position));
                    // SAFETY: the host checked the ranges, and `List` keeps the kernels, the events and the commands.
                    unsafe {
                        match step {
                            Step::Launch(kernel) => kernel.append(list.raw(), signal),
                            Step::Transfer(transfer) => transfer.append(list.raw(), signal),
                        }
                    }?;
                }
            }
            Ok(())
        })?;
        let kernels = steps.into_iter().flatten().filter_map(|step| match step {
            Step::Launch(kernel) => Some(kernel),
            Step::Transfer(_) => None,
        });
        let kernels = kernels.collect();
        Ok(List { list, timers, _kernels: kernels, _commands: commands, poll: options.poll, _context: context.clone() })
    }
}

impl Commands<LevelZeroDevice> for List {
    fn submit(&mut self, _device: &LevelZeroDevice) -> Result<()> {
        self.timers.as_ref().map_or(Ok(()), Timers::reset)?;
        self.list.submit()
    }

    fn wait(&mut self, _device: &LevelZeroDevice, timeout: Option<Duration>) -> Result<bool> {
        self.list.wait(timeout, self.poll)
    }

    fn read_spans(&mut self, device: &LevelZeroDevice, spans: &mut [Span]) -> Result<()> {
        self.timers.iter().for_each(|timers| timers.read(device.context.adapter.clock, spans));
        Ok(())
    }
}

fn start(range: &BufferRange<LevelZeroDevice>) -> *mut u8 {
    range.buffer.at(range.offset)
}

fn steps<'a>(context: &Context, command: &'a Command<LevelZeroDevice>) -> Result<Vec<Step<'a>>> {
    let copy = |from, to, size| vec![Transfer::Copy { from, to, size: size as usize }];
    let transfers = match command {
        Command::Launch(launch) => return Ok(vec![Step::Launch(BoundKernel::new(context, launch)?)]),
        Command::Read { source, host } => copy(start(source), host.0.as_ptr(), source.size),
        Command::Write { destination, host } => copy(host.0.as_ptr(), start(destination), destination.size),
        Command::Copy { source, destination } => copy(start(source), start(destination), source.size),
        Command::Fill { destination, pattern } => {
            Transfer::fill(start(destination), destination.size as usize, pattern, context.adapter.max_fill_pattern)
        }
    };
    Ok(transfers.into_iter().map(Step::Transfer).collect())
}

fn access(range: &BufferRange<LevelZeroDevice>, writes: bool) -> Access {
    Access::new(start(range), range.size, writes)
}

fn accesses(command: &Command<LevelZeroDevice>) -> Vec<Access> {
    let on_host = |host: &HostMemory, size, writes| Access::new(host.0.as_ptr(), size, writes);
    match command {
        Command::Launch(launch) => launch_accesses(launch),
        Command::Read { source, host } => vec![access(source, false), on_host(host, source.size, true)],
        Command::Write { destination, host } => vec![on_host(host, destination.size, false), access(destination, true)],
        Command::Copy { source, destination } => vec![access(source, false), access(destination, true)],
        Command::Fill { destination, .. } => vec![access(destination, true)],
    }
}

fn launch_accesses(launch: &Launch<LevelZeroDevice>) -> Vec<Access> {
    let described = &launch.kernel.described;
    if described.has_hidden_effects || follows_pointers(launch) {
        return vec![Access::EVERYTHING];
    }
    let of_argument = |(index, argument): (usize, &Argument<LevelZeroDevice>)| {
        let parameter = described.signature.parameters.get(index).filter(|it| it.kind != ParameterKind::Unknown);
        let writes = !parameter.is_some_and(|parameter| parameter.read_only);
        match argument {
            Argument::Buffer(range) => Some(access(range, writes)),
            // An image has no address, so that of its object stands for it.
            Argument::Image(image) => Some(Access::new(Arc::as_ptr(image).cast(), 1, writes)),
            _ => None,
        }
    };
    launch.arguments.iter().enumerate().filter_map(of_argument).collect()
}
