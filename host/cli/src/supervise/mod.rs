//! Does work in child processes, so that a fault or a hang ends in a message.
//!
//! A worker is forked and not started afresh, which costs a fraction of a millisecond. That is sound because the
//! supervising process never starts a thread or opens a plugin.

mod board;
mod cause;
mod link;
mod notes;
mod signals;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

use kernmux_runner::Result;
use nix::sys::signal::Signal;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use link::Link;
use signals::Signals;
use worker::Worker;

/// Runs `work` in a child process, and returns what it returned or why it did not.
pub fn supervised<T>(timeout: Option<Duration>, work: impl FnOnce(Link) -> Result<T>) -> Result<T>
where
    T: Serialize + DeserializeOwned,
{
    let mut supervisor = Supervisor::new(timeout);
    supervisor.spawn(0, work)?;
    loop {
        match supervisor.next().expect("the worker has not ended yet") {
            News::Waiting(id) => supervisor.release(id),
            News::Ended(_, result) => return result,
        }
    }
}

/// What a worker did. The number is the one given to [`Supervisor::spawn`].
pub enum News<T> {
    /// It called [`Link::wait_for_turn`], and waits for [`Supervisor::release`].
    Waiting(usize),
    /// It has ended, and so has every process that it started.
    Ended(usize, Result<T>),
}

/// Watches any number of workers. Dropping it kills those that are left.
pub struct Supervisor {
    workers: Vec<(usize, Worker)>,
    timeout: Option<Duration>,
    signals: Signals,
    headers: Vec<PathBuf>,
}

impl Supervisor {
    /// `timeout` limits each worker, counting from its start or its last [`Link::restart_clock`].
    pub fn new(timeout: Option<Duration>) -> Self {
        // Lets us reap a worker's orphans. Where it fails they are still killed.
        let _ = nix::sys::prctl::set_child_subreaper(true);
        Self { workers: Vec::new(), timeout, signals: Signals::block(), headers: Vec::new() }
    }

    /// Starts `work` in a new worker.
    pub fn spawn<T: Serialize>(&mut self, id: usize, work: impl FnOnce(Link) -> Result<T>) -> Result<()> {
        self.workers.push((id, Worker::fork(&self.signals, work)?));
        Ok(())
    }

    /// Lets a waiting worker go on.
    pub fn release(&mut self, id: usize) {
        self.workers.iter().filter(|(known, _)| *known == id).for_each(|(_, worker)| worker.release());
    }

    /// Whether no worker is left.
    pub fn is_idle(&self) -> bool {
        self.workers.is_empty()
    }

    /// What the workers that have ended told through [`Link::name_headers`].
    pub fn into_headers(self) -> Vec<PathBuf> {
        self.headers
    }

    /// Waits for the next news. `None` once no worker is left.
    pub fn next<T: DeserializeOwned>(&mut self) -> Option<News<T>> {
        while !self.is_idle() {
            if let Some(news) = self.poll() {
                return Some(news);
            }
            let patience = self.workers.iter().filter_map(|(_, worker)| worker.time_left(self.timeout?)).min();
            match self.signals.wait(patience) {
                None | Some(Signal::SIGCHLD) => {}
                Some(Signal::SIGTSTP) => self.suspend(),
                Some(signal) => self.interrupt(signal),
            }
        }
        None
    }

    fn poll<T: DeserializeOwned>(&mut self) -> Option<News<T>> {
        for (position, (id, worker)) in self.workers.iter_mut().enumerate() {
            let id = *id;
            if let Some(result) = worker.result(self.timeout, &mut self.headers) {
                self.workers.remove(position);
                return Some(News::Ended(id, result));
            }
            if worker.began_waiting() {
                return Some(News::Waiting(id));
            }
        }
        None
    }

    /// Ctrl-Z: the workers are in process groups of their own, which the terminal does not stop.
    fn suspend(&self) {
        self.workers.iter().for_each(|(_, worker)| worker.signal(Signal::SIGSTOP));
        signals::take_default_action(Signal::SIGTSTP);
        self.workers.iter().for_each(|(_, worker)| worker.resume());
    }

    fn interrupt(&mut self, signal: Signal) -> ! {
        let places: Vec<String> = self.workers.drain(..).filter_map(|(_, worker)| worker.stop()).collect();
        let place = if places.is_empty() { String::new() } else { format!(" in {}", places.join(" and ")) };
        crate::console::error(&format_args!("interrupted by {signal}{place}"));
        // Dying of the signal, unlike an exit code, also stops the shell script that called us.
        signals::take_default_action(signal);
        std::process::exit(128 + signal as i32)
    }
}
