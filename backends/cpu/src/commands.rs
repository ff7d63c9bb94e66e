//! Command lists: their steps run in order, on whichever thread runs the list and on the pool.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kernmux_sdk::abi::{Cost, Event, EventCount};
use kernmux_sdk::json::ListOptions;
use kernmux_sdk::{Argument, Command, Commands, Error, Result, Span};

use crate::bell::{Bell, spin_until};
use crate::device::CpuDevice;
use crate::lock;
use crate::pool::Pool;
use crate::profiler::Timeline;
use crate::step::Step;

/// A waiting thread competes with the workers for a core, so it spins only about as long as waking it would take.
const WAIT_SPIN: Duration = Duration::from_micros(30);

/// A prepared command list.
pub struct CommandList {
    list: Arc<SharedList>,
    poll: bool,
}

/// The part of a command list that the queue's thread shares.
pub struct SharedList {
    sequence: Mutex<Sequence>,
    finished: AtomicBool,
    bell: Bell,
}

/// The steps of a list, and what they leave for its next run and for its reader.
struct Sequence {
    steps: Vec<Step>,
    /// Present if the list is timed.
    timeline: Option<Timeline>,
    /// The last step that used workers when the list last ran. They are kept awake until then.
    last_shared_step: usize,
    failure: Option<Error>,
}

impl Sequence {
    #[inline]
    fn run(&mut self, pool: &Pool) -> Result<()> {
        let mut chain = (self.last_shared_step > 0).then(|| pool.chain());
        let chain_end = std::mem::take(&mut self.last_shared_step);
        if let Some(timeline) = &mut self.timeline {
            timeline.begin();
        }
        for (index, step) in self.steps.iter().enumerate() {
            let blocks = self.timeline.as_ref().and_then(Timeline::blocks);
            if step.run(pool, blocks.map(|blocks| (blocks, index)))? {
                self.last_shared_step = index;
            }
            if index == chain_end {
                drop(chain.take());
            }
            if let Some(timeline) = &mut self.timeline {
                timeline.end_step();
            }
        }
        Ok(())
    }
}

impl SharedList {
    /// Runs a submitted list, and tells whoever waits for it.
    pub fn complete(&self, pool: &Pool) {
        let mut sequence = lock(&self.sequence);
        sequence.failure = sequence.run(pool).err();
        drop(sequence);
        self.finished.store(true, Ordering::Release);
        self.bell.ring();
    }
}

impl CommandList {
    pub fn new(commands: Vec<Command<CpuDevice>>, options: &ListOptions, pool: &Pool) -> Result<Self> {
        let steps = commands.into_iter().map(|command| Step::new(command, pool)).collect::<Result<Vec<_>>>()?;
        let timeline = options.timed.then(|| Timeline::new(steps.len(), options)).transpose()?;
        let sequence =
            Mutex::new(Sequence { last_shared_step: steps.len().saturating_sub(1), steps, timeline, failure: None });
        let list = SharedList { sequence, finished: AtomicBool::new(true), bell: Bell::default() };
        Ok(Self { list: Arc::new(list), poll: options.poll })
    }
}

impl Commands<CpuDevice> for CommandList {
    fn submit(&mut self, device: &CpuDevice) -> Result<()> {
        self.list.finished.store(false, Ordering::Relaxed);
        device.queue.push(Arc::clone(&self.list))
    }

    fn wait(&mut self, device: &CpuDevice, timeout: Option<Duration>) -> Result<bool> {
        let finished = || self.list.finished.load(Ordering::Acquire);
        if !finished() && timeout.is_none() && device.queue.withdraw(&self.list) {
            self.list.complete(&device.pool);
        }
        if !finished() {
            let began = Instant::now();
            let patience = timeout.unwrap_or(Duration::MAX);
            spin_until(finished, |spent| spent < patience && (self.poll || spent < WAIT_SPIN));
            while !finished() {
                let Some(left) = patience.checked_sub(began.elapsed()) else { return Ok(false) };
                self.list.bell.sleep_unless(finished, timeout.and(Some(left)));
            }
        }
        lock(&self.list.sequence).failure.take().map_or(Ok(true), Err)
    }

    fn run(&mut self, device: &CpuDevice) -> Result<()> {
        lock(&self.list.sequence).run(&device.pool)
    }

    fn update_arguments(
        &mut self,
        device: &CpuDevice,
        index: usize,
        arguments: Vec<Argument<CpuDevice>>,
    ) -> Result<()> {
        lock(&self.list.sequence).steps[index].update_arguments(arguments, &device.pool)
    }

    fn read_spans(&mut self, _device: &CpuDevice, spans: &mut [Span]) -> Result<()> {
        let sequence = lock(&self.list.sequence);
        let timeline =
            sequence.timeline.as_ref().ok_or_else(|| Error::invalid_value("this command list is not timed"))?;
        timeline.read_spans(spans);
        Ok(())
    }

    fn read_costs(&mut self, _device: &CpuDevice, costs: &mut [Cost]) {
        if let Some(timeline) = &lock(&self.list.sequence).timeline {
            timeline.read_costs(costs);
        }
    }

    fn read_events(&mut self, _device: &CpuDevice, events: &mut [Event]) -> EventCount {
        lock(&self.list.sequence).timeline.as_ref().map(|timeline| timeline.read_events(events)).unwrap_or_default()
    }
}
