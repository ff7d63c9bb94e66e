//! A buffer's storage on its devices, and the host's access to it.

use std::ptr::NonNull;

use kernmux_runtime::{Buffer, Device, Executable, Image};

use crate::data::{Fill, Pattern};
use crate::document::BufferKind;
use crate::plan::{self, Contents};
use crate::{Error, Result};

/// One copy of a buffer.
#[derive(Clone, Debug)]
pub(super) enum Store {
    Buffer(Buffer),
    Image(Image),
}

impl Store {
    /// Makes it, with all bytes zero. `executable` is that of a debug buffer's context.
    pub fn new(device: &Device, buffer: &plan::Buffer, size: u64, executable: Option<&Executable>) -> Result<Self> {
        Ok(Self::Buffer(match (buffer.image, executable) {
            (Some((desc, _)), _) => {
                let image = Self::Image(device.create_image(&desc)?);
                return image.write(&staging(size)?).map(|()| image);
            }
            _ if buffer.shared => device.create_shared_buffer(size)?,
            (_, Some(executable)) if buffer.kind == BufferKind::Debug && executable.device() == device => {
                device.create_debug_buffer(size, executable)?
            }
            _ => device.create_buffer(size)?,
        }))
    }

    /// Its first contents as a buffer, with no copy, if they are one stretch of a file and the device can use that.
    pub fn mapped(device: &Device, size: u64, fill: &Fill) -> Option<Self> {
        let Pattern::File(content) = &fill.pattern else { return None };
        let whole = fill.range == (0..size as usize) && content.len() >= size;
        let (file, offset) = content.file().filter(|_| whole && device.info().capabilities.host_memory)?;
        // SAFETY: the mapping is private, so writes stay here. A user who asks for it must leave the file alone.
        let mut map = unsafe { memmap2::MmapOptions::new().offset(offset).len(size as usize).map_copy(file) }.ok()?;
        let memory = NonNull::new(map.as_mut_ptr())?;
        // SAFETY: the buffer owns the mapping, and nothing else has its address.
        let buffer = unsafe { device.create_buffer_over(memory, size, map) };
        buffer.inspect_err(|cause| log::debug!("the file is copied, not mapped: {cause}")).ok().map(Self::Buffer)
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Buffer(buffer) => buffer.size(),
            Self::Image(image) => image.size(),
        }
    }

    /// Where the host reaches its bytes, if it does.
    pub fn address(&self) -> Option<usize> {
        match self {
            Self::Buffer(buffer) => buffer.address().map(|address| address.addr().get()),
            Self::Image(_) => None,
        }
    }

    pub fn read<T>(&self, reader: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        match self {
            Self::Buffer(buffer) => reader(&buffer.map()?),
            Self::Image(image) => reader(&image.to_vec()?),
        }
    }

    /// `writer` gets the bytes of a new buffer as zeros, and otherwise unspecified ones.
    pub fn overwrite(&self, writer: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        match self {
            Self::Buffer(buffer) => {
                let mut mapping = buffer.map_to_overwrite()?;
                writer(&mut mapping)?;
                Ok(mapping.unmap()?)
            }
            Self::Image(image) => {
                let mut pixels = staging(image.size())?;
                writer(&mut pixels)?;
                Ok(image.write(&pixels)?)
            }
        }
    }

    pub fn read_into(&self, bytes: &mut [u8]) -> Result<()> {
        Ok(match self {
            Self::Buffer(buffer) => buffer.read(0, bytes),
            Self::Image(image) => image.read(bytes),
        }?)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        Ok(match self {
            Self::Buffer(buffer) => buffer.write(0, bytes),
            Self::Image(image) => image.write(bytes),
        }?)
    }

    /// Copies it to another device. `staging` is kept from call to call, and used only if the host can reach neither.
    pub fn copy_to(&self, other: &Store, staging: &mut Vec<u8>) -> Result<()> {
        if self.address().is_some() {
            self.read(|bytes| other.write(bytes))
        } else if other.address().is_some() {
            other.overwrite(|bytes| self.read_into(bytes))
        } else {
            if staging.is_empty() {
                *staging = self::staging(self.size())?;
            }
            self.read_into(staging).and_then(|()| other.write(staging))
        }
    }
}

/// `size` zeros in the host's memory.
pub(super) fn staging(size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(size as usize)
        .map_err(|_| Error::execution(format!("the host has no room for {size} bytes")))?;
    bytes.resize(size as usize, 0);
    Ok(bytes)
}

/// The copies of one buffer, by site. The first is up to date between iterations. A buffer with no size has none.
#[derive(Clone, Debug, Default)]
pub(super) struct Copies(pub Vec<(usize, Store)>);

impl Copies {
    pub fn current(&self) -> Option<&Store> {
        self.0.first().map(|(_, store)| store)
    }

    pub fn on(&self, site: usize) -> Option<&Store> {
        self.0.iter().find(|(own, _)| *own == site).map(|(_, store)| store)
    }

    /// Gives every copy the `turn`th contents of its binding. `zeroed` says that they are new.
    pub fn fill(&self, contents: &Contents, turn: u64, zeroed: bool, all: &[Copies]) -> Result<()> {
        let Some(first) = self.current() else { return Ok(()) };
        if zeroed && !contents.has_init() {
            return Ok(());
        }
        first.overwrite(|bytes| {
            match &contents.fill {
                Some(fill) => fill.write(bytes, turn, zeroed)?,
                None if zeroed => {}
                None => bytes.fill(0),
            }
            for link in &contents.links {
                let address = all[link.buffer].current().and_then(Store::address);
                let address = address.ok_or_else(|| Error::input("a pointer leads to a buffer that has no address"))?;
                bytes[link.at..][..8].copy_from_slice(&(address as u64 + link.offset).to_le_bytes());
            }
            Ok(())
        })?;
        self.spread()
    }

    /// Brings the other copies up to date with the first.
    pub fn spread(&self) -> Result<()> {
        let [(_, first), others @ ..] = self.0.as_slice() else { return Ok(()) };
        others.iter().try_for_each(|(_, other)| first.copy_to(other, &mut Vec::new()))
    }
}
