//! Images: tightly packed pixels, and the descriptor through which kernels find them.

use kernmux_codegen_client::image::ImageDescriptor;
use kernmux_sdk::{Error, ImageDesc, Result};

use crate::memory::Buffer;

/// An image in the host's memory.
pub struct Image {
    pixels: Buffer,
    bytes: usize,
    descriptor: Box<ImageDescriptor>,
}

impl Image {
    pub fn new(desc: &ImageDesc) -> Result<Self> {
        let unsupported = || Error::unsupported(format!("the CPU has no image of this format or size: {desc:?}"));
        let bytes = desc.bytes().ok_or_else(unsupported)?;
        let pixels = Buffer::allocate(bytes)?;
        let address = pixels.start().as_ptr().expose_provenance() as u64;
        let descriptor = Box::new(ImageDescriptor::packed(desc, address).ok_or_else(unsupported)?);
        Ok(Self { pixels, bytes: bytes as usize, descriptor })
    }

    /// What a kernel receives.
    pub fn descriptor(&self) -> *const ImageDescriptor {
        &raw const *self.descriptor
    }

    pub fn read(&self, into: &mut [u8]) {
        // SAFETY: both sides have at least this many bytes, and no slice can overlap the pixels.
        unsafe { into.as_mut_ptr().copy_from_nonoverlapping(self.pixels.start().as_ptr(), into.len().min(self.bytes)) };
    }

    pub fn write(&self, from: &[u8]) {
        // SAFETY: as in `read`.
        unsafe { from.as_ptr().copy_to_nonoverlapping(self.pixels.start().as_ptr(), from.len().min(self.bytes)) };
    }
}
