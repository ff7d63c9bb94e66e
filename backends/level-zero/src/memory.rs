//! Buffers: host, device and shared allocations.

use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use kernmux_sdk::{BufferRange, MemoryKind, Result};

use crate::context::Context;
use crate::device::LevelZeroDevice;
use crate::driver::*;
use crate::transfer::Transfer;

/// Of every allocation.
pub const ALIGNMENT: usize = 128;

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

pub fn address_of(range: &BufferRange<LevelZeroDevice>) -> *mut u8 {
    range.buffer.at(range.offset)
}
