//! Makes buffers, and owns the memory behind them.

use std::ptr::NonNull;
use std::sync::Arc;

use kernmux_abi::{BufferDesc, MemoryKind};

use super::{Buffer, zeroed};
use crate::call::{REQUIRED, Raw};
use crate::error::ensure;
use crate::{Device, Executable, Result};

type Owner = Box<dyn Send + Sync>;

/// The memory behind a buffer and its sub-buffers.
pub(super) struct Allocation {
    /// `None` for a host buffer, which the backend knows nothing of.
    pub(super) raw: Option<Raw>,
    pub(super) mapping: Option<NonNull<u8>>,
    pub(super) kind: MemoryKind,
    /// The memory is not the backend's, so another allocation may lie over it.
    pub(super) borrowed: bool,
    /// What must outlive the backend's buffer.
    _owner: Option<Owner>,
    pub(super) device: Device,
}

// SAFETY: the mapping is only an address; `Hazards` decides who may follow it.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(raw) = self.raw {
            // SAFETY: every list that uses the buffer holds this allocation, so none is left.
            unsafe { self.device.table().destroy_buffer.expect(REQUIRED)(self.device.raw(), raw.0) }
        }
    }
}

impl Device {
    /// Makes a buffer of `size` zero bytes, wherever kernels reach it fastest.
    pub fn create_buffer(&self, size: u64) -> Result<Buffer> {
        self.allocate(request(size, MemoryKind::DEVICE), None)
    }

    /// Makes a zeroed buffer that has one [address](Buffer::address) on the host and the device, and so can hold
    /// pointers.
    pub fn create_shared_buffer(&self, size: u64) -> Result<Buffer> {
        ensure!(self.info().capabilities.shared_memory, Unsupported, "{self} has no shared memory");
        let buffer = self.allocate(request(size, MemoryKind::SHARED), None)?;
        ensure!(buffer.address().is_some(), Failed, "{self} gave a shared buffer no address");
        Ok(buffer)
    }

    /// Makes a firmware debug buffer for `executable`. On most devices it is a plain buffer.
    pub fn create_debug_buffer(&self, size: u64, executable: &Executable) -> Result<Buffer> {
        self.check_owns(executable.device(), "executable")?;
        let desc = BufferDesc { executable: executable.raw(), ..request(size, MemoryKind::DEBUG) };
        self.allocate(desc, Some(Box::new(executable.clone())))
    }

    /// Makes a zeroed buffer in the host's memory, for transfer commands to read and write. Kernels cannot reach it.
    pub fn create_host_buffer(&self, size: u64) -> Result<Buffer> {
        ensure!(size > 0, InvalidValue, "a buffer cannot have 0 bytes");
        let mut bytes = zeroed(size)?;
        let (mapping, kind, device) = (NonNull::new(bytes.as_mut_ptr()), MemoryKind::DEVICE, self.clone());
        let allocation =
            Allocation { raw: None, mapping, kind, borrowed: false, _owner: Some(Box::new(bytes)), device };
        Ok(Buffer::whole(Arc::new(allocation), size))
    }

    /// Makes a buffer of the `size` bytes at `memory`, with no copy. `owner` is dropped after the buffer's last use.
    ///
    /// # Safety
    /// - The bytes stay readable and writable for as long as `owner` lives.
    /// - Nothing else touches them while the buffer is mapped or in flight.
    pub unsafe fn create_buffer_over(
        &self,
        memory: NonNull<u8>,
        size: u64,
        owner: impl Send + Sync + 'static,
    ) -> Result<Buffer> {
        ensure!(self.info().capabilities.host_memory, Unsupported, "{self} cannot use host memory as a buffer");
        // SAFETY: `sysconf` has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let aligned = memory.addr().get().is_multiple_of(page);
        ensure!(aligned, InvalidValue, "host memory at {memory:p} does not start on a {page}-byte page");
        let desc = BufferDesc { host_memory: memory.as_ptr(), ..request(size, MemoryKind::DEVICE) };
        self.allocate(desc, Some(Box::new(owner)))
    }

    fn allocate(&self, desc: BufferDesc, owner: Option<Owner>) -> Result<Buffer> {
        let (size, table) = (desc.size, self.table());
        ensure!(size > 0, InvalidValue, "a buffer cannot have 0 bytes");
        let limit = self.info().limits.buffer_bytes.unwrap_or(isize::MAX as u64);
        ensure!(size <= limit, InvalidValue, "a buffer of {size} bytes is over the limit of {self}, {limit} bytes");
        let mut made = kernmux_abi::Allocation { handle: std::ptr::null_mut(), mapping: std::ptr::null_mut() };
        // SAFETY: the request is checked, and `owner` keeps what it points at.
        self.call(|device, error| unsafe { table.create_buffer.expect(REQUIRED)(device, &desc, &mut made, error) })?;
        let allocation = Allocation {
            raw: Some(Raw(made.handle)),
            mapping: NonNull::new(made.mapping),
            kind: desc.kind,
            borrowed: !desc.host_memory.is_null(),
            _owner: owner,
            device: self.clone(),
        };
        let reachable = allocation.mapping.is_some() || table.transfer.is_some();
        ensure!(reachable, Failed, "{self} gave a buffer no mapping, and has no `transfer` entry");
        Ok(Buffer::whole(Arc::new(allocation), size))
    }
}

fn request(size: u64, kind: MemoryKind) -> BufferDesc {
    BufferDesc { size, kind, host_memory: std::ptr::null_mut(), executable: std::ptr::null_mut() }
}
