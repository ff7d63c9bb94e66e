//! What a compiled kernel receives for an image parameter: the address of an [`ImageDescriptor`] in device memory.

use std::mem::offset_of;

use kernmux_sdk::ImageDesc;

/// An image in linear memory. The builtin library declares the same struct in `library/pixel.cl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageDescriptor {
    /// The device address of the first pixel.
    pub pixels: u64,
    /// The bytes from one pixel to the next along each axis.
    pub pitch: [u64; 3],
    /// Pixels along each axis, with an array's layers as its last axis. Unused axes are 1.
    pub size: [i32; 3],
    /// OpenCL's number for the channel order.
    pub order: u32,
    /// OpenCL's number for the channel type.
    pub channel: u32,
    /// The channels of a pixel.
    pub channels: u32,
}

// Stored binaries read these offsets.
const _: () = assert!(offset_of!(ImageDescriptor, pitch) == 8 && offset_of!(ImageDescriptor, size) == 32);
const _: () = assert!(offset_of!(ImageDescriptor, order) == 44 && offset_of!(ImageDescriptor, channel) == 48);
const _: () = assert!(offset_of!(ImageDescriptor, channels) == 52);

impl ImageDescriptor {
    /// Describes tightly packed pixels at `pixels`. `None` for an unknown format, or an axis of 2^31 pixels or more.
    pub fn packed(desc: &ImageDesc, pixels: u64) -> Option<ImageDescriptor> {
        let pixel_bytes = desc.pixel_bytes()?;
        let channel_bytes = ImageDesc { order: kernmux_sdk::abi::ChannelOrder::R, ..*desc }.pixel_bytes()?;
        let [width, height, depth] = desc.size.map(|axis| i32::try_from(axis).ok());
        let row_bytes = pixel_bytes.checked_mul(desc.size[0])?;
        Some(ImageDescriptor {
            pixels,
            pitch: [pixel_bytes, row_bytes, row_bytes.checked_mul(desc.size[1])?],
            size: [width?, height?, depth?],
            order: desc.order.0,
            channel: desc.channel.0,
            channels: (pixel_bytes / channel_bytes) as u32,
        })
    }
}
