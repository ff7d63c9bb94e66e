//! Copies and fills.

use std::ptr::null;
use std::sync::Arc;

use kernmux_sdk::Result;
use kernmux_sdk::vendor::doubling_copies;

use crate::context::Context;
use crate::driver::{Raw, call};
use crate::raw_list::RawList;

/// One Level Zero command on addresses of any kind.
pub enum Transfer<'a> {
    Copy { from: *const u8, to: *mut u8, size: usize },
    Fill { to: *mut u8, size: usize, pattern: &'a [u8] },
}

impl Transfer<'_> {
    /// The commands that repeat `pattern`; each depends on the one before.
    pub fn fill(to: *mut u8, size: usize, pattern: &[u8], max_pattern: usize) -> Vec<Transfer<'_>> {
        let length = pattern.len();
        if length.is_power_of_two() && length <= max_pattern && to.addr().is_multiple_of(length) {
            return vec![Transfer::Fill { to, size, pattern }];
        }
        let copies = doubling_copies(length as u64, size as u64).map(|(offset, size)| Transfer::Copy {
            from: to,
            to: to.wrapping_add(offset as usize),
            size: size as usize,
        });
        std::iter::once(Transfer::Copy { from: pattern.as_ptr(), to, size: length }).chain(copies).collect()
    }

    /// # Safety
    /// - `list` is open, and `signal` is null or an event.
    /// - The ranges, and the pattern, lie in memory that lasts as long as the list.
    pub unsafe fn append(&self, list: Raw, signal: Raw) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe {
            match *self {
                Transfer::Copy { from, to, size } => {
                    call!(zeCommandListAppendMemoryCopy(list, to, from, size, signal, 0, null()))
                }
                Transfer::Fill { to, size, pattern } => {
                    call!(zeCommandListAppendMemoryFill(
                        list,
                        to,
                        pattern.as_ptr(),
                        pattern.len(),
                        size,
                        signal,
                        0,
                        null()
                    ))
                }
            }
        }
    }

    /// Runs it, and waits.
    ///
    /// # Safety
    /// The ranges must lie in live memory.
    pub unsafe fn run(&self, context: &Arc<Context>) -> Result<()> {
        // SAFETY: the caller's duty; the list is gone when this returns.
        RawList::run_once(context, |list| unsafe { self.append(list.raw(), Raw::default()) })
    }
}
