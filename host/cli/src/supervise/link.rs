//! A worker's side of supervision.

use kernmux_runner::{Activity, RunLabel};
use nix::sys::signal::{Signal, kill};
use nix::unistd::getppid;

use super::board::{Board, Note, Notes};

/// Tells the supervisor what it needs to explain a fault or a hang. It speaks of one job at a time.
#[derive(Clone, Copy)]
pub struct Link {
    board: &'static Board,
    notes: &'static Notes,
    job: usize,
}

impl Link {
    pub(super) fn new(board: &'static Board, notes: &'static Notes) -> Self {
        Self { board, notes, job: 0 }
    }

    /// The link for side 0 or 1 of a comparison, which messages call `title`. Forgets that side's earlier job.
    pub fn for_side(self, side: usize, title: &str) -> Self {
        self.notes.add(&Note::Job { job: side, title: title.into() });
        Self { job: side, ..self }
    }

    pub fn name_runs(self, runs: &[RunLabel]) {
        self.notes.add(&Note::Runs { job: self.job, runs: runs.into() });
    }

    pub fn name_buffer(self, name: &str, address: usize, size: usize) {
        self.notes.add(&Note::Buffer { job: self.job, name: name.into(), addresses: address..address + size });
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
