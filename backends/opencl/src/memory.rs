//! Buffers: the driver's buffer objects, or blocks of [shared virtual memory](crate::svm).

use std::ptr::null_mut;

use kernmux_sdk::Result;
use opencl_sys::CL_MEM_READ_WRITE;

use crate::context::Context;
use crate::driver::{Owned, create};
use crate::svm::SharedBlock;
use crate::transfer::Place;

pub enum Buffer {
    Device(Owned),
    Shared(SharedBlock),
}

impl Buffer {
    pub fn on_device(context: &Context, size: usize) -> Result<Buffer> {
        // SAFETY: the context is alive, and no host memory is passed.
        unsafe { create!(clCreateBuffer(context.raw(), CL_MEM_READ_WRITE, size, null_mut()), clReleaseMemObject) }
            .map(Buffer::Device)
    }

    /// Where its byte at `offset` is.
    pub fn place(&self, offset: u64) -> Place {
        match self {
            Buffer::Device(memory) => Place::Buffer(memory.raw(), offset as usize),
            Buffer::Shared(block) => Place::Address(block.address.as_ptr().wrapping_add(offset as usize)),
        }
    }
}
