//! Host, device and shared allocations, and the commands that copy and fill them.

use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;

use kernmux_sdk::vendor::doubling_copies;
use kernmux_sdk::{MemoryKind, Result};

use crate::context::Context;
use crate::discovery::ALIGNMENT;
use crate::driver::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    Host,
    Device,
    Shared,
}

pub struct Buffer {
    address: *mut u8,
    placement: Placement,
    context: Arc<Context>,
}

// SAFETY: it is only an address, which is valid on every thread.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// A buffer of zeros. An integrated GPU reaches the host's memory as fast as any, which saves the copies.
    pub fn new(context: &Arc<Context>, size: usize, kind: MemoryKind) -> Result<Buffer> {
        let placement = match kind {
            MemoryKind::SHARED => Placement::Shared,
            _ if context.adapter.is_integrated => Placement::Host,
            _ => Placement::Device,
        };
        let (raw, device, mut address) = (context.raw(), context.adapter.device, null_mut());
        let (on_host, on_device) = (HostAllocDesc::default(), DeviceAllocDesc::default());
        // SAFETY: the context is alive, and the descriptions are tagged.
        unsafe {
            match placement {
                Placement::Host => call!(zeMemAllocHost(raw, &on_host, size, ALIGNMENT, &mut address)),
                Placement::Device => call!(zeMemAllocDevice(raw, &on_device, size, ALIGNMENT, device, &mut address)),
                Placement::Shared => {
                    call!(zeMemAllocShared(raw, &on_device, &on_host, size, ALIGNMENT, device, &mut address))
                }
            }
        }?;
        let buffer = Buffer { address, placement, context: context.clone() };
        // SAFETY: the range is the whole of the new buffer.
        unsafe {
            match buffer.mapping() {
                Some(bytes) => bytes.write_bytes(0, size),
                None => Transfer::Fill { to: address, size, pattern: &[0] }.run(context)?,
            }
        }
        Ok(buffer)
    }

    pub fn at(&self, offset: u64) -> *mut u8 {
        self.address.wrapping_add(offset as usize)
    }

    pub fn mapping(&self) -> Option<NonNull<u8>> {
        NonNull::new(self.address).filter(|_| self.placement != Placement::Device)
    }

    /// Whether it may hold pointers to other buffers.
    pub fn is_shared(&self) -> bool {
        self.placement == Placement::Shared
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and the host drops nothing that is in flight.
        if let Err(error) = unsafe { call!(zeMemFree(self.context.raw(), self.address)) } {
            log::warn!("Level Zero: {error}");
        }
    }
}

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
        context.run_once(|list| unsafe { self.append(list.raw(), Raw::default()) })
    }
}
