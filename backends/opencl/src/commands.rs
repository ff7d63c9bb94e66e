//! Command lists. OpenCL has none, so a list is prepared steps that are enqueued again on every run.
//!
//! Each list has an in-order queue of its own, so lists overlap, and `clFinish` waits for exactly one of them.

use std::ptr::null_mut;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kernmux_sdk::json::ListOptions;
use kernmux_sdk::{Argument, BufferRange, Command, Commands, Error, Result, Span};
use opencl_sys::*;

use crate::device::OpenClDevice;
use crate::driver::{Owned, Raw, call, function, info};
use crate::error::check;
use crate::launch::BoundKernel;
use crate::memory::Buffer;
use crate::transfer::{Place, Transfer};

/// How often a wait with a time limit looks at the queue. OpenCL's own waits have no limit.
const POLL_INTERVAL: Duration = Duration::from_micros(50);

enum Step {
    Launch(BoundKernel),
    Transfers(Vec<Transfer>),
}

pub struct List {
    queue: Arc<Owned>,
    steps: Vec<Step>,
    /// Owns what the steps point at.
    commands: Vec<Command<OpenClDevice>>,
    uses_svm: bool,
    timed: bool,
    poll: bool,
    /// Of the last run, with the index of their command: all if it is timed, or else those of the last command.
    events: Vec<(usize, Owned)>,
}

// SAFETY: the steps point only at what `commands` owns, or at memory that the host lends to any thread.
unsafe impl Send for List {}

impl List {
    pub fn new(device: &OpenClDevice, commands: Vec<Command<OpenClDevice>>, options: &ListOptions) -> Result<List> {
        let steps = commands.iter().map(|command| prepare(device, command)).collect::<Result<_>>()?;
        let uses_svm = commands.iter().any(uses_svm);
        let queue = if uses_svm && device.heap.is_coarse() {
            device.heap.queue.clone()
        } else {
            Arc::new(device.context.queue(options.timed)?)
        };
        Ok(List { queue, steps, commands, uses_svm, timed: options.timed, poll: options.poll, events: Vec::new() })
    }

    /// Enqueues everything, keeping events from the command `first_watched` on.
    fn enqueue(&mut self, device: &OpenClDevice, first_watched: usize) -> Result<()> {
        self.events.clear();
        let outcome = if self.uses_svm {
            device.heap.lend(|blocks| self.enqueue_steps(Some(blocks), first_watched))
        } else {
            self.enqueue_steps(None, first_watched)
        };
        if outcome.is_err() {
            // The host takes a failed list to be idle, so its earlier commands must not run on.
            _ = self.finish(device);
        }
        outcome
    }

    fn enqueue_steps(&mut self, svm_blocks: Option<&[usize]>, first_watched: usize) -> Result<()> {
        let (queue, release) = (self.queue.raw(), function!(clReleaseEvent));
        for (index, step) in self.steps.iter().enumerate() {
            let mut watch = |enqueue: &dyn Fn(*mut Raw) -> Result<()>| {
                if index < first_watched && !self.timed {
                    return enqueue(null_mut());
                }
                let mut event = null_mut();
                // SAFETY: a command that was enqueued has given us a reference to its event.
                enqueue(&mut event).map(|()| self.events.push((index, unsafe { Owned::new(event, release) })))
            };
            match step {
                Step::Launch(kernel) => svm_blocks
                    .map_or(Ok(()), |blocks| kernel.allow(blocks))
                    // SAFETY: the list owns the queue and the arguments, and is not dropped while in flight.
                    .and_then(|()| watch(&|event| unsafe { kernel.enqueue(queue, event) })),
                Step::Transfers(transfers) => {
                    // SAFETY: as above, and the host checked the ranges.
                    transfers.iter().try_for_each(|it| watch(&|event| unsafe { it.enqueue(queue, event) }))
                }
            }
            .map_err(|error| name_launch(&self.commands[index], error))?;
        }
        Ok(())
    }

    fn finish(&self, device: &OpenClDevice) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFinish(self.queue.raw())) }?;
        device.context.check_findings()
    }

    /// Whether the last command is over; an error if it failed.
    fn is_complete(&self) -> Result<bool> {
        let Some((_, event)) = self.events.last() else { return Ok(true) };
        // SAFETY: the event is alive.
        let state =
            unsafe { info!(clGetEventInfo(event.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS)) }?.number() as cl_int;
        check("a command", state.min(CL_COMPLETE)).map(|()| state == CL_COMPLETE)
    }
}

