//! Buffers and sub-buffers, which are one type: a range of an allocation.

use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;

use kernmux_abi::{Direction, Handle, MemoryKind};

use super::allocation::Allocation;
use super::{Placement, zeroed};
use crate::call::REQUIRED;
use crate::error::ensure;
use crate::{Device, Result};

/// Bytes on a device. Clones and sub-buffers share them.
///
/// The host's access fails as [`Busy`](crate::ErrorKind::Busy) while commands in flight use the same bytes. Command
/// buffers that write the same bytes at once, with no semaphore between them, leave unspecified contents.
#[derive(Clone)]
pub struct Buffer {
    allocation: Arc<Allocation>,
    offset: u64,
    size: u64,
}

impl Buffer {
    pub(super) fn whole(allocation: Arc<Allocation>, size: u64) -> Self {
        Self { allocation, offset: 0, size }
    }

    /// The device that made it.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// In bytes; never 0.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The sub-buffer of `size` bytes at `offset`.
    pub fn slice(&self, offset: u64, size: u64) -> Result<Buffer> {
        ensure!(size > 0, InvalidValue, "a sub-buffer cannot have 0 bytes");
        self.check_range(offset, size)?;
        Ok(Self { allocation: self.allocation.clone(), offset: self.offset + offset, size })
    }

    /// Where its bytes lie in this process, if they do. For a shared buffer, kernels see the same address.
    pub fn address(&self) -> Option<NonNull<u8>> {
        // SAFETY: the offset lies inside the allocation.
        self.allocation.mapping.map(|start| unsafe { start.add(self.offset as usize) })
    }

    /// Where its bytes lie, as far as aliasing and alignment go.
    pub fn placement(&self) -> Placement {
        let (allocation, offset) = match self.address() {
            Some(address) if self.allocation.borrowed => (0, address.addr().get() as u64),
            _ => (Arc::as_ptr(&self.allocation).addr(), self.offset),
        };
        Placement { allocation, offset, size: self.size, shared: self.allocation.kind == MemoryKind::SHARED }
    }

    /// Copies out the bytes at `offset`.
    pub fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let Some(part) = self.part(offset, into.len())? else { return Ok(()) };
        let _access = self.device().hazards().access(part.placement(), false)?;
        part.load(into)
    }

    /// Copies `from` in at `offset`.
    pub fn write(&self, offset: u64, from: &[u8]) -> Result<()> {
        let Some(part) = self.part(offset, from.len())? else { return Ok(()) };
        let _access = self.device().hazards().access(part.placement(), true)?;
        part.store(from)
    }

    /// Copies out all its bytes.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = zeroed(self.size)?;
        self.read(0, &mut bytes)?;
        Ok(bytes)
    }

    fn part(&self, offset: u64, size: usize) -> Result<Option<Buffer>> {
        self.check_range(offset, size as u64)?;
        (size > 0).then(|| self.slice(offset, size as u64)).transpose()
    }

    fn check_range(&self, offset: u64, size: u64) -> Result<()> {
        let inside = offset.checked_add(size).is_some_and(|end| end <= self.size);
        ensure!(inside, InvalidValue, "{size} bytes at offset {offset} overrun a {}-byte buffer", self.size);
        Ok(())
    }

    /// The backend's buffer, unless this is a host buffer.
    pub(crate) fn raw(&self) -> Option<Handle> {
        self.allocation.raw.map(|raw| raw.0)
    }

    /// Where it starts in the backend's buffer.
    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    /// Copies out all its bytes, for a caller that has settled the hazards.
    pub(crate) fn load(&self, into: &mut [u8]) -> Result<()> {
        assert_eq!(into.len() as u64, self.size);
        let Some(address) = self.address() else { return self.transfer(Direction::TO_HOST, into.as_mut_ptr()) };
        self.flush(Direction::TO_HOST)?;
        // SAFETY: both sides have `size` bytes.
        unsafe { address.as_ptr().copy_to(into.as_mut_ptr(), into.len()) };
        Ok(())
    }

    /// Copies in all its bytes, for a caller that has settled the hazards.
    pub(crate) fn store(&self, from: &[u8]) -> Result<()> {
        assert_eq!(from.len() as u64, self.size);
        let Some(address) = self.address() else {
            return self.transfer(Direction::TO_DEVICE, from.as_ptr().cast_mut());
        };
        // SAFETY: both sides have `size` bytes.
        unsafe { address.as_ptr().copy_from(from.as_ptr(), from.len()) };
        self.flush(Direction::TO_DEVICE)
    }

    pub(super) fn flush(&self, direction: Direction) -> Result<()> {
        let (Some(flush), Some(raw)) = (self.device().table().flush, self.raw()) else { return Ok(()) };
        // SAFETY: the range lies inside a live buffer.
        self.device().call(|device, error| unsafe { flush(device, raw, direction, self.offset, self.size, error) })
    }

    fn transfer(&self, direction: Direction, host: *mut u8) -> Result<()> {
        let (transfer, raw) = self.device().table().transfer.zip(self.raw()).expect(REQUIRED);
        let (offset, size) = (self.offset, self.size);
        // SAFETY: the range lies inside a live buffer, and both callers have checked the size at `host`.
        self.device().call(|device, error| unsafe { transfer(device, raw, direction, offset, host, size, error) })
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Buffer({} bytes at offset {} on {})", self.size, self.offset, self.device())
    }
}
