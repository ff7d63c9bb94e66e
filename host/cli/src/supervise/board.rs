//! What a worker leaves for its supervisor: a page of shared memory for what changes often, and a file of notes.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use kernmux_runner::{Activity, RunLabel};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use serde::{Deserialize, Serialize};

/// The most jobs that one worker holds at a time: the two sides of a comparison.
pub const JOBS: usize = 2;

/// The shared page. All zeros is its starting state.
#[repr(C)]
pub struct Board {
    pub activities: [Activity; JOBS],
    /// A futex. A worker that waits for its turn sets it to 1, and the supervisor clears it to let that go on.
    waiting: AtomicU32,
    pub has_fault_address: AtomicBool,
    pub fault_address: AtomicUsize,
    clock_started_ns: AtomicU64,
}

impl Board {
    pub fn is_waiting(&self) -> bool {
        self.waiting.load(Ordering::Acquire) != 0
    }

    /// Calls `announce`, and sleeps until [`release`](Self::release), so as not to disturb the jobs being timed.
    pub fn wait(&self, announce: impl FnOnce()) {
        self.waiting.store(1, Ordering::Release);
        announce();
        while self.is_waiting() {
            self.futex(libc::FUTEX_WAIT);
        }
    }

    pub fn release(&self) {
        self.restart_clock();
        self.waiting.store(0, Ordering::Release);
        self.futex(libc::FUTEX_WAKE);
    }

    /// Sleeps while `waiting` is 1, or wakes 1 sleeper.
    fn futex(&self, operation: libc::c_int) {
        // SAFETY: the word lives as long as `self`, and a null timeout means none.
        unsafe {
            libc::syscall(libc::SYS_futex, self.waiting.as_ptr(), operation, 1, std::ptr::null::<libc::timespec>())
        };
    }

    pub fn restart_clock(&self) {
        self.clock_started_ns.store(monotonic_ns(), Ordering::Relaxed);
    }

    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(monotonic_ns().saturating_sub(self.clock_started_ns.load(Ordering::Relaxed)))
    }
}

fn monotonic_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Owns the mapping of a [`Board`].
pub struct SharedBoard(NonNull<Board>);

impl SharedBoard {
    pub fn new() -> io::Result<Self> {
        let size = NonZeroUsize::new(size_of::<Board>()).expect("a board is not empty");
        // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
        let page =
            unsafe { mmap_anonymous(None, size, ProtFlags::PROT_READ | ProtFlags::PROT_WRITE, MapFlags::MAP_SHARED) };
        Ok(Self(page?.cast()))
    }
}

impl std::ops::Deref for SharedBoard {
    type Target = Board;

    fn deref(&self) -> &Board {
        // SAFETY: the page is mapped until we are dropped, and a board is atomics for which any bits that we store,
        // zeros included, are valid.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for SharedBoard {
    fn drop(&mut self) {
        // SAFETY: we own the mapping, and no borrow of it outlives us.
        let _ = unsafe { munmap(self.0.cast(), size_of::<Board>()) };
    }
}

/// A fact that the supervisor reads once the worker has ended. `job` indexes [`Board::activities`].
#[derive(Serialize, Deserialize)]
pub enum Note {
    /// A job is about to be prepared, in place of the last one with this index.
    Job {
        job: usize,
        title: String,
    },
    Runs {
        job: usize,
        runs: Vec<RunLabel>,
    },
    Buffer {
        job: usize,
        name: String,
        addresses: Range<usize>,
    },
    Returned(serde_json::Value),
    Failed {
        bad_input: bool,
        message: String,
    },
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
