//! One child process, and the process group that holds whatever it starts.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use kernmux_runner::{Error, Result};
use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid, waitpid};
use nix::unistd::{ForkResult, Pid, fork, getpid, setpgid};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::board::SharedBoard;
use super::cause::{Ending, Scene};
use super::link::Link;
use super::notes::{Note, Notes};
use super::signals::Signals;

pub struct Worker {
    /// The process and its group. `None` once they are reaped, when the number may belong to another.
    pid: Option<Pid>,
    board: SharedBoard,
    notes: Notes,
    seen_waiting: bool,
}

impl Worker {
    pub fn fork<T: Serialize>(signals: &Signals, work: impl FnOnce(Link) -> Result<T>) -> Result<Self> {
        let cannot = |error: io::Error| Error::execution(format!("cannot start a worker process: {error}"));
        let (board, notes) = (SharedBoard::new().map_err(cannot)?, Notes::new().map_err(cannot)?);
        board.restart_clock();
        let supervisor = getpid();
        let _ = io::stdout().flush();
        // SAFETY: a supervisor has one thread, so the child finds no lock held and may do anything.
        match unsafe { fork() }.map_err(|errno| cannot(errno.into()))? {
            ForkResult::Parent { child } => {
                // Both sides make the group, so that it exists whichever runs first.
                let _ = setpgid(child, child);
                Ok(Self { pid: Some(child), board, notes, seen_waiting: false })
            }
            ForkResult::Child => {
                setpgid(getpid(), getpid()).expect("a new child may lead a group");
                let (board, notes) = (&**Box::leak(Box::new(board)), &*Box::leak(Box::new(notes)));
                signals.enter_worker(supervisor, board);
                notes.add(&last_note(|| work(Link::new(board, notes))));
                std::process::exit(0)
            }
        }
    }

    /// The worker's result, if it has ended or `timeout` ends it now. The headers that it named then join `headers`.
    pub fn result<T>(&mut self, timeout: Option<Duration>, headers: &mut Vec<PathBuf>) -> Option<Result<T>>
    where
        T: DeserializeOwned,
    {
        // The process stays unreaped for now, which keeps its group's number ours.
        let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        let ending = match waitid(Id::Pid(self.pid?), flags) {
            Ok(WaitStatus::Exited(_, code)) => Ending::Exited(code),
            Ok(WaitStatus::Signaled(_, signal, _)) => Ending::Signalled(signal),
            // A real-time signal, which has no name.
            Err(_) => Ending::Signalled(Signal::SIGKILL),
            Ok(_) => Ending::TimedOut(timeout.filter(|&limit| self.time_left(limit) == Some(Duration::ZERO))?),
        };
        self.kill_and_reap();
        let mut notes = self.notes.read();
        for note in &mut notes {
            if let Note::Headers(named) = note {
                headers.append(named);
            }
        }
        Some(match notes.pop() {
            // The work is done, so it does not matter if a driver then failed to shut down.
            Some(Note::Finished(result)) => result.and_then(|value| serde_json::from_value(value).map_err(unreadable)),
            last => Err(Error::execution(Scene::new(&self.board, notes.into_iter().chain(last)).explain(ending))),
        })
    }

    /// `None` while the worker waits for its turn.
    pub fn time_left(&self, limit: Duration) -> Option<Duration> {
        (!self.board.is_waiting()).then(|| limit.saturating_sub(self.board.elapsed()))
    }

    /// True once, when the worker has begun to wait for its turn.
    pub fn began_waiting(&mut self) -> bool {
        self.board.is_waiting() && !std::mem::replace(&mut self.seen_waiting, true)
    }

    pub fn release(&self) {
        self.board.release();
    }

    pub fn resume(&self) {
        self.board.restart_clock();
        self.signal(Signal::SIGCONT);
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(pid) = self.pid {
            let _ = killpg(pid, signal);
        }
    }

    /// Kills the worker, and names the run that it was in.
    pub fn stop(mut self) -> Option<String> {
        self.kill_and_reap();
        Scene::new(&self.board, self.notes.read()).place()
    }

    fn kill_and_reap(&mut self) {
        self.signal(Signal::SIGKILL);
        if let Some(pid) = self.pid.take() {
            while waitpid(Pid::from_raw(-pid.as_raw()), None) != Err(Errno::ECHILD) {}
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill_and_reap();
    }
}

/// Does the work. A panic must not unwind further, into the frames that the child inherited.
fn last_note<T: Serialize>(work: impl FnOnce() -> Result<T>) -> Note {
    let result = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::execution("internal error: kernmux panicked, as shown above")));
    Note::Finished(result.and_then(|value| serde_json::to_value(value).map_err(unreadable)))
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::execution(format!("internal error: a worker's result is unreadable: {error}"))
}
