//! What a kernel's parameters receive.

use kernmux_abi::json::Scalar;
use kernmux_abi::{self as abi, ArgumentKind, Bytes, Sampler};

use super::Known;
use crate::{Buffer, Image, Placement};

/// What one parameter of a kernel receives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument {
    /// Nothing. Only a kernel without a signature takes these.
    Unset,
    /// A buffer or a sub-buffer.
    Buffer(Buffer),
    /// A number, a vector or a struct.
    Value {
        /// As the kernel sees them. A vector of three has the size of one of four.
        bytes: Vec<u8>,
        /// The type of its numbers, if that is to be checked against the parameter's.
        scalar: Option<Scalar>,
    },
    /// This many bytes of local memory for each work-group.
    Local(u64),
    /// A null pointer.
    Null,
    /// An image.
    Image(Image),
    /// A sampler.
    Sampler(Sampler),
}

impl Argument {
    /// A value of any type that has this size.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Value { bytes: bytes.into(), scalar: None }
    }

    /// What a compiler may be told about it.
    pub fn known(&self) -> Known<'_> {
        match self {
            Self::Buffer(buffer) => Known::Buffer(buffer.placement()),
            Self::Value { bytes, .. } => Known::Value(bytes),
            Self::Local(bytes) => Known::Local(*bytes),
            Self::Null => Known::Null,
            Self::Sampler(sampler) => Known::Sampler(*sampler),
            Self::Unset | Self::Image(_) => Known::Nothing,
        }
    }

    /// For messages.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Unset => "nothing".to_owned(),
            Self::Buffer(_) => "a buffer".to_owned(),
            Self::Value { bytes, scalar: None } => format!("a value of {} bytes", bytes.len()),
            Self::Value { bytes, scalar: Some(scalar) } => {
                format!("{} bytes of {scalar:?}", bytes.len()).to_lowercase()
            }
            Self::Local(_) => "local memory".to_owned(),
            Self::Null => "a null pointer".to_owned(),
            Self::Image(image) => format!("an {}", image.type_name()),
            Self::Sampler(_) => "a sampler".to_owned(),
        }
    }

    /// Whether `other` may take its place in a finalized launch.
    pub(crate) fn is_replaceable_by(&self, other: &Argument) -> bool {
        match (self, other) {
            (Self::Buffer(_) | Self::Null, Self::Buffer(_) | Self::Null) => true,
            (Self::Value { bytes, .. }, Self::Value { bytes: others, .. }) => bytes.len() == others.len(),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub(crate) fn placement(&self) -> Option<Placement> {
        match self {
            Self::Buffer(buffer) => Some(buffer.placement()),
            Self::Image(image) => Some(image.placement()),
            _ => None,
        }
    }

    /// The ABI's form, which points into this argument's objects and heap memory.
    pub(crate) fn raw(&self) -> abi::Argument {
        let (sampler, object) = (Sampler::default(), std::ptr::null_mut());
        let blank = |kind| abi::Argument { kind, sampler, object, offset: 0, size: 0, value: Bytes::EMPTY };
        match self {
            Self::Unset => blank(ArgumentKind::UNSET),
            Self::Buffer(buffer) => abi::Argument {
                object: buffer.raw().expect("host buffers are refused as arguments"),
                offset: buffer.offset(),
                size: buffer.size(),
                ..blank(ArgumentKind::BUFFER)
            },
            Self::Value { bytes, .. } => abi::Argument { value: Bytes::new(bytes), ..blank(ArgumentKind::VALUE) },
            Self::Local(size) => abi::Argument { size: *size, ..blank(ArgumentKind::LOCAL) },
            Self::Null => blank(ArgumentKind::NULL),
            Self::Image(image) => abi::Argument { object: image.raw(), ..blank(ArgumentKind::IMAGE) },
            Self::Sampler(sampler) => abi::Argument { sampler: *sampler, ..blank(ArgumentKind::SAMPLER) },
        }
    }
}

impl From<&Buffer> for Argument {
    fn from(buffer: &Buffer) -> Self {
        Self::Buffer(buffer.clone())
    }
}

impl From<&Image> for Argument {
    fn from(image: &Image) -> Self {
        Self::Image(image.clone())
    }
}

macro_rules! from_numbers {
    ($($number:ty => $scalar:ident),*) => {$(
        impl From<$number> for Argument {
            fn from(number: $number) -> Self {
                Self::Value { bytes: number.to_le_bytes().into(), scalar: Some(Scalar::$scalar) }
            }
        }
    )*};
}

from_numbers!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64, u64 => U64);
from_numbers!(f32 => F32, f64 => F64);
