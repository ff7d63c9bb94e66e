//! The thread that runs submitted lists, in the order of their submission, so that the submitter need not.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use kernmux_sdk::{Error, Result};

use crate::bell::{Bell, spin_until};
use crate::commands::SharedList;
use crate::lock;
use crate::pool::Pool;

/// Long enough to bridge the gap between one submission's end and the next.
const IDLE_SPIN: Duration = Duration::from_micros(50);

/// Its thread starts with the first submission.
pub struct Queue {
    shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

struct Shared {
    pool: Arc<Pool>,
    lists: Mutex<VecDeque<Arc<SharedList>>>,
    /// Set with each push, so that the thread can poll without the lock.
    has_news: AtomicBool,
    closing: AtomicBool,
    bell: Bell,
}

impl Queue {
    pub fn new(pool: Arc<Pool>) -> Self {
        let shared = Shared {
            pool,
            lists: Mutex::default(),
            has_news: false.into(),
            closing: false.into(),
            bell: Bell::default(),
        };
        Self { shared: Arc::new(shared), thread: Mutex::default() }
    }

    pub fn push(&self, list: Arc<SharedList>) -> Result<()> {
        self.start()?;
        let mut lists = lock(&self.shared.lists);
        lists.push_back(list);
        self.shared.has_news.store(true, Relaxed);
        drop(lists);
        self.shared.bell.ring();
        Ok(())
    }

    /// Takes back a list that has not started, for a thread that would otherwise only wait for it.
    pub fn withdraw(&self, list: &Arc<SharedList>) -> bool {
        let mut lists = lock(&self.shared.lists);
        lists.iter().position(|queued| Arc::ptr_eq(queued, list)).and_then(|index| lists.remove(index)).is_some()
    }

    fn start(&self) -> Result<()> {
        let mut thread = lock(&self.thread);
        if thread.is_none() {
            let shared = Arc::clone(&self.shared);
            let started = std::thread::Builder::new().name("kernmux-queue".to_owned()).spawn(move || shared.serve());
            *thread =
                Some(started.map_err(|cause| Error::failed(format!("cannot start the queue's thread: {cause}")))?);
        }
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.closing.store(true, Relaxed);
        self.shared.bell.ring();
        if lock(&self.thread).take().is_some_and(|thread| thread.join().is_err()) {
            log::error!("the queue's thread panicked");
        }
    }
}

impl Shared {
    fn serve(&self) {
        let wanted = || self.has_news.load(Relaxed) || self.closing.load(Relaxed);
        while !self.closing.load(Relaxed) {
            match self.next() {
                Some(list) => list.complete(&self.pool),
                None if spin_until(wanted, |spent| spent < IDLE_SPIN) => {}
                None => self.bell.sleep_unless(wanted, None),
            }
        }
    }

    fn next(&self) -> Option<Arc<SharedList>> {
        let mut lists = lock(&self.lists);
        self.has_news.store(false, Relaxed);
        lists.pop_front()
    }
}
