//! Images and samplers.

use std::ptr::null;
use std::sync::Arc;

use kernmux_sdk::abi::{ChannelOrder, ChannelType, ImageAccess, ImageKind};
use kernmux_sdk::{Error, ImageDesc, Result, Sampler, Status};

use crate::context::Context;
use crate::driver::*;

const TYPE_1D: u32 = 0;
const TYPE_1D_ARRAY: u32 = 1;
const TYPE_2D: u32 = 2;
const TYPE_2D_ARRAY: u32 = 3;
const TYPE_3D: u32 = 4;
const TYPE_BUFFER: u32 = 5;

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
            Err(error) if shape.kind == TYPE_BUFFER && error.status != Status::OUT_OF_MEMORY => {
                make(ImageShape { kind: TYPE_1D, ..shape })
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
        self.context.run_once(|list| append(list.raw(), if is_array { &whole } else { null() }))
    }
}

fn shape(desc: &ImageDesc) -> Option<ImageShape> {
    let (second, third) = (desc.size[1].try_into().ok()?, desc.size[2].try_into().ok()?);
    let (kind, height, depth, layers) = match desc.kind {
        ImageKind::D1 => (TYPE_1D, 1, 1, 0),
        ImageKind::D1_BUFFER => (TYPE_BUFFER, 1, 1, 0),
        ImageKind::D1_ARRAY => (TYPE_1D_ARRAY, 1, 1, second),
        ImageKind::D2 | ImageKind::D2_MEDIA_BLOCK => (TYPE_2D, second, 1, 0),
        ImageKind::D2_ARRAY => (TYPE_2D_ARRAY, second, 1, third),
        ImageKind::D3 => (TYPE_3D, second, third, 0),
        _ => return None,
    };
    let flags = if desc.access == ImageAccess::READ_ONLY { 0 } else { IMAGE_KERNEL_WRITE };
    Some(ImageShape { flags, kind, width: desc.size[0], height, depth, layers, ..format(desc)? })
}

fn format(desc: &ImageDesc) -> Option<ImageShape> {
    const ZERO: u32 = 4;
    const ONE: u32 = 5;
    // The layouts with 8, 16 and 32 bits in a channel, and where red, green, blue and alpha come from.
    let (layouts, swizzle) = match desc.order {
        ChannelOrder::R => ([0, 1, 2], [0, ZERO, ZERO, ONE]),
        ChannelOrder::RG => ([3, 5, 7], [0, 1, ZERO, ONE]),
        ChannelOrder::RGBA => ([4, 6, 8], [0, 1, 2, 3]),
        ChannelOrder::BGRA => ([4, 6, 8], [2, 1, 0, 3]),
        _ => return None,
    };
    // In the order of `ze_image_format_type_t`.
    let types: [&[ChannelType]; 5] = [
        &[ChannelType::U8, ChannelType::U16, ChannelType::U32],
        &[ChannelType::I8, ChannelType::I16, ChannelType::I32],
        &[ChannelType::UNORM8, ChannelType::UNORM16],
        &[ChannelType::SNORM8, ChannelType::SNORM16],
        &[ChannelType::F16, ChannelType::F32],
    ];
    let channel = types.iter().position(|group| group.contains(&desc.channel))? as u32;
    let channel_bytes = ImageDesc { order: ChannelOrder::R, ..*desc }.pixel_bytes()?;
    Some(ImageShape { layout: layouts[channel_bytes.ilog2() as usize], channel, swizzle, ..ImageShape::default() })
}

pub fn create_sampler(context: &Context, Sampler(bits): Sampler) -> Result<Owned> {
    // Level Zero's CLAMP (2) is OpenCL's CLAMP_TO_EDGE, and its CLAMP_TO_BORDER (3) is OpenCL's CLAMP.
    let address_mode = match bits & Sampler::ADDRESS_MASK {
        Sampler::ADDRESS_REPEAT => 1,
        Sampler::ADDRESS_CLAMP_TO_EDGE => 2,
        Sampler::ADDRESS_CLAMP => 3,
        Sampler::ADDRESS_MIRRORED_REPEAT => 4,
        _ => 0,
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
