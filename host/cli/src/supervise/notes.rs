//! What a worker leaves for its supervisor to read once it has ended.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::ops::Range;
use std::path::PathBuf;

use kernmux_runner::Error;
use kernmux_runner::internal::RunLabel;
use nix::sys::memfd::{MFdFlags, memfd_create};
use serde::{Deserialize, Serialize};

/// One fact. `job` indexes [`Board::activities`](super::board::Board::activities).
#[derive(Serialize, Deserialize)]
pub enum Note {
    /// A job is being prepared, in place of the last one with this index.
    Job {
        job: usize,
        title: Option<String>,
        runs: Vec<RunLabel>,
    },
    Buffer {
        job: usize,
        name: String,
        addresses: Range<usize>,
    },
    /// What the worker is doing outside any kernel.
    Task(Option<String>),
    /// The headers that its programs include.
    Headers(Vec<PathBuf>),
    Finished(Result<serde_json::Value, Error>),
}

/// An unnamed file of [`Note`]s, which both processes have open.
pub struct Notes(File);

impl Notes {
    pub fn new() -> io::Result<Self> {
        Ok(Self(memfd_create("kernmux-notes", MFdFlags::MFD_CLOEXEC)?.into()))
    }

    pub fn add(&self, note: &Note) {
        // A note that is lost makes the supervisor's message poorer, or makes it report a worker with no result.
        let _ = serde_json::to_vec(note).map(|bytes| (&self.0).write_all(&bytes));
    }

    /// Every whole note.
    pub fn read(&self) -> Vec<Note> {
        let _ = (&self.0).rewind();
        serde_json::Deserializer::from_reader(BufReader::new(&self.0)).into_iter().map_while(Result::ok).collect()
    }
}
