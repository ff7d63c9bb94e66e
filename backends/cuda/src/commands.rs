//! Command lists. Each has its own stream, so that lists overlap, and is replayed as a graph.
//!
//! A graph cannot tell which of its kernels faulted or hangs. So the first run of a list goes step by step, with the
//! GPU noting each command as it gets there.

use std::ops::Range;
use std::time::{Duration, Instant};

use kernmux_sdk::json::ListOptions;
use kernmux_sdk::{Argument, Command, Commands, Error, Result, Span};

use crate::device::CudaDevice;
use crate::driver::{Driver, call};
use crate::graph::Graph;
use crate::launch;
use crate::memory::Buffer;
use crate::mirror::Mirror;
use crate::profiler::Stopwatch;
use crate::step::Step;
use crate::stream::Stream;

/// A wait with a time limit polls. After this long it sleeps in between, for a small part of the time so far.
const BUSY_POLLING: Duration = Duration::from_millis(2);
const SLEEP_DIVISOR: u32 = 200;
const LONGEST_SLEEP: Duration = Duration::from_millis(1);
/// How many launches a message about a fault in a graph names.
const MOST_SUSPECTS: usize = 8;

/// A prepared command list.
pub struct CommandList {
    /// Absent where the list is sent step by step each time.
    graph: Option<Graph>,
    stream: Stream,
    steps: Vec<Step>,
    /// The steps of each command.
    extents: Vec<Range<usize>>,
    mirror: Mirror,
    stopwatch: Option<Stopwatch>,
    /// Holds the index of the command in progress, until a list of several has run once.
    tracker: Option<Buffer>,
    poll: bool,
    /// Own what the steps refer to.
    commands: Vec<Command<CudaDevice>>,
}

impl CommandList {
    pub fn new(device: &CudaDevice, commands: Vec<Command<CudaDevice>>, options: &ListOptions) -> Result<Self> {
        let context = &device.context;
        let mirror = Mirror::new(context, &commands)?;
        let stopwatch = options.timed.then(|| Stopwatch::new(context, commands.len())).transpose()?;
        let mark = |boundary| stopwatch.as_ref().map(|stopwatch| stopwatch.mark(boundary));
        let mut steps = Vec::from_iter(mark(0));
        let mut extents = Vec::with_capacity(commands.len());
        for (index, command) in commands.iter().enumerate() {
            let start = if index == 0 { 0 } else { steps.len() };
            steps.extend(Step::of_command(command, &mirror).map_err(|error| error.about(label(command)))?);
            steps.extend(mark(index + 1));
            extents.push(start..steps.len());
        }
        let stream = Stream::new(context)?;
        let batched = match options.batch_threshold {
            Some(0) => false,
            Some(threshold) => commands.len() as u64 >= threshold,
            None => true,
        };
        // SAFETY: the list owns the commands, the mirror and the events, and is never dropped in flight.
        let graph = batched.then(|| unsafe { Graph::new(context, &steps, &stream) }).transpose()?;
        let tracker = (commands.len() > 1).then(|| device.trackers.take(context)).transpose()?;
        Ok(Self { graph, stream, steps, extents, mirror, stopwatch, tracker, poll: options.poll, commands })
    }

    fn enqueue_command(&self, cu: &Driver, index: usize) -> Result<()> {
        // SAFETY: the list owns the tracker and all that the steps use, and is never dropped in flight.
        unsafe {
            if let Some(tracker) = &self.tracker {
                call!(cu, cuStreamWriteValue32_v2(self.stream.handle(), tracker.address(), index as u32, 0))?;
            }
            self.steps[self.extents[index].clone()].iter().try_for_each(|step| step.enqueue(cu, &self.stream))
        }
    }

    fn enqueue_each(&self, cu: &Driver) -> Result<()> {
        for (index, command) in self.commands.iter().enumerate() {
            if let Err(error) = self.enqueue_command(cu, index) {
                // The host takes a failed submission to be over. If an earlier command faulted, that is the news.
                self.stream.finish(cu).map_err(|fault| self.blame(fault))?;
                return Err(error.about(label(command)));
            }
        }
        Ok(())
    }

    /// The command that the GPU has got to, if that is known.
    fn current(&self) -> Option<&Command<CudaDevice>> {
        match &self.tracker {
            // SAFETY: the tracker is pinned memory with room for the index, which the GPU writes in one piece.
            Some(tracker) => self.commands.get(unsafe { tracker.pointer().cast::<u32>().read_volatile() } as usize),
            None => self.commands.first().filter(|_| self.commands.len() == 1),
        }
    }

