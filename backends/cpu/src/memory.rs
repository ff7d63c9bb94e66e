//! Buffers: zeroed pages between guards, placed so that overruns fault and streams do not collide in the cache.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kernmux_sdk::{BufferRange, Error, Result};

use crate::device::CpuDevice;
use crate::pages::Pages;

/// Two cache lines, and OpenCL's largest type.
pub const ALIGNMENT: usize = 128;

/// Guards cost only address space, so they are wide enough to catch an index that is a row or a plane too far.
const GUARD_BYTES: usize = 8 << 20;
/// Each guarded buffer takes two of the 65,530 mappings that Linux allows a process by default.
const MOST_GUARDED_BUFFERS: usize = 8192;
/// A smaller buffer ends against its guard. From here on, the place in the cache matters more.
const STAGGERED_FROM: usize = 256 << 10;
/// An odd number of pages and of line pairs, so that equal indices of two buffers share no set of L1 or L2.
const STAGGER_STEP: usize = 4096 + 5 * ALIGNMENT;
const STAGGER_POSITIONS: usize = 13;

static GUARDED_BUFFERS: AtomicUsize = AtomicUsize::new(0);
static STAGGERED_BUFFERS: AtomicUsize = AtomicUsize::new(0);

/// Bytes in the host's memory.
pub struct Buffer {
    start: NonNull<u8>,
    /// `None` for the application's own memory.
    _pages: Option<Pages>,
    guarded: bool,
}

// SAFETY: a buffer hands out only raw pointers, and the host orders the accesses through them.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn allocate(size: u64) -> Result<Self> {
        let refusal =
            |cause: &dyn std::fmt::Display| Error::out_of_memory(format!("no room for {size} bytes: {cause}"));
        let len = isize::try_from(size).map_err(|cause| refusal(&cause))? as usize;
        let stagger =
            (len >= STAGGERED_FROM).then(|| STAGGERED_BUFFERS.fetch_add(1, Relaxed) % STAGGER_POSITIONS * STAGGER_STEP);
        let needed = len + stagger.unwrap_or(0);
        // A limit on address space may leave room for the buffer but not for its guards.
        let with_guards =
            (GUARDED_BUFFERS.load(Relaxed) < MOST_GUARDED_BUFFERS).then(|| Pages::new(needed, GUARD_BYTES).ok());
        let (pages, guarded) = match with_guards.flatten() {
            Some(pages) => (pages, true),
            None => (Pages::new(needed, 0).map_err(|cause| refusal(&cause))?, false),
        };
        GUARDED_BUFFERS.fetch_add(guarded.into(), Relaxed);
        pages.advise_huge_pages(true);
        let offset = stagger.unwrap_or_else(|| pages.len() - len.next_multiple_of(ALIGNMENT));
        let start = NonNull::new(pages.start().wrapping_add(offset)).ok_or_else(|| refusal(&"a null address"))?;
        Ok(Self { start, _pages: Some(pages), guarded })
    }

    pub fn adopt(start: NonNull<u8>) -> Self {
        Self { start, _pages: None, guarded: false }
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        GUARDED_BUFFERS.fetch_sub(self.guarded.into(), Relaxed);
    }
}

/// An address that a recorded command uses from any thread. The command keeps what it points at alive.
#[derive(Clone, Copy)]
pub struct Address(NonNull<u8>);

// SAFETY: it is only an address.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

impl Address {
    pub fn of(range: &BufferRange<CpuDevice>) -> Self {
        // SAFETY: the host has checked that the range lies inside its buffer.
        Self(unsafe { range.buffer.start.add(range.offset as usize) })
    }

    pub fn pointer(self) -> *mut u8 {
        self.0.as_ptr()
    }
}

impl From<kernmux_sdk::HostMemory> for Address {
    fn from(host: kernmux_sdk::HostMemory) -> Self {
        Self(host.0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// Has the kernel try the address, which reports a fault in place of raising one.
    fn is_readable(address: *const u8) -> bool {
        use std::os::fd::AsRawFd;
        let (_reader, writer) = std::io::pipe().unwrap();
        // SAFETY: `write` checks the address.
        let written = unsafe { libc::write(writer.as_raw_fd(), address.cast(), 1) };
        written == 1
    }

    #[test]
    fn buffers_are_aligned_zeroed_and_guarded() {
        for size in [1, 128, 4096, 5000, STAGGERED_FROM, 5 << 20] {
            let buffer = Buffer::allocate(size as u64).unwrap();
            let start = buffer.start().as_ptr();
            assert!(start.addr().is_multiple_of(ALIGNMENT));
            // SAFETY: the buffer has `size` bytes.
            assert!(unsafe { std::slice::from_raw_parts(start, size) }.iter().all(|&byte| byte == 0));
            let slack = if size < STAGGERED_FROM { ALIGNMENT } else { crate::pages::page_size() };
            assert!(!is_readable(start.wrapping_add(size + slack - 1)), "past {size} bytes");
            assert!(!is_readable(start.wrapping_sub(1 << 20)), "before {size} bytes");
        }
    }

    #[test]
    fn stagger_positions_differ_within_a_page() {
        let offsets: HashSet<_> = (0..STAGGER_POSITIONS).map(|position| position * STAGGER_STEP % 4096).collect();
        assert_eq!(offsets.len(), STAGGER_POSITIONS);
    }

    #[test]
    fn an_impossible_size_is_out_of_memory() {
        for size in [1 << 62, u64::MAX] {
            let error = Buffer::allocate(size).err().unwrap();
            assert_eq!(error.status, kernmux_sdk::Status::OUT_OF_MEMORY);
            assert!(error.message.contains(&size.to_string()));
        }
    }
}
