//! Images and samplers, as a recipe spells them.

use kernmux_abi::{self as abi, ChannelOrder, ChannelType, ImageDesc};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::data::Dtype;
use crate::error::refuse;
use crate::{Result, spelling};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Image {
    /// Its shape.
    pub kind: ImageKind,
    /// The channels and their type, such as `rgba_unorm8` or `r_f32`.
    pub format: String,
    /// Pixels along each axis, then the layers of an array.
    pub size: Vec<u64>,
    /// What kernels may do with it.
    #[serde(default)]
    pub access: Access,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub(crate) enum ImageKind {
    #[serde(rename = "image1d_t", alias = "image1d", alias = "1d")]
    D1,
    #[serde(rename = "image1d_array_t", alias = "image1d_array", alias = "1d_array")]
    D1Array,
    #[serde(rename = "image1d_buffer_t", alias = "image1d_buffer", alias = "1d_buffer")]
    D1Buffer,
    #[serde(rename = "image2d_t", alias = "image2d", alias = "2d")]
    D2,
    #[serde(rename = "image2d_array_t", alias = "image2d_array", alias = "2d_array")]
    D2Array,
    #[serde(rename = "image2d_media_block_t", alias = "image2d_media_block", alias = "2d_media_block")]
    D2MediaBlock,
    #[serde(rename = "image3d_t", alias = "image3d", alias = "3d")]
    D3,
}

impl ImageKind {
    /// The kind in a parameter's type, as it is written there, and its number of axes.
    pub fn of_type(type_name: &str) -> Option<(&str, usize)> {
        type_name.split(' ').find_map(|word| Some((word, serde_json::from_value::<Self>(word.into()).ok()?.layout().1)))
    }

    /// The kind in the ABI, and its number of axes.
    pub fn layout(self) -> (abi::ImageKind, usize) {
        match self {
            Self::D1 => (abi::ImageKind::D1, 1),
            Self::D1Array => (abi::ImageKind::D1_ARRAY, 2),
            Self::D1Buffer => (abi::ImageKind::D1_BUFFER, 1),
            Self::D2 => (abi::ImageKind::D2, 2),
            Self::D2Array => (abi::ImageKind::D2_ARRAY, 3),
            Self::D2MediaBlock => (abi::ImageKind::D2_MEDIA_BLOCK, 2),
            Self::D3 => (abi::ImageKind::D3, 3),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Access {
    ReadOnly,
    WriteOnly,
    #[default]
    ReadWrite,
}

const ORDERS: [(&str, ChannelOrder); 4] =
    [("r", ChannelOrder::R), ("rg", ChannelOrder::RG), ("rgba", ChannelOrder::RGBA), ("bgra", ChannelOrder::BGRA)];

const CHANNELS: [(&str, ChannelType, Dtype); 12] = [
    ("unorm8", ChannelType::UNORM8, Dtype::U8),
    ("snorm8", ChannelType::SNORM8, Dtype::I8),
    ("unorm16", ChannelType::UNORM16, Dtype::U16),
    ("snorm16", ChannelType::SNORM16, Dtype::I16),
    ("i8", ChannelType::I8, Dtype::I8),
    ("u8", ChannelType::U8, Dtype::U8),
    ("i16", ChannelType::I16, Dtype::I16),
    ("u16", ChannelType::U16, Dtype::U16),
    ("i32", ChannelType::I32, Dtype::I32),
    ("u32", ChannelType::U32, Dtype::U32),
    ("f16", ChannelType::F16, Dtype::F16),
    ("f32", ChannelType::F32, Dtype::F32),
];

impl Image {
    /// The request for this image, and the type in which a channel is stored.
    pub fn describe(&self) -> Result<(ImageDesc, Dtype)> {
        let (kind, axes) = self.kind.layout();
        if self.size.len() != axes || self.size.contains(&0) {
            refuse!("`size` of this kind of image has {axes} numbers above 0, not {:?}", self.size);
        }
        let wanted = spelling::plain(&self.format);
        let mut formats = ORDERS.iter().flat_map(|order| CHANNELS.iter().map(move |channel| (order, channel)));
        let Some((&(_, order), &(_, channel, dtype))) =
            formats.find(|(order, channel)| wanted.strip_prefix(order.0) == Some(channel.0))
        else {
            let (orders, channels) =
                (ORDERS.map(|order| order.0).join(", "), CHANNELS.map(|channel| channel.0).join(", "));
            refuse!("unknown format `{}`; write ORDER_TYPE, with one of {orders} and one of {channels}", self.format);
        };
        let access = match self.access {
            Access::ReadOnly => abi::ImageAccess::READ_ONLY,
            Access::WriteOnly => abi::ImageAccess::WRITE_ONLY,
            Access::ReadWrite => abi::ImageAccess::READ_WRITE,
        };
        let size = std::array::from_fn(|axis| self.size.get(axis).copied().unwrap_or(1));
        Ok((ImageDesc { kind, access, order, channel, size }, dtype))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Sampler {
    /// Coordinates run from 0 to 1.
    pub normalized: bool,
    /// What lies outside the image.
    pub address: Address,
    /// How pixels are blended.
    pub filter: Filter,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Address {
    None,
    #[default]
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Filter {
    #[default]
    Nearest,
    Linear,
}

impl Sampler {
    pub fn bits(self) -> Result<abi::Sampler> {
        let address = match self.address {
            Address::Repeat | Address::MirroredRepeat if !self.normalized => {
                refuse!("a sampler that repeats needs `\"normalized\": true`")
            }
            Address::None => abi::Sampler::ADDRESS_NONE,
            Address::ClampToEdge => abi::Sampler::ADDRESS_CLAMP_TO_EDGE,
            Address::Clamp => abi::Sampler::ADDRESS_CLAMP,
            Address::Repeat => abi::Sampler::ADDRESS_REPEAT,
            Address::MirroredRepeat => abi::Sampler::ADDRESS_MIRRORED_REPEAT,
        };
        let filter = match self.filter {
            Filter::Nearest => abi::Sampler::FILTER_NEAREST,
            Filter::Linear => abi::Sampler::FILTER_LINEAR,
        };
        Ok(abi::Sampler(address | filter | if self.normalized { abi::Sampler::NORMALIZED } else { 0 }))
    }
}