    #[inline]
    fn report_progress(&self) {
        if let Some(Command::Launch(launch)) = self.current() {
            launch.progress.report();
        }
    }

    /// Names the command that failed, or else those that may have.
    #[cold]
    fn blame(&self, error: Error) -> Error {
        self.report_progress();
        if let Some(command) = self.current() {
            return error.about(label(command));
        }
        let launches = self.commands.iter().filter(|command| matches!(command, Command::Launch(_)));
        let mut suspects: Vec<_> = launches.map(label).take(MOST_SUSPECTS + 1).collect();
        if let Some(last) = suspects.get_mut(MOST_SUSPECTS) {
            *last = "and more".to_owned();
        }
        error.about(format!("a replay of the graph of {}", suspects.join(", ")))
    }

    fn poll_until(&self, cu: &Driver, timeout: Duration) -> Result<bool> {
        let began = Instant::now();
        while !self.stream.is_idle(cu)? {
            self.report_progress();
            let spent = began.elapsed();
            if spent >= timeout {
                return Ok(false);
            }
            if !self.poll && spent > BUSY_POLLING {
                std::thread::sleep((spent / SLEEP_DIVISOR).min(LONGEST_SLEEP).min(timeout - spent));
            }
        }
        Ok(true)
    }
}

impl Commands<CudaDevice> for CommandList {
    fn submit(&mut self, device: &CudaDevice) -> Result<()> {
        let cu = device.context.enter()?;
        self.report_progress();
        // SAFETY: the list is being submitted.
        unsafe { self.mirror.fill() };
        match &self.graph {
            Some(graph) if self.tracker.is_none() => graph.launch(cu, &self.stream).map_err(|error| self.blame(error)),
            _ => self.enqueue_each(cu),
        }
    }

    fn wait(&mut self, device: &CudaDevice, timeout: Option<Duration>) -> Result<bool> {
        let cu = device.context.enter()?;
        let finished = if timeout.is_none() && self.tracker.is_none() && !self.poll {
            self.stream.finish(cu).map(|()| true)
        } else {
            self.poll_until(cu, timeout.unwrap_or(Duration::MAX))
        };
        if !finished.map_err(|error| self.blame(error))? {
            return Ok(false);
        }
        if let Some(tracker) = self.tracker.take() {
            device.trackers.put_back(tracker);
        }
        // SAFETY: the list has just completed.
        unsafe { self.mirror.drain() };
        flush_kernel_output();
        Ok(true)
    }

    fn update_arguments(
        &mut self,
        device: &CudaDevice,
        index: usize,
        arguments: Vec<Argument<CudaDevice>>,
    ) -> Result<()> {
        let cu = device.context.enter()?;
        let Command::Launch(launch) = &mut self.commands[index] else {
            return Err(Error::invalid_value("only a launch has arguments"));
        };
        let grids = launch::grids(&launch.kernel, &launch.range, &arguments)?;
        launch.arguments = arguments;
        let extent = self.extents[index].clone();
        let slots = extent.clone().zip(&mut self.steps[extent]);
        for ((at, slot), grid) in slots.filter(|(_, slot)| matches!(slot, Step::Launch(_))).zip(grids) {
            // SAFETY: the command now owns the new arguments.
            if let Some(Err(error)) = self.graph.as_ref().map(|graph| unsafe { graph.update(cu, at, &grid) }) {
                log::warn!("sending a command list step by step, as its graph cannot be updated: {error}");
                self.graph = None;
            }
            *slot = Step::Launch(grid);
        }
        Ok(())
    }

    fn read_spans(&mut self, device: &CudaDevice, spans: &mut [Span]) -> Result<()> {
        let stopwatch =
            self.stopwatch.as_ref().ok_or_else(|| Error::invalid_value("this command list is not timed"))?;
        stopwatch.read(device.context.enter()?, spans)
    }
}

/// The driver leaves what kernels print in C's buffer for stdout. Only that is flushed: flushing every stream would
/// wait for any thread of the application that is blocked in reading one.
fn flush_kernel_output() {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: it is the C library's own stream, which any thread may flush.
    unsafe { libc::fflush(stdout) };
}

fn label(command: &Command<CudaDevice>) -> String {
    let Command::Launch(launch) = command else { return "a transfer".to_owned() };
    let entry = &launch.kernel.entry;
    let kernel = if entry.signature.name.is_empty() { &entry.name } else { &entry.signature.name };
    launch.options.label.clone().unwrap_or_else(|| format!("kernel `{kernel}`"))
}
