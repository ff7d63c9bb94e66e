//! A page of memory that a worker shares with its supervisor, for what changes often.

use std::io;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use kernmux_runner::internal::{Activity, monotonic_ns};
use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, munmap};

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
