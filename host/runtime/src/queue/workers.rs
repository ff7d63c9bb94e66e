//! The threads that run one device's dispatched command buffers. None starts until the first dispatch.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::lock;

/// Beyond this many command buffers in flight, the others wait their turn.
const MOST_THREADS: usize = 64;
/// A backend may run a small kernel on the thread that calls it.
const STACK_BYTES: usize = 8 << 20;
const IDLE_LIFE: Duration = Duration::from_secs(2);

type Task = Box<dyn FnOnce() + Send>;

#[derive(Clone, Default)]
pub(crate) struct Workers(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    work_arrived: Condvar,
    all_done: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    threads: usize,
    idle: usize,
    /// Dispatches that have not finished, including those that wait for semaphores.
    outstanding: usize,
}

impl Workers {
    /// Runs `task`, which must not panic, on another thread; on this one if the system has no thread to give.
    pub(crate) fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        let mut state = lock(&self.0.state);
        state.tasks.push_back(Box::new(task));
        if state.tasks.len() <= state.idle || state.threads == MOST_THREADS {
            return self.0.work_arrived.notify_one();
        }
        state.threads += 1;
        drop(state);
        let shared = self.0.clone();
        let builder = std::thread::Builder::new().name("kernmux-queue".to_owned()).stack_size(STACK_BYTES);
        if let Err(cause) = builder.spawn(move || shared.work(IDLE_LIFE)) {
            log::warn!("cannot start a queue thread, so the commands run on this one: {cause}");
            self.0.work(Duration::ZERO);
        }
    }

    pub(super) fn dispatched(&self) {
        lock(&self.0.state).outstanding += 1;
    }

    pub(super) fn finished(&self) {
        lock(&self.0.state).outstanding -= 1;
        self.0.all_done.notify_all();
    }

    pub(super) fn wait_all(&self) {
        drop(self.0.all_done.wait_while(lock(&self.0.state), |state| state.outstanding > 0));
    }
}

impl Shared {
    fn work(&self, patience: Duration) {
        loop {
            let mut state = lock(&self.state);
            state.idle += 1;
            let waited = self.work_arrived.wait_timeout_while(state, patience, |state| state.tasks.is_empty());
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            state.idle -= 1;
            let Some(task) = state.tasks.pop_front() else {
                state.threads -= 1;
                return;
            };
            drop(state);
            task();
        }
    }
}
