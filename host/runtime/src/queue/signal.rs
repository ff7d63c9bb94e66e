//! Fences, which tell the host, and semaphores, which order command buffers. Both carry the outcome of a run.

use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::error::error;
use crate::{Result, lock};

/// The end of one dispatch.
#[derive(Clone, Debug)]
pub struct Fence(Arc<(Mutex<Option<Result<()>>>, Condvar)>);

impl Fence {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    /// Waits for the dispatch; `None` waits for ever. Returns false if the time ran out. An error is that of the run,
    /// and is given to every caller.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        let (outcome, changed) = &*self.0;
        let pending = |outcome: &mut Option<_>| outcome.is_none();
        let outcome = match timeout {
            Some(limit) => {
                changed.wait_timeout_while(lock(outcome), limit, pending).unwrap_or_else(PoisonError::into_inner).0
            }
            None => changed.wait_while(lock(outcome), pending).unwrap_or_else(PoisonError::into_inner),
        };
        Ok(outcome.clone().transpose()?.is_some())
    }

    /// Whether the dispatch has ended, well or badly.
    pub fn is_signalled(&self) -> bool {
        lock(&self.0.0).is_some()
    }

    pub(super) fn signal(&self, outcome: Result<()>) {
        *lock(&self.0.0) = Some(outcome);
        self.0.1.notify_all();
    }
}

type Waiter = Box<dyn FnOnce(Result<()>) + Send>;

/// Holds dispatches back, on any device, until it is signalled. It then stays so until it is reset, which a dispatch
/// that is to signal it does first. If that dispatch fails, those that wait fail too, and do not run. So do
/// they if its last clone is dropped.
#[derive(Clone, Default)]
pub struct Semaphore(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    outcome: Option<Result<()>>,
    waiters: Vec<Waiter>,
}

impl Drop for State {
    fn drop(&mut self) {
        for waiter in self.waiters.drain(..) {
            waiter(Err(error!(Failed, "a semaphore that the dispatch waits for was dropped, and never signalled")));
        }
    }
}

impl Semaphore {
    /// A semaphore that is not signalled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Signals it from the host.
    pub fn signal(&self) {
        self.finish(Ok(()));
    }

    /// Makes it hold back later dispatches again.
    pub fn reset(&self) {
        lock(&self.0).outcome = None;
    }

    /// Whether it lets dispatches through, to run or to fail.
    pub fn is_signalled(&self) -> bool {
        lock(&self.0).outcome.is_some()
    }

    pub(super) fn finish(&self, outcome: Result<()>) {
        let mut state = lock(&self.0);
        state.outcome = Some(outcome.clone());
        let waiters = std::mem::take(&mut state.waiters);
        drop(state);
        waiters.into_iter().for_each(|waiter| waiter(outcome.clone()));
    }

    /// Calls `waiter` once the semaphore is signalled: at once, if it is.
    pub(super) fn then(&self, waiter: impl FnOnce(Result<()>) + Send + 'static) {
        let mut state = lock(&self.0);
        let Some(outcome) = state.outcome.clone() else { return state.waiters.push(Box::new(waiter)) };
        drop(state);
        waiter(outcome);
    }
}

impl PartialEq for Semaphore {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Semaphore").field("signalled", &self.is_signalled()).finish()
    }
}