impl Commands<OpenClDevice> for List {
    fn submit(&mut self, device: &OpenClDevice) -> Result<()> {
        let _turn = device.context.exclusive();
        self.enqueue(device, self.steps.len() - 1)?;
        if device.context.adapter.is_oclgrind {
            // It runs commands in the caller, and its findings belong to whichever list ran in this turn.
            return self.finish(device);
        }
        // SAFETY: the queue is alive.
        unsafe { call!(clFlush(self.queue.raw())) }
    }

    fn wait(&mut self, device: &OpenClDevice, timeout: Option<Duration>) -> Result<bool> {
        let _turn = device.context.exclusive();
        if timeout.is_some() || self.poll {
            let start = Instant::now();
            while !self.is_complete()? {
                if timeout.is_some_and(|limit| start.elapsed() >= limit) {
                    return Ok(false);
                }
                if self.poll { std::thread::yield_now() } else { std::thread::sleep(POLL_INTERVAL) }
            }
        }
        self.finish(device)?;
        self.is_complete()
    }

    fn run(&mut self, device: &OpenClDevice) -> Result<()> {
        if self.poll {
            return self.submit(device).and_then(|()| self.wait(device, None)).map(drop);
        }
        let _turn = device.context.exclusive();
        self.enqueue(device, self.steps.len())?;
        self.finish(device)
    }

    fn update_arguments(
        &mut self,
        device: &OpenClDevice,
        index: usize,
        mut arguments: Vec<Argument<OpenClDevice>>,
    ) -> Result<()> {
        if !self.uses_svm && arguments.iter().any(is_svm_argument) {
            return Err(Error::unsupported("a list that comes to use SVM is made anew"));
        }
        let Some(Command::Launch(launch)) = self.commands.get_mut(index) else {
            return Err(Error::invalid_value(format!("command {index} is not a launch")));
        };
        let _turn = device.context.exclusive();
        std::mem::swap(&mut launch.arguments, &mut arguments);
        let bound = BoundKernel::new(&device.context, launch).inspect_err(|_| launch.arguments = arguments)?;
        self.steps[index] = Step::Launch(bound);
        Ok(())
    }

    fn read_spans(&mut self, _device: &OpenClDevice, spans: &mut [Span]) -> Result<()> {
        for (span, events) in spans.iter_mut().zip(self.events.chunk_by(|a, b| a.0 == b.0)) {
            *span = crate::profiler::span(&events[0].1, &events[events.len() - 1].1);
        }
        Ok(())
    }
}

fn prepare(device: &OpenClDevice, command: &Command<OpenClDevice>) -> Result<Step> {
    let place = |range: &BufferRange<OpenClDevice>| range.buffer.place(range.offset);
    let copy = |from, to, size| vec![Transfer::Copy { from, to, size: size as usize }];
    Ok(Step::Transfers(match command {
        Command::Launch(launch) => return BoundKernel::new(&device.context, launch).map(Step::Launch),
        Command::Read { source, host } => copy(place(source), Place::Address(host.0.as_ptr()), source.size),
        Command::Write { destination: to, host } => copy(Place::Address(host.0.as_ptr()), place(to), to.size),
        Command::Copy { source, destination } => copy(place(source), place(destination), source.size),
        Command::Fill { destination: to, pattern } => Transfer::fill(place(to), to.size as usize, pattern),
    }))
}

fn is_svm(range: &BufferRange<OpenClDevice>) -> bool {
    matches!(*range.buffer, Buffer::Shared(_))
}

fn is_svm_argument(argument: &Argument<OpenClDevice>) -> bool {
    matches!(argument, Argument::Buffer(range) if is_svm(range))
}

fn uses_svm(command: &Command<OpenClDevice>) -> bool {
    match command {
        Command::Launch(launch) => launch.arguments.iter().any(is_svm_argument),
        Command::Copy { source, destination } => is_svm(source) || is_svm(destination),
        Command::Read { source: range, .. }
        | Command::Write { destination: range, .. }
        | Command::Fill { destination: range, .. } => is_svm(range),
    }
}

#[cold]
fn name_launch(command: &Command<OpenClDevice>, error: Error) -> Error {
    match command {
        Command::Launch(launch) => Error { message: format!("kernel `{}`: {error}", launch.kernel.name), ..error },
        _ => error,
    }
}
