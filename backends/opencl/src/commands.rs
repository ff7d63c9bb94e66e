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
use crate::launch::PreparedLaunch;
use crate::memory::Buffer;
use crate::step::Step;

/// How often a wait with a time limit looks at the queue. OpenCL's own waits have no limit.
const POLL_INTERVAL: Duration = Duration::from_micros(50);

/// A prepared command list.
pub struct CommandList {
    queue: Arc<Owned>,
    steps: Vec<Step>,
    /// Owns what the steps point at.
    commands: Vec<Command<OpenClDevice>>,
    uses_svm: bool,
    timed: bool,
    poll: bool,
    /// Of the last run, each with the index of its command.
    events: Vec<(usize, Owned)>,
}

// SAFETY: the steps point only at what `commands` owns, or at memory that the host lends to any thread.
unsafe impl Send for CommandList {}

impl CommandList {
    pub fn new(
        device: &OpenClDevice,
        commands: Vec<Command<OpenClDevice>>,
        options: &ListOptions,
    ) -> Result<CommandList> {
        let steps = commands.iter().map(|command| Step::new(&device.context, command)).collect::<Result<_>>()?;
        let uses_svm = commands.iter().any(uses_svm);
        let queue = if uses_svm && device.heap.is_coarse() {
            device.heap.queue.clone()
        } else {
            Arc::new(device.context.queue(options.timed)?)
        };
        Ok(CommandList {
            queue,
            steps,
            commands,
            uses_svm,
            timed: options.timed,
            poll: options.poll,
            events: Vec::new(),
        })
    }

    /// Enqueues everything. It keeps the events of the `watched` commands, or of all if the list is timed.
    fn enqueue(&mut self, device: &OpenClDevice, watched: impl Fn(usize) -> bool) -> Result<()> {
        self.events.clear();
        let outcome = if self.uses_svm {
            device.heap.lend(|blocks| self.enqueue_steps(Some(blocks), watched))
        } else {
            self.enqueue_steps(None, watched)
        };
        if outcome.is_err() {
            // The host takes a failed list to be idle, so its earlier commands must not run on.
            _ = self.finish(device);
        }
        outcome
    }

    fn enqueue_steps(&mut self, svm_blocks: Option<&[usize]>, watched: impl Fn(usize) -> bool) -> Result<()> {
        for index in 0..self.steps.len() {
            let outcome = self.enqueue_step(index, svm_blocks, self.timed || watched(index));
            outcome.map_err(|error| name_launch(&self.commands[index], error))?;
        }
        Ok(())
    }

    #[inline]
    fn enqueue_step(&mut self, index: usize, svm_blocks: Option<&[usize]>, keep_events: bool) -> Result<()> {
        let queue = self.queue.raw();
        let mut send = |enqueue: &dyn Fn(*mut Raw) -> Result<()>| {
            if !keep_events {
                return enqueue(null_mut());
            }
            let (mut event, release) = (null_mut(), function!(clReleaseEvent));
            enqueue(&mut event)?;
            // SAFETY: a command that was enqueued has given us a reference to its event.
            self.events.push((index, unsafe { Owned::new(event, release) }));
            Ok(())
        };
        match &self.steps[index] {
            Step::Launch(launch) => {
                if let Some(blocks) = svm_blocks {
                    launch.allow(blocks)?;
                }
                // SAFETY: the list owns the queue and the arguments, and is not dropped while in flight.
                send(&|event| unsafe { launch.enqueue(queue, event) })
            }
            Step::Transfers(transfers) => {
                // SAFETY: as above, and the host checked the ranges.
                transfers.iter().try_for_each(|transfer| send(&|event| unsafe { transfer.enqueue(queue, event) }))
            }
        }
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
        // States count down to `CL_COMPLETE`, and one below that is an error code.
        check("a command", state.min(CL_COMPLETE)).map(|()| state == CL_COMPLETE)
    }
}

impl Commands<OpenClDevice> for CommandList {
    fn submit(&mut self, device: &OpenClDevice) -> Result<()> {
        let _turn = device.context.exclusive();
        let last = self.steps.len() - 1;
        self.enqueue(device, |index| index == last)?;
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
        self.enqueue(device, |_| false)?;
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
        let prepared = PreparedLaunch::new(&device.context, launch).inspect_err(|_| launch.arguments = arguments)?;
        self.steps[index] = Step::Launch(prepared);
        Ok(())
    }

    fn read_spans(&mut self, _device: &OpenClDevice, spans: &mut [Span]) -> Result<()> {
        for (span, events) in spans.iter_mut().zip(self.events.chunk_by(|a, b| a.0 == b.0)) {
            *span = crate::profiler::span(&events[0].1, &events[events.len() - 1].1);
        }
        Ok(())
    }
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
        Command::Launch(launch) => error.about(format_args!("kernel `{}`", launch.kernel.name)),
        _ => error,
    }
}
