//! Waiting for another thread: spin while the answer is likely to be near, then sleep.

use std::sync::atomic::{AtomicBool, Ordering, fence};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// Beyond this a spinning thread offers its core to others, in case the thread it waits for needs that core.
const SELFISH_SPIN: Duration = Duration::from_micros(20);
const POLLS_PER_CLOCK_READING: u32 = 32;

/// Polls `ready` until it holds, or until `patient` refuses the time spent so far. Returns whether it held.
pub fn spin_until(ready: impl Fn() -> bool, patient: impl Fn(Duration) -> bool) -> bool {
    let mut began = None;
    loop {
        for _ in 0..POLLS_PER_CLOCK_READING {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        let spent = began.get_or_insert_with(Instant::now).elapsed();
        if !patient(spent) {
            return false;
        }
        if spent > SELFISH_SPIN {
            std::thread::yield_now();
        }
    }
}

/// Where threads sleep. Ringing costs no system call while nobody does.
#[derive(Default)]
#[repr(align(128))]
pub struct Bell {
    has_sleepers: AtomicBool,
    lock: Mutex<()>,
    rung: Condvar,
}

impl Bell {
    /// Sleeps until the next ring or the timeout, unless `ready` holds already. May return early.
    pub fn sleep_unless(&self, ready: impl Fn() -> bool, timeout: Option<Duration>) {
        let guard = crate::lock(&self.lock);
        self.has_sleepers.store(true, Ordering::Relaxed);
        // Pairs with the fence in `ring`: either the ringer sees the flag, or `ready` sees the ringer's news.
        fence(Ordering::SeqCst);
        if ready() {
            return;
        }
        match timeout {
            Some(timeout) => drop(self.rung.wait_timeout(guard, timeout)),
            None => drop(self.rung.wait(guard)),
        }
    }

    pub fn has_sleepers(&self) -> bool {
        self.has_sleepers.load(Ordering::Relaxed)
    }

    /// Wakes every sleeper. Call it after making their condition true.
    pub fn ring(&self) {
        fence(Ordering::SeqCst);
        self.nudge();
    }

    /// Like [`Self::ring`] but cheaper, and may miss a thread that is just falling asleep.
    pub fn nudge(&self) {
        if self.has_sleepers() {
            let guard = crate::lock(&self.lock);
            self.has_sleepers.store(false, Ordering::Relaxed);
            drop(guard);
            self.rung.notify_all();
        }
    }
}
