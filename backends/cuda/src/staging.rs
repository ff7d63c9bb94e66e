//! Moves data between ordinary host memory and the GPU through two pinned chunks, so that the host's copy of one
//! overlaps the DMA of the other.

use std::sync::Arc;

use kernmux_sdk::Result;

use crate::context::Context;
use crate::driver::{self, Driver, call};
use crate::memory::Buffer;
use crate::stream::{Event, Stream};

const CHUNK_BYTES: usize = 2 << 20;

struct Chunk {
    memory: Buffer,
    /// Follows the last DMA from or to `memory`.
    free: Event,
}

pub struct Staging {
    stream: Stream,
    chunks: [Chunk; 2],
}

impl Staging {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let chunk = || -> Result<Chunk> {
            let memory = Buffer::pinned(context, CHUNK_BYTES as u64)?;
            Ok(Chunk { memory, free: Event::new(context, driver::EVENT_DISABLE_TIMING)? })
        };
        Ok(Self { stream: Stream::new(context)?, chunks: [chunk()?, chunk()?] })
    }

    /// # Safety
    /// `size` bytes at `address` are part of a buffer.
    pub unsafe fn clear(&mut self, cu: &Driver, address: u64, size: u64) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe { call!(cu, cuMemsetD8Async(address, 0, size as usize, self.stream.handle())) }?;
        self.stream.finish(cu)
    }

    /// # Safety
    /// As many bytes as `from` has, at `address`, are part of a buffer.
    pub unsafe fn upload(&mut self, cu: &Driver, address: u64, from: &[u8]) -> Result<()> {
        for (index, part) in from.chunks(CHUNK_BYTES).enumerate() {
            let chunk = &self.chunks[index % 2];
            chunk.free.wait(cu)?;
            // SAFETY: the part fits in the chunk, which no DMA is using, and lies within the caller's range.
            unsafe {
                chunk.memory.pointer().copy_from_nonoverlapping(part.as_ptr(), part.len());
                let destination = address + (index * CHUNK_BYTES) as u64;
                call!(cu, cuMemcpyAsync(destination, chunk.memory.address(), part.len(), self.stream.handle()))?;
            }
            chunk.free.record(cu, &self.stream)?;
        }
        self.stream.finish(cu)
    }

    /// # Safety
    /// As many bytes as `into` has, at `address`, are part of a buffer.
    pub unsafe fn download(&mut self, cu: &Driver, address: u64, into: &mut [u8]) -> Result<()> {
        let size = into.len();
        let request = |index: usize| {
            let (chunk, offset) = (&self.chunks[index % 2], index * CHUNK_BYTES);
            if offset >= size {
                return Ok(());
            }
            let (source, bytes) = (address + offset as u64, CHUNK_BYTES.min(size - offset));
            // SAFETY: the part lies within the caller's range, and fits in the chunk, which has been emptied.
            unsafe { call!(cu, cuMemcpyAsync(chunk.memory.address(), source, bytes, self.stream.handle())) }?;
            chunk.free.record(cu, &self.stream)
        };
        request(0)?;
        for (index, part) in into.chunks_mut(CHUNK_BYTES).enumerate() {
            request(index + 1)?;
            let chunk = &self.chunks[index % 2];
            chunk.free.wait(cu)?;
            // SAFETY: the chunk now holds this part.
            unsafe { part.as_mut_ptr().copy_from_nonoverlapping(chunk.memory.pointer(), part.len()) };
        }
        Ok(())
    }
}
