//! SPIR-V types, and their spellings in LLVM IR and OpenCL C.

use std::fmt::{self, Display};
use std::rc::Rc;

use spirv::{Dim, StorageClass};

use super::module::named;
use crate::spirv::binary::{Id, Operands};
use crate::spirv::error::{Result, invalid, unsupported};

pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

/// An address space, numbered as in `spir64`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Private = 0,
    Global = 1,
    Constant = 2,
    Local = 3,
    Generic = 4,
}

impl Space {
    pub fn of(class: u32) -> Result<Self> {
        Ok(match StorageClass::from_u32(class) {
            // Built-in variables, the only inputs, are copied to private memory where their address is taken.
            Some(StorageClass::Function | StorageClass::Input) => Self::Private,
            Some(StorageClass::CrossWorkgroup) => Self::Global,
            Some(StorageClass::UniformConstant) => Self::Constant,
            Some(StorageClass::Workgroup) => Self::Local,
            Some(StorageClass::Generic) => Self::Generic,
            other => return Err(unsupported!("the storage class {}", named(other, class))),
        })
    }
}

/// Whether an integer is signed, which SPIR-V says in each operation and OpenCL C in each type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn signed_if(signed: bool) -> Self {
        if signed { Self::Signed } else { Self::Unsigned }
    }
}

/// A type. It displays as LLVM IR.
#[derive(Debug, Clone, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Rc<Type>, u32),
    Array(Rc<Type>, u64),
    Struct(Rc<Struct>),
    /// The pointee stays an id, since a struct may point to itself.
    Pointer(Space, Id),
    Image(Image),
    Sampler,
    SampledImage,
    Event,
    Function,
}

#[derive(Debug)]
pub struct Struct {
    /// The name in LLVM IR, without its `%`. No two structs share one.
    pub symbol: String,
    /// The name in OpenCL C.
    pub name: String,
    pub members: Vec<Type>,
    pub packed: bool,
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.symbol == other.symbol
    }
}

impl Type {
    /// The type of one lane; a scalar is its own.
    pub fn scalar(&self) -> &Type {
        match self {
            Self::Vector(element, _) => element,
            other => other,
        }
    }

    pub fn lanes(&self) -> u32 {
        match self {
            Self::Vector(_, lanes) => *lanes,
            _ => 1,
        }
    }

