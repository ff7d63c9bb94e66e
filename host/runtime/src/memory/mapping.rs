//! A buffer's bytes as a slice: the bytes themselves where the host can reach them, and otherwise a staged copy.

use std::ops::{Deref, DerefMut};
use std::slice;

use kernmux_abi::Direction;

use super::hazards::Access;
use super::{Buffer, zeroed};
use crate::Result;

/// A buffer's bytes, to read. Commands that use them cannot start while it lives.
pub struct Mapping<'a> {
    buffer: &'a Buffer,
    /// Empty if the buffer has an address.
    staged: Vec<u8>,
    _access: Access<'a>,
}

/// A buffer's bytes, to change. Dropping it sends them to the device; [`unmap`](Self::unmap) also reports a failure.
pub struct MappingMut<'a> {
    mapping: Mapping<'a>,
    sent: bool,
}

impl Buffer {
    /// Maps it for reading.
    pub fn map(&self) -> Result<Mapping<'_>> {
        Mapping::open(self, false)?.fetched()
    }

    /// Maps it for reading and writing.
    pub fn map_mut(&self) -> Result<MappingMut<'_>> {
        Ok(MappingMut { mapping: Mapping::open(self, true)?.fetched()?, sent: false })
    }

    /// Maps it for a caller that will write every byte. Nothing is fetched, so the contents are unspecified.
    pub fn map_to_overwrite(&self) -> Result<MappingMut<'_>> {
        Ok(MappingMut { mapping: Mapping::open(self, true)?, sent: false })
    }
}

impl<'a> Mapping<'a> {
    fn open(buffer: &'a Buffer, writes: bool) -> Result<Self> {
        let access = buffer.device().hazards().access(buffer.placement(), writes)?;
        let staged = if buffer.address().is_some() { Vec::new() } else { zeroed(buffer.size())? };
        Ok(Self { buffer, staged, _access: access })
    }

    fn fetched(mut self) -> Result<Self> {
        match self.buffer.address() {
            Some(_) => self.buffer.flush(Direction::TO_HOST)?,
            None => self.buffer.load(&mut self.staged)?,
        }
        Ok(self)
    }
}

impl MappingMut<'_> {
    /// Sends the bytes to the device.
    pub fn unmap(mut self) -> Result<()> {
        self.send()
    }

    fn send(&mut self) -> Result<()> {
        self.sent = true;
        let Mapping { buffer, staged, .. } = &self.mapping;
        if buffer.address().is_some() { buffer.flush(Direction::TO_DEVICE) } else { buffer.store(staged) }
    }
}

impl Drop for MappingMut<'_> {
    fn drop(&mut self) {
        if !self.sent {
            self.send().unwrap_or_else(|cause| log::error!("the writes to a mapped buffer are lost: {cause}"));
        }
    }
}

impl Deref for Mapping<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self.buffer.address() {
            // SAFETY: the buffer has this many bytes there, and our access keeps every writer away.
            Some(address) => unsafe { slice::from_raw_parts(address.as_ptr(), self.buffer.size() as usize) },
            None => &self.staged,
        }
    }
}

impl Deref for MappingMut<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.mapping
    }
}

impl DerefMut for MappingMut<'_> {
    fn deref_mut(&mut self) -> &mut [u8] {
        let Mapping { buffer, staged, .. } = &mut self.mapping;
        match buffer.address() {
            // SAFETY: the buffer has this many bytes there, and our access keeps everyone else away.
            Some(address) => unsafe { slice::from_raw_parts_mut(address.as_ptr(), buffer.size() as usize) },
            None => staged,
        }
    }
}
