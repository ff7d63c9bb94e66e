//! Copies and fills, on any mix of buffers, SVM and host memory.

use std::ptr::null;

use kernmux_sdk::Result;
use kernmux_sdk::vendor::doubling_copies;
use opencl_sys::CL_FALSE;

use crate::driver::{Raw, call};

/// Where bytes start.
#[derive(Clone, Copy)]
pub enum Place {
    /// In a buffer object, at an offset.
    Buffer(Raw, usize),
    /// In SVM or in the host's memory.
    Address(*mut u8),
}

impl Place {
    fn advanced(self, bytes: usize) -> Place {
        match self {
            Place::Buffer(buffer, offset) => Place::Buffer(buffer, offset + bytes),
            Place::Address(address) => Place::Address(address.wrapping_add(bytes)),
        }
    }
}

/// One OpenCL command. It borrows its memory, without saying so.
pub enum Transfer {
    Copy { from: Place, to: Place, size: usize },
    Fill { buffer: Raw, offset: usize, size: usize, pattern: *const [u8] },
}

impl Transfer {
    /// The commands that repeat `pattern`. OpenCL's own fill takes only aligned patterns whose size is a power of two.
    pub fn fill(to: Place, size: usize, pattern: &[u8]) -> Vec<Transfer> {
        if let Place::Buffer(buffer, offset) = to
            && pattern.len().is_power_of_two()
            && offset % pattern.len() == 0
        {
            return vec![Transfer::Fill { buffer, offset, size, pattern }];
        }
        let seed = Transfer::Copy { from: Place::Address(pattern.as_ptr().cast_mut()), to, size: pattern.len() };
        let copies = doubling_copies(pattern.len() as u64, size as u64).map(|(offset, size)| Transfer::Copy {
            from: to,
            to: to.advanced(offset as usize),
            size: size as usize,
        });
        std::iter::once(seed).chain(copies).collect()
    }

    /// The commands that write zeros. Drivers fill faster with a wide pattern, whose size must divide the range's.
    pub fn clear(to: Place, size: usize) -> Vec<Transfer> {
        static ZEROS: [u8; 16] = [0; 16];
        Transfer::fill(to, size, &ZEROS[..ZEROS.len().min(1 << size.trailing_zeros())])
    }

    /// # Safety
    /// - `queue` is alive, and `event` is null or writable.
    /// - The ranges lie inside memory that lasts until the command has finished.
    pub unsafe fn enqueue(&self, queue: Raw, event: *mut Raw) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe {
            match *self {
                Transfer::Fill { buffer, offset, size, pattern } => {
                    call!(clEnqueueFillBuffer(
                        queue,
                        buffer,
                        pattern.cast(),
                        pattern.len(),
                        offset,
                        size,
                        0,
                        null(),
                        event
                    ))
                }
                Transfer::Copy { from, to, size } => match (from, to) {
                    (Place::Buffer(from, from_offset), Place::Buffer(to, to_offset)) => {
                        call!(clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, 0, null(), event))
                    }
                    (Place::Buffer(from, offset), Place::Address(to)) => {
                        call!(clEnqueueReadBuffer(queue, from, CL_FALSE, offset, size, to, 0, null(), event))
                    }
                    (Place::Address(from), Place::Buffer(to, offset)) => {
                        call!(clEnqueueWriteBuffer(queue, to, CL_FALSE, offset, size, from, 0, null(), event))
                    }
                    (Place::Address(from), Place::Address(to)) => {
                        call!(clEnqueueSVMMemcpy?(queue, CL_FALSE, to, from, size, 0, null(), event))
                    }
                },
            }
        }
    }
}
