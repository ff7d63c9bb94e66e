//! Shared virtual memory (SVM): blocks that the host and the device reach at one address.

use std::ptr::{NonNull, null, null_mut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kernmux_sdk::{Error, Result};
use opencl_sys::*;

use crate::context::Context;
use crate::discovery::Svm;
use crate::driver::{Owned, api, call, function};

/// A device's SVM. Any block may point at any other, so a launch that takes one is given them all.
///
/// Coarse-grained blocks are mapped except while a list uses them. Such lists all go through `queue`, in order.
pub struct SharedHeap {
    context: Arc<Context>,
    pub queue: Arc<Owned>,
    /// Addresses and sizes.
    blocks: Mutex<Vec<(usize, usize)>>,
}

/// One allocation of a heap.
pub struct SharedBlock {
    heap: Arc<SharedHeap>,
    pub address: NonNull<u8>,
}

// SAFETY: it is only an address, which is valid on every thread.
unsafe impl Send for SharedBlock {}
// SAFETY: as above.
unsafe impl Sync for SharedBlock {}

impl SharedHeap {
    pub fn new(context: Arc<Context>) -> Result<SharedHeap> {
        Ok(SharedHeap { queue: Arc::new(context.queue(true)?), context, blocks: Mutex::default() })
    }

    pub fn is_coarse(&self) -> bool {
        self.context.adapter.svm == Svm::Coarse
    }

    fn blocks(&self) -> MutexGuard<'_, Vec<(usize, usize)>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A block of zeros, which the host can reach.
    pub fn allocate(self: &Arc<Self>, size: usize) -> Result<SharedBlock> {
        let flags = CL_MEM_READ_WRITE | if self.is_coarse() { 0 } else { CL_MEM_SVM_FINE_GRAIN_BUFFER };
        // SAFETY: the context is alive, and its device has this kind of SVM.
        let address = NonNull::new(unsafe { function!(clSVMAlloc?)(self.context.raw(), flags, size, 0) });
        let address = address.ok_or_else(|| Error::out_of_memory(format!("no room for {size} bytes of SVM")))?;
        let block = SharedBlock { heap: self.clone(), address };
        let mut blocks = self.blocks();
        if self.is_coarse() {
            self.map((address.as_ptr() as usize, size))?;
            self.settle()?;
        }
        // SAFETY: the block has `size` bytes, and is mapped or needs no mapping.
        unsafe { address.write_bytes(0, size) };
        blocks.push((address.as_ptr() as usize, size));
        Ok(block)
    }

    fn map(&self, (address, size): (usize, usize)) -> Result<()> {
        let (queue, access) = (self.queue.raw(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: it is a whole, live block.
        unsafe { call!(clEnqueueSVMMap?(queue, CL_FALSE, access, address as _, size, 0, null(), null_mut())) }
    }

    /// Waits until every block is the host's to touch.
    pub fn settle(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFinish(self.queue.raw())) }
    }

    /// Runs `enqueue`, which gets the address of every block, with the blocks on the device's side.
    pub fn lend(&self, enqueue: impl FnOnce(&[usize]) -> Result<()>) -> Result<()> {
        let blocks = self.blocks();
        let addresses: Vec<usize> = blocks.iter().map(|&(address, _)| address).collect();
        if !self.is_coarse() {
            return enqueue(&addresses);
        }
        for &address in &addresses {
            // SAFETY: the block is alive, and an earlier command of this queue maps it.
            unsafe { call!(clEnqueueSVMUnmap?(self.queue.raw(), address as _, 0, null(), null_mut())) }?;
        }
        let outcome = enqueue(&addresses);
        blocks.iter().try_for_each(|&block| self.map(block)).and(outcome)
    }
}

impl Drop for SharedBlock {
    fn drop(&mut self) {
        let (heap, address) = (&self.heap, self.address.as_ptr());
        heap.blocks().retain(|&(other, _)| other != address as usize);
        // Freeing does not wait for another list's commands that map this block.
        if let (Ok(()), Ok(Some(free))) = (heap.settle(), api().map(|api| api.clSVMFree)) {
            // SAFETY: the block is ours, and no command uses it any more.
            unsafe { free(heap.context.raw(), address) };
        }
    }
}
