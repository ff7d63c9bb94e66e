//! Images and samplers.

use std::ptr::null;
use std::sync::Arc;

use kernmux_sdk::abi::{ChannelOrder, ChannelType, ImageAccess, ImageKind};
use kernmux_sdk::{Error, ImageDesc, Result, Sampler, Status};

use crate::context::Context;
use crate::driver::*;
use crate::raw_list::RawList;

pub struct Image {
    image: Owned,
    desc: ImageDesc,
    context: Arc<Context>,
}

impl kernmux_cm::Surface for Image {
    fn desc(&self) -> &ImageDesc {
        &self.desc
    }
}

impl Image {
    pub fn new(context: &Arc<Context>, desc: &ImageDesc) -> Result<Image> {
        let shape = shape(desc).ok_or_else(|| Error::unsupported(format!("Level Zero has no such image: {desc:?}")))?;
        // SAFETY: the context is alive, and the description is tagged.
        let make =
            |shape| unsafe { create!(zeImageCreate(context.raw(), context.adapter.device, &shape), zeImageDestroy) };
        let image = match make(shape) {
            // Intel's driver lacks the buffer type, and CM's image1d_buffer_t is a 1D surface.
            Err(error) if shape.kind == IMAGE_BUFFER && error.status != Status::OUT_OF_MEMORY => {
                make(ImageShape { kind: IMAGE_1D, ..shape })
            }
            outcome => outcome,
        }?;
        Ok(Image { image, desc: *desc, context: context.clone() })
    }

    pub fn raw(&self) -> Raw {
        self.image.raw()
    }

    pub fn read(&self, into: &mut [u8]) -> Result<()> {
        let (size, to, image) = (into.len(), into.as_mut_ptr(), self.raw());
        // SAFETY: `into` has the region's size, and outlasts the list.
        self.transfer(size, |list, region| unsafe {
            call!(zeCommandListAppendImageCopyToMemory(list, to, image, region, Raw::default(), 0, null()))
        })
    }

    pub fn write(&self, from: &[u8]) -> Result<()> {
        let (size, from, image) = (from.len(), from.as_ptr(), self.raw());
        // SAFETY: `from` has the region's size, and outlasts the list.
        self.transfer(size, |list, region| unsafe {
            call!(zeCommandListAppendImageCopyFromMemory(list, image, from, region, Raw::default(), 0, null()))
        })
    }

    fn transfer(&self, bytes: usize, append: impl FnOnce(Raw, *const ImageRegion) -> Result<()>) -> Result<()> {
        if self.desc.bytes() != Some(bytes as u64) {
            return Err(Error::invalid_value(format!("{bytes} bytes are not the whole image")));
        }
        // A null region means the whole image, but only its first layer to some drivers. Others take no region.
        let whole = [[0; 3], self.desc.size.map(|pixels| pixels as u32)];
        let is_array = matches!(self.desc.kind, ImageKind::D1_ARRAY | ImageKind::D2_ARRAY);
        RawList::run_once(&self.context, |list| append(list.raw(), if is_array { &whole } else { null() }))
    }
}

fn shape(desc: &ImageDesc) -> Option<ImageShape> {
    let (second, third) = (desc.size[1].try_into().ok()?, desc.size[2].try_into().ok()?);
    let (kind, height, depth, layers) = match desc.kind {
        ImageKind::D1 => (IMAGE_1D, 1, 1, 0),
        ImageKind::D1_BUFFER => (IMAGE_BUFFER, 1, 1, 0),
        ImageKind::D1_ARRAY => (IMAGE_1D_ARRAY, 1, 1, second),
        ImageKind::D2 | ImageKind::D2_MEDIA_BLOCK => (IMAGE_2D, second, 1, 0),
        ImageKind::D2_ARRAY => (IMAGE_2D_ARRAY, second, 1, third),
        ImageKind::D3 => (IMAGE_3D, second, third, 0),
        _ => return None,
    };
    let flags = if desc.access == ImageAccess::READ_ONLY { 0 } else { IMAGE_KERNEL_WRITE };
    Some(ImageShape { flags, kind, width: desc.size[0], height, depth, layers, ..format(desc)? })
}

fn format(desc: &ImageDesc) -> Option<ImageShape> {
    // The layouts with 8, 16 and 32 bits in a channel, and where red, green, blue and alpha come from.
    let (layouts, swizzle) = match desc.order {
        ChannelOrder::R => (ONE_CHANNEL_LAYOUTS, [SWIZZLE_R, SWIZZLE_0, SWIZZLE_0, SWIZZLE_1]),
        ChannelOrder::RG => (TWO_CHANNEL_LAYOUTS, [SWIZZLE_R, SWIZZLE_G, SWIZZLE_0, SWIZZLE_1]),
        ChannelOrder::RGBA => (FOUR_CHANNEL_LAYOUTS, [SWIZZLE_R, SWIZZLE_G, SWIZZLE_B, SWIZZLE_A]),
        ChannelOrder::BGRA => (FOUR_CHANNEL_LAYOUTS, [SWIZZLE_B, SWIZZLE_G, SWIZZLE_R, SWIZZLE_A]),
        _ => return None,
    };
    let channel = match desc.channel {
        ChannelType::U8 | ChannelType::U16 | ChannelType::U32 => CHANNEL_UINT,
        ChannelType::I8 | ChannelType::I16 | ChannelType::I32 => CHANNEL_SINT,
        ChannelType::UNORM8 | ChannelType::UNORM16 => CHANNEL_UNORM,
        ChannelType::SNORM8 | ChannelType::SNORM16 => CHANNEL_SNORM,
        ChannelType::F16 | ChannelType::F32 => CHANNEL_FLOAT,
        _ => return None,
    };
    let channel_bytes = ImageDesc { order: ChannelOrder::R, ..*desc }.pixel_bytes()?;
    Some(ImageShape { layout: layouts[channel_bytes.ilog2() as usize], channel, swizzle, ..ImageShape::default() })
}

pub fn create_sampler(context: &Context, Sampler(bits): Sampler) -> Result<Owned> {
    let address_mode = match bits & Sampler::ADDRESS_MASK {
        Sampler::ADDRESS_REPEAT => ADDRESS_REPEAT,
        Sampler::ADDRESS_CLAMP_TO_EDGE => ADDRESS_CLAMP,
        Sampler::ADDRESS_CLAMP => ADDRESS_CLAMP_TO_BORDER,
        Sampler::ADDRESS_MIRRORED_REPEAT => ADDRESS_MIRROR,
        _ => ADDRESS_NONE,
    };
    let desc = SamplerDesc {
        address_mode,
        filter_mode: (bits & Sampler::FILTER_LINEAR != 0).into(),
        normalized: (bits & Sampler::NORMALIZED != 0).into(),
        ..SamplerDesc::default()
    };
    // SAFETY: the context is alive, and the description is tagged.
    unsafe { create!(zeSamplerCreate(context.raw(), context.adapter.device, &desc), zeSamplerDestroy) }
}
