//! Queues: command buffers that wait for each other, and that any thread can wait for.

mod signal;
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

pub use signal::{Fence, Semaphore};
pub(crate) use workers::Workers;

use crate::commands::{Plan, Return};
use crate::error::{ensure, error};
use crate::{CommandBuffer, Device, Result, lock};

type Completion = Box<dyn FnOnce(&Result<()>) + Send>;

/// What a dispatch waits for, and whom it tells.
#[derive(Default)]
pub struct Dispatch {
    waits: Vec<Semaphore>,
    signals: Vec<Semaphore>,
    completion: Option<Completion>,
}

impl Dispatch {
    /// Starts only once `semaphore` is signalled.
    pub fn after(mut self, semaphore: &Semaphore) -> Self {
        self.waits.push(semaphore.clone());
        self
    }

    /// Signals `semaphore` at the end.
    pub fn signalling(mut self, semaphore: &Semaphore) -> Self {
        self.signals.push(semaphore.clone());
        self
    }

    /// Calls `completion` with the outcome, on another thread, before the semaphores and the fence are signalled.
    pub fn on_completion(mut self, completion: impl FnOnce(&Result<()>) + Send + 'static) -> Self {
        self.completion = Some(Box::new(completion));
        self
    }
}

/// A device's queue. Its dispatches have no order, except through semaphores.
#[derive(Clone, Debug)]
pub struct Queue(Device);

impl Device {
    /// Its one queue.
    pub fn queue(&self) -> Queue {
        Queue(self.clone())
    }
}

impl Queue {
    /// Starts a finalized command buffer, or arranges for that, and returns. It is in flight until the fence is
    /// signalled. Its buffers are free for the host's use for as long as it waits for semaphores.
    pub fn dispatch(&self, commands: &mut CommandBuffer, dispatch: Dispatch) -> Result<Fence> {
        self.0.check_owns(commands.device(), "command buffer")?;
        let Dispatch { waits, signals, completion } = dispatch;
        let circular = waits.iter().any(|semaphore| signals.contains(semaphore));
        ensure!(!circular, InvalidValue, "a dispatch cannot wait for a semaphore that it is to signal");
        let (fence, workers) = (Fence::new(), self.0.workers().clone());
        let (plan, place) = commands.lend(&fence, waits.is_empty())?;
        signals.iter().for_each(Semaphore::reset);
        workers.dispatched();
        let job = Job { plan, place, signals, completion, fence: fence.clone(), workers };
        // One more than the semaphores, so that the same path starts a dispatch that has none.
        let gate = Arc::new(Mutex::new(Gate { closed: waits.len() + 1, outcome: Ok(()), job: Some(job) }));
        for semaphore in &waits {
            let gate = gate.clone();
            semaphore.then(move |outcome| lock(&gate).pass(outcome));
        }
        lock(&gate).pass(Ok(()));
        Ok(fence)
    }

    /// Waits until every dispatch has ended. Their fences tell how.
    pub fn wait_all(&self) {
        self.0.workers().wait_all();
    }
}

/// Holds a job until all its semaphores have been signalled.
struct Gate {
    closed: usize,
    outcome: Result<()>,
    job: Option<Job>,
}

impl Gate {
    fn pass(&mut self, outcome: Result<()>) {
        self.closed -= 1;
        if outcome.is_err() {
            self.outcome = outcome;
        }
        if let Some(job) = self.job.take_if(|_| self.closed == 0) {
            let before = self.outcome.clone();
            job.workers.clone().spawn(move || job.run(before));
        }
    }
}

struct Job {
    plan: Box<Plan>,
    place: Return,
    signals: Vec<Semaphore>,
    completion: Option<Completion>,
    fence: Fence,
    workers: Workers,
}

impl Job {
    fn run(self, before: Result<()>) {
        let Job { mut plan, place, signals, completion, fence, workers } = self;
        let mut outcome = before.and_then(|()| plan.run());
        *lock(&place) = Some(plan);
        // If the command buffer is gone, its objects go now, and not while the process exits.
        drop(place);
        if completion.is_some_and(|completion| catch_unwind(AssertUnwindSafe(|| completion(&outcome))).is_err()) {
            outcome = outcome.and(Err(error!(Failed, "a completion callback panicked")));
        }
        signals.iter().for_each(|semaphore| semaphore.finish(outcome.clone()));
        fence.signal(outcome);
        workers.finished();
    }
}
