//! A worker's side of supervision.

use kernmux_runner::internal::{Activity, RunLabel};
use kernmux_runtime::internal::included_files;
use nix::sys::signal::{Signal, kill};
use nix::unistd::getppid;

use super::board::Board;
use super::notes::{Note, Notes};

/// Tells the supervisor what it needs to explain a fault or a hang. It speaks of one job at a time.
#[derive(Clone, Copy)]
pub struct Link {
    board: &'static Board,
    notes: &'static Notes,
    job: usize,
    /// What messages call the job, in a worker that prepares more than one.
    title: Option<&'static str>,
}

impl Link {
    pub(super) fn new(board: &'static Board, notes: &'static Notes) -> Self {
        Self { board, notes, job: 0, title: None }
    }

    /// The link for side 0 or 1 of a comparison, which messages call `title`.
    pub fn for_side(self, side: usize, title: &'static str) -> Self {
        Self { job: side, title: Some(title), ..self }
    }

    /// Forgets this side's earlier job. Each of a side's jobs gets the whole time limit.
    pub fn begin_job(self, runs: &[RunLabel]) {
        self.notes.add(&Note::Job { job: self.job, title: self.title.map(Into::into), runs: runs.into() });
        if self.title.is_some() {
            self.restart_clock();
        }
    }

    /// Does `work`. If the worker ends in it, and in no kernel, the message says "while `task`".
    pub fn during<T>(self, task: impl Into<String>, work: impl FnOnce() -> T) -> T {
        self.notes.add(&Note::Task(Some(task.into())));
        let result = work();
        self.notes.add(&Note::Task(None));
        result
    }

    pub fn name_buffer(self, name: &str, address: usize, size: usize) {
        self.notes.add(&Note::Buffer { job: self.job, name: name.into(), addresses: address..address + size });
    }

    /// Tells of the headers read so far, which the supervisor then knows however the worker ends.
    pub fn name_headers(self) {
        self.notes.add(&Note::Headers(included_files()));
    }

    pub fn activity(self) -> &'static Activity {
        &self.board.activities[self.job]
    }

    /// Gives the next stage of the work the whole time limit.
    pub fn restart_clock(self) {
        self.board.restart_clock();
    }

    /// Blocks until the supervisor releases this worker. The wait does not count against the time limit.
    pub fn wait_for_turn(self) {
        self.board.wait(|| {
            let _ = kill(getppid(), Signal::SIGCHLD);
        });
    }
}
