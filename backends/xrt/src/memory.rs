//! Buffers. They are host memory that the NPU reaches by DMA, so all are mapped, and a sync flushes the CPU's caches.

use std::ptr::NonNull;

use kernmux_sdk::{BufferRequest, Direction, Error, MemoryKind, Result, Status};

use crate::device::XrtDevice;
use crate::driver::{self, Bo};

/// One buffer.
pub struct Buffer {
    pub bo: Bo,
    pub size: u64,
    pub mapping: NonNull<u8>,
}

// SAFETY: `mapping` is only handed to the host, which orders its own accesses.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn new(device: &driver::Device, request: &BufferRequest<'_, XrtDevice>) -> Result<Buffer> {
        let size = request.size as usize;
        let bo = match (request.kind, request.host_memory, request.executable) {
            (MemoryKind::SHARED, ..) => return Err(Error::unsupported("an NPU has no shared virtual memory")),
            (MemoryKind::DEBUG, _, Some(executable)) => executable.context.debug_buffer(size),
            (MemoryKind::DEBUG, _, None) => return Err(Error::invalid_value("a debug buffer needs a context")),
            // SAFETY: the host promises that the memory has this size, and outlives the buffer and its commands.
            (_, Some(memory), _) => unsafe { device.wrap(memory, size) },
            _ => device.allocate(size),
        };
        let explain = |failure: driver::Failure| failure.explain(Status::FAILED, format!("allocate {size} bytes"));
        let bo = bo.map_err(explain)?;
        let mapping = NonNull::new(bo.map().map_err(explain)?);
        let mapping = mapping.ok_or_else(|| Error::failed(format!("XRT did not map a buffer of {size} bytes")))?;
        Ok(Buffer { bo, size: request.size, mapping })
    }

    pub fn sync(&self, direction: Direction, offset: u64, size: u64) -> Result<()> {
        let synced = self.bo.sync(direction == Direction::TO_DEVICE, offset as usize, size as usize);
        synced.map_err(|failure| failure.explain(Status::FAILED, format!("sync {size} bytes at offset {offset}")))
    }
}
