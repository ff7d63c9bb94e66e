//! Buffers: the GPU's own memory, or pinned host memory that both sides reach at one address.

use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};

use kernmux_sdk::{BufferRange, Error, Result, Status};

use crate::context::Context;
use crate::device::CudaDevice;
use crate::driver::{self, call};

/// Memory that kernels can reach.
pub struct Buffer {
    context: Arc<Context>,
    address: u64,
    pinned: bool,
}

impl Buffer {
    /// Its contents are undefined.
    pub fn on_device(context: &Arc<Context>, size: u64) -> Result<Self> {
        let cu = context.enter()?;
        let mut address = 0;
        // SAFETY: writes one address.
        let allocated = unsafe { call!(cu, cuMemAlloc_v2(&raw mut address, size as usize)) };
        allocated.map_err(|error| {
            let (mut free, mut total) = (0, 0);
            // SAFETY: writes two numbers.
            match unsafe { call!(cu, cuMemGetInfo_v2(&raw mut free, &raw mut total)) } {
                Ok(()) if error.status == Status::OUT_OF_MEMORY || size > total as u64 => {
                    Error::out_of_memory(format!(
                        "the GPU is out of memory: {size} bytes were asked for, and {free} of its {total} are free"
                    ))
                }
                _ => error,
            }
        })?;
        Ok(Self { context: Arc::clone(context), address, pinned: false })
    }

    /// Holds zeros.
    pub fn pinned(context: &Arc<Context>, size: u64) -> Result<Self> {
        let cu = context.enter()?;
        let mut start = std::ptr::null_mut();
        // SAFETY: writes one address, at which there are then `size` bytes.
        unsafe {
            call!(cu, cuMemHostAlloc(&raw mut start, size as usize, driver::HOST_ALLOC_DEVICE_MAP))
                .map_err(|error| error.about(format!("cannot pin {size} bytes of host memory")))?;
            start.write_bytes(0, size as usize);
        }
        Ok(Self { context: Arc::clone(context), address: start.expose_provenance() as u64, pinned: true })
    }

    /// In the address space that the host and the GPU share.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The address as a pointer, which the host can follow only if the buffer is pinned.
    pub fn pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }

    pub fn mapping(&self) -> Option<NonNull<u8>> {
        NonNull::new(self.pointer()).filter(|_| self.pinned)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: each kind of memory is freed by the call for it, and the host has seen that nothing uses it.
        self.context.release(|cu| unsafe {
            if self.pinned { (cu.cuMemFreeHost)(self.pointer()) } else { (cu.cuMemFree_v2)(self.address) }
        });
    }
}

pub fn address_of(range: &BufferRange<CudaDevice>) -> u64 {
    range.buffer.address + range.offset
}

/// Pinned words for the GPU to write to, kept for reuse because freeing pinned memory waits for the whole GPU.
#[derive(Default)]
pub struct PinnedWords(Mutex<Vec<Buffer>>);

impl PinnedWords {
    /// A word that holds 0.
    pub fn take(&self, context: &Arc<Context>) -> Result<Buffer> {
        let spare = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        spare.map_or_else(|| Buffer::pinned(context, size_of::<u32>() as u64), Ok)
    }

    /// Takes back a word from [`Self::take`] that the GPU has finished with.
    pub fn put_back(&self, word: Buffer) {
        // SAFETY: it is pinned, and large enough.
        unsafe { word.pointer().cast::<u32>().write(0) };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(word);
    }
}
