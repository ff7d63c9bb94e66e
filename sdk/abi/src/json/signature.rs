//! What a kernel takes.

use serde::de::value::StringDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

use super::More;

/// A kernel's name, parameters and demands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signature {
    /// The kernel's name.
    pub name: String,
    /// Its parameters as written.
    pub parameters: Vec<Parameter>,
    /// Its `reqd_work_group_size`.
    pub required_local_size: Option<[u64; 3]>,
    /// If there are any, the kernel takes one more argument: a buffer with a `u64` counter for each.
    pub marker_sites: Vec<MarkerSite>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// One parameter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Parameter {
    /// Empty if the binary does not keep it.
    pub name: String,
    /// What sort of argument it takes.
    pub kind: ParameterKind,
    /// Its type as written, such as `float4*` or `image2d_t`.
    pub type_name: String,
    /// The number type of a value, or of what a pointer points at. `None` for a struct, `void`, or if unknown.
    #[serde(deserialize_with = "scalar_if_known")]
    pub scalar: Option<Scalar>,
    /// How many of `scalar` make a vector; `None` for a plain number.
    pub lanes: Option<u32>,
    /// The bytes of a value, or of what a pointer points at, if known.
    pub size: Option<u64>,
    /// The alignment of the same, if known.
    pub alignment: Option<u64>,
    /// The kernel only reads this buffer or image.
    pub read_only: bool,
    /// The kernel only writes this image.
    pub write_only: bool,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// A newer plugin may name a number type that this side lacks.
fn scalar_if_known<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Scalar>, D::Error> {
    let name = Option::<String>::deserialize(json)?;
    Ok(name.and_then(|name| Scalar::deserialize(StringDeserializer::<D::Error>::new(name)).ok()))
}

/// The sorts of argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ParameterKind {
    /// A global or constant pointer: a buffer, or null.
    Buffer,
    /// A pointer to local memory.
    Local,
    /// A number, a vector or a struct.
    Value,
    /// An image, of the kind that `type_name` names.
    Image,
    /// A sampler.
    Sampler,
    /// Unknown: any argument is passed on.
    #[default]
    #[serde(other)]
    Unknown,
}

/// A number type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names are the types")]
#[non_exhaustive]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl Scalar {
    /// Its size.
    pub const fn bytes(self) -> usize {
        match self {
            Scalar::I8 | Scalar::U8 => 1,
            Scalar::I16 | Scalar::U16 | Scalar::F16 | Scalar::Bf16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    /// Whether it is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::Bf16 | Scalar::F32 | Scalar::F64)
    }

    /// The number type and vector length of an OpenCL C type name such as `uint` or `float4`.
    pub fn from_opencl(name: &str) -> Option<(Scalar, Option<u32>)> {
        let base = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let scalar = match base {
            "char" | "signed char" => Scalar::I8,
            "uchar" | "unsigned char" => Scalar::U8,
            "short" => Scalar::I16,
            "ushort" | "unsigned short" => Scalar::U16,
            "int" => Scalar::I32,
            "uint" | "unsigned int" => Scalar::U32,
            "long" => Scalar::I64,
            "ulong" | "unsigned long" => Scalar::U64,
            "half" => Scalar::F16,
            "float" => Scalar::F32,
            "double" => Scalar::F64,
            _ => return None,
        };
        match &name[base.len()..] {
            "" => Some((scalar, None)),
            lanes @ ("2" | "3" | "4" | "8" | "16") => Some((scalar, lanes.parse().ok())),
            _ => None,
        }
    }
}

/// A place in the source where progress is counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MarkerSite {
    /// The function that holds it.
    pub function: String,
    /// `prolog`, `epilog` or `loop`.
    pub kind: String,
    /// Its line, or 0 if unknown.
    pub line: u32,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}