    /// `scalar`, with as many lanes as this type has.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match self {
            Self::Vector(_, lanes) => Self::Vector(Rc::new(scalar), *lanes),
            _ => scalar,
        }
    }

    /// The width of one lane.
    pub fn bits(&self) -> Result<u32> {
        match self.scalar() {
            Self::Bool => Ok(1),
            Self::Int(bits) | Self::Float(bits) => Ok(*bits),
            _ => Err(invalid!("`{self}` stands where a number is needed")),
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar(), Self::Float(_))
    }

    pub fn pointer(&self) -> Result<(Space, Id)> {
        match self {
            Self::Pointer(space, pointee) => Ok((*space, *pointee)),
            _ => Err(invalid!("`{self}` stands where a pointer is needed")),
        }
    }

    /// The number of direct members of a composite.
    pub fn member_count(&self) -> Result<u64> {
        match self {
            Self::Vector(_, lanes) => Ok(u64::from(*lanes)),
            Self::Array(_, length) => Ok(*length),
            Self::Struct(layout) => Ok(layout.members.len() as u64),
            _ => Err(invalid!("`{self}` has no members")),
        }
    }

    pub fn member(&self, index: u64) -> Result<&Type> {
        match self {
            Self::Vector(element, _) | Self::Array(element, _) if index < self.member_count()? => Ok(element),
            Self::Struct(layout) if index < self.member_count()? => Ok(&layout.members[index as usize]),
            _ => Err(invalid!("`{self}` has no member {index}")),
        }
    }

    /// The part of an intrinsic's name that selects this type, such as `v4f32`.
    pub fn intrinsic_suffix(&self) -> String {
        match self {
            Self::Vector(element, lanes) => format!("v{lanes}{}", element.intrinsic_suffix()),
            Self::Float(bits) => format!("f{bits}"),
            Self::Pointer(space, _) => format!("p{}", *space as u32),
            other => other.to_string(),
        }
    }

    /// The name in OpenCL C. A pointer is `void*`, and an array takes the name of its elements.
    pub fn opencl_name(&self, sign: Sign) -> String {
        let integer = |name: &str| if sign == Sign::Signed { name.to_owned() } else { format!("u{name}") };
        match self {
            Self::Bool => "bool".into(),
            Self::Int(8) => integer("char"),
            Self::Int(16) => integer("short"),
            Self::Int(32) => integer("int"),
            Self::Int(_) => integer("long"),
            Self::Vector(element, lanes) => format!("{}{lanes}", element.opencl_name(sign)),
            Self::Array(element, _) => element.opencl_name(sign),
            Self::Struct(layout) => layout.name.clone(),
            Self::Pointer(..) => "void*".into(),
            Self::Image(image) => format!("{}_t", image.kind()),
            Self::Sampler => "sampler_t".into(),
            Self::Event => "event_t".into(),
            Self::Void | Self::Float(_) | Self::SampledImage | Self::Function => self.to_string(),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Bool => f.write_str("i1"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(16) => f.write_str("half"),
            Self::Float(32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Vector(element, lanes) => write!(f, "<{lanes} x {element}>"),
            Self::Array(element, length) => write!(f, "[{length} x {element}]"),
            Self::Struct(layout) => write!(f, "%{}", layout.symbol),
            Self::Pointer(Space::Private, _) => f.write_str("ptr"),
            Self::Pointer(space, _) => write!(f, "ptr addrspace({})", *space as u32),
            Self::Image(Image { dim, depth, arrayed, access }) => {
                let (dim, depth, arrayed) = (*dim as u32, u32::from(*depth), u32::from(*arrayed));
                write!(f, "target(\"spirv.Image\", void, {dim}, {depth}, {arrayed}, 0, 0, 0, {})", *access as u32)
            }
            Self::Sampler => f.write_str("target(\"spirv.Sampler\")"),
            Self::SampledImage => f.write_str("target(\"spirv.SampledImage\")"),
            Self::Event => f.write_str("target(\"spirv.Event\")"),
            Self::Function => f.write_str("function"),
        }
    }
}

/// What a kernel may do with an image, numbered as in SPIR-V.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly = 0,
    WriteOnly = 1,
    ReadWrite = 2,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Image {
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub access: Access,
}

impl Image {
    /// Reads the operands of `OpTypeImage` that follow its sampled type.
    pub fn new(operands: Operands<'_>) -> Result<Self> {
        let dim = match Dim::from_u32(operands.word(0)?) {
            Some(dim @ (Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimBuffer)) => dim,
            other => return Err(unsupported!("images of the kind {}", named(other, operands.word(0)?))),
        };
        if operands.word(3)? != 0 {
            return Err(unsupported!("multisampled images"));
        }
        let access = match operands.optional(6) {
            Some(1) => Access::WriteOnly,
            Some(2) => Access::ReadWrite,
            _ => Access::ReadOnly,
        };
        Ok(Self { dim, depth: operands.word(1)? == 1, arrayed: operands.word(2)? == 1, access })
    }

    /// The OpenCL C type without its `_t`, such as `image2d_array`.
    pub fn kind(&self) -> String {
        let buffer = if self.dim == Dim::DimBuffer { "_buffer" } else { "" };
        let array = if self.arrayed { "_array" } else { "" };
        let depth = if self.depth { "_depth" } else { "" };
        format!("image{}d{buffer}{array}{depth}", self.dimensions())
    }

    pub fn dimensions(&self) -> usize {
        match self.dim {
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            _ => 1,
        }
    }
}
