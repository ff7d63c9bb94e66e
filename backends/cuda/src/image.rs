//! Images: tightly packed pixels in device memory, which kernels sample in software, exactly as on the CPU.

use kernmux_codegen_client::image::ImageDescriptor;
use kernmux_sdk::{Device, Error, ImageDesc, Result};

use crate::device::CudaDevice;
use crate::memory::Buffer;

/// An image on the GPU.
pub struct Image {
    pub pixels: Buffer,
    /// What a kernel receives the address of.
    pub descriptor: Buffer,
}

impl Image {
    pub fn new(device: &CudaDevice, desc: &ImageDesc) -> Result<Self> {
        let unsupported = || Error::unsupported(format!("the GPU has no image of this format or size: {desc:?}"));
        let pixels = Buffer::on_device(&device.context, desc.bytes().ok_or_else(unsupported)?)?;
        let contents = ImageDescriptor::packed(desc, pixels.address()).ok_or_else(unsupported)?;
        // SAFETY: the descriptor consists of integers, with no padding.
        let bytes = unsafe { std::slice::from_raw_parts((&raw const contents).cast(), size_of_val(&contents)) };
        let descriptor = Buffer::on_device(&device.context, bytes.len() as u64)?;
        device.write(&descriptor, 0, bytes)?;
        Ok(Self { pixels, descriptor })
    }
}
