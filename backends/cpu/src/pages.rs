//! Zeroed pages straight from the operating system, optionally between inaccessible guard pages.

use std::io;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// The size of a transparent huge page with 4 KiB base pages.
const HUGE_PAGE: usize = 2 << 20;

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// An owned range of readable and writable pages. They take up memory only once touched.
pub struct Pages {
    reserved: NonNull<u8>,
    reserved_len: usize,
    /// Offsets into the reservation.
    usable: Range<usize>,
}

// SAFETY: it owns its pages, and hands out only raw pointers to them.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    /// Maps at least `len` bytes with `guard` bytes, a multiple of the page size, that fault on either side.
    pub fn new(len: usize, guard: usize) -> io::Result<Self> {
        let alignment = if len >= HUGE_PAGE { HUGE_PAGE } else { page_size() };
        let len = len.max(1).checked_next_multiple_of(page_size()).ok_or(io::ErrorKind::OutOfMemory)?;
        let reserved_len = len.checked_add(2 * guard + alignment - page_size()).ok_or(io::ErrorKind::OutOfMemory)?;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
        let address = unsafe { libc::mmap(ptr::null_mut(), reserved_len, libc::PROT_NONE, flags, -1, 0) };
        let reserved = NonNull::new(address.cast::<u8>()).filter(|_| address != libc::MAP_FAILED);
        let reserved = reserved.ok_or_else(io::Error::last_os_error)?;
        let start = (reserved.addr().get() + guard).next_multiple_of(alignment) - reserved.addr().get();
        let pages = Self { reserved, reserved_len, usable: start..start + len };
        // SAFETY: the range lies inside the reservation made above.
        if unsafe { libc::mprotect(pages.start().cast(), len, libc::PROT_READ | libc::PROT_WRITE) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(pages)
    }

    /// Asks for huge pages, which spare a streaming kernel most of its TLB misses, or for small ones, which keep a
    /// sparsely used mapping small. The system may decline.
    pub fn advise_huge_pages(&self, wanted: bool) {
        if self.len() >= HUGE_PAGE {
            let advice = if wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
            // SAFETY: the range is ours, and this advice does not change its contents.
            unsafe { libc::madvise(self.start().cast(), self.len(), advice) };
        }
    }

    /// The first usable byte, aligned to a page.
    pub fn start(&self) -> *mut u8 {
        self.reserved.as_ptr().wrapping_add(self.usable.start)
    }

    pub fn len(&self) -> usize {
        self.usable.len()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the reservation is ours, and its owner keeps no pointer into it.
        unsafe { libc::munmap(self.reserved.as_ptr().cast(), self.reserved_len) };
    }
}
