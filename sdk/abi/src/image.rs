//! Images and samplers. Formats and sampler modes keep OpenCL's numbers, which most drivers share.

use abi_stable::StableAbi;

use crate::{Direction, Handle, Sink, Status};

/// The shape of an image.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
pub struct ImageKind(pub u32);

impl ImageKind {
    /// `image1d_t`.
    pub const D1: ImageKind = ImageKind(0);
    /// `image1d_array_t`.
    pub const D1_ARRAY: ImageKind = ImageKind(1);
    /// `image1d_buffer_t`.
    pub const D1_BUFFER: ImageKind = ImageKind(2);
    /// `image2d_t`.
    pub const D2: ImageKind = ImageKind(3);
    /// `image2d_array_t`.
    pub const D2_ARRAY: ImageKind = ImageKind(4);
    /// CM's `image2d_media_block_t`. Elsewhere it is a plain 2D image.
    pub const D2_MEDIA_BLOCK: ImageKind = ImageKind(5);
    /// `image3d_t`.
    pub const D3: ImageKind = ImageKind(6);
}

/// What kernels may do with an image.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
pub struct ImageAccess(pub u32);

impl ImageAccess {
    /// Read it.
    pub const READ_ONLY: ImageAccess = ImageAccess(1);
    /// Write it.
    pub const WRITE_ONLY: ImageAccess = ImageAccess(2);
    /// Both.
    pub const READ_WRITE: ImageAccess = ImageAccess(3);
}

/// The channels of a pixel, in memory order.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
pub struct ChannelOrder(pub u32);

impl ChannelOrder {
    /// Red.
    pub const R: ChannelOrder = ChannelOrder(0x10b0);
    /// Red, green.
    pub const RG: ChannelOrder = ChannelOrder(0x10b2);
    /// Red, green, blue, alpha.
    pub const RGBA: ChannelOrder = ChannelOrder(0x10b5);
    /// Blue, green, red, alpha.
    pub const BGRA: ChannelOrder = ChannelOrder(0x10b6);
}

/// How one channel is stored.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
pub struct ChannelType(pub u32);

impl ChannelType {
    /// 8 bits for -1 to 1.
    pub const SNORM8: ChannelType = ChannelType(0x10d0);
    /// 16 bits for -1 to 1.
    pub const SNORM16: ChannelType = ChannelType(0x10d1);
    /// 8 bits for 0 to 1.
    pub const UNORM8: ChannelType = ChannelType(0x10d2);
    /// 16 bits for 0 to 1.
    pub const UNORM16: ChannelType = ChannelType(0x10d3);
    /// A signed 8-bit integer.
    pub const I8: ChannelType = ChannelType(0x10d7);
    /// A signed 16-bit integer.
    pub const I16: ChannelType = ChannelType(0x10d8);
    /// A signed 32-bit integer.
    pub const I32: ChannelType = ChannelType(0x10d9);
    /// An unsigned 8-bit integer.
    pub const U8: ChannelType = ChannelType(0x10da);
    /// An unsigned 16-bit integer.
    pub const U16: ChannelType = ChannelType(0x10db);
    /// An unsigned 32-bit integer.
    pub const U32: ChannelType = ChannelType(0x10dc);
    /// A 16-bit float.
    pub const F16: ChannelType = ChannelType(0x10dd);
    /// A 32-bit float.
    pub const F32: ChannelType = ChannelType(0x10de);
}

/// A request for an image.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct ImageDesc {
    /// Its shape.
    pub kind: ImageKind,
    /// What kernels may do with it.
    pub access: ImageAccess,
    /// Its channels.
    pub order: ChannelOrder,
    /// How each is stored.
    pub channel: ChannelType,
    /// Pixels along each axis, with an array's layers as its last axis. Unused axes are 1.
    pub size: [u64; 3],
}

impl ImageDesc {
    /// The size of one pixel, or `None` for an unknown format.
    pub fn pixel_bytes(&self) -> Option<u64> {
        let channels = match self.order {
            ChannelOrder::R => 1,
            ChannelOrder::RG => 2,
            ChannelOrder::RGBA | ChannelOrder::BGRA => 4,
            _ => return None,
        };
        let bytes = match self.channel {
            ChannelType::SNORM8 | ChannelType::UNORM8 | ChannelType::I8 | ChannelType::U8 => 1,
            ChannelType::SNORM16 | ChannelType::UNORM16 | ChannelType::I16 | ChannelType::U16 | ChannelType::F16 => 2,
            ChannelType::I32 | ChannelType::U32 | ChannelType::F32 => 4,
            _ => return None,
        };
        Some(channels * bytes)
    }

    /// The size of all pixels, tightly packed, or `None` for an unknown format or an overflow.
    pub fn bytes(&self) -> Option<u64> {
        self.size.iter().try_fold(self.pixel_bytes()?, |bytes, &axis| bytes.checked_mul(axis))
    }
}

/// How an image is sampled: the bits of an OpenCL C `sampler_t`. One address mode, one filter, and maybe `NORMALIZED`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, StableAbi)]
pub struct Sampler(pub u32);

impl Sampler {
    /// Coordinates run from 0 to 1.
    pub const NORMALIZED: u32 = 1;
    /// The bits of the address mode.
    pub const ADDRESS_MASK: u32 = 0xe;
    /// Coordinates are promised to be inside.
    pub const ADDRESS_NONE: u32 = 0;
    /// Outside, the nearest edge pixel.
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    /// Outside, the border colour.
    pub const ADDRESS_CLAMP: u32 = 4;
    /// The image repeats.
    pub const ADDRESS_REPEAT: u32 = 6;
    /// The image repeats, mirrored each time.
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    /// The nearest pixel.
    pub const FILTER_NEAREST: u32 = 0x10;
    /// A blend of the neighbours.
    pub const FILTER_LINEAR: u32 = 0x20;
}

/// Images. Every entry is required.
#[repr(C)]
#[derive(StableAbi)]
pub struct ImagesV1 {
    /// Makes an image, whose contents are undefined.
    pub create_image:
        Option<unsafe extern "C" fn(device: Handle, desc: *const ImageDesc, out: *mut Handle, error: Sink) -> Status>,
    /// Frees an image.
    pub destroy_image: Option<unsafe extern "C" fn(device: Handle, image: Handle)>,
    /// Copies a whole image to or from `size` tightly packed bytes at `host`, and waits.
    pub transfer_image: Option<
        unsafe extern "C" fn(
            device: Handle,
            image: Handle,
            direction: Direction,
            host: *mut u8,
            size: u64,
            error: Sink,
        ) -> Status,
    >,
}
