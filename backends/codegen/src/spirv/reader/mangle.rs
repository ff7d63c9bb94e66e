//! The Itanium names that clang gives OpenCL C's overloaded builtins.

use super::types::{Access, Sign, Space, Type};
use crate::spirv::error::{Result, invalid};

/// A parameter's type, with as much detail as its mangled name holds.
#[derive(Debug, Clone, PartialEq)]
pub enum CType {
    Scalar(&'static str),
    Vector(u32, &'static str),
    /// An enumeration or an opaque type.
    Named(String),
    /// A type with its address space and `const`, already mangled.
    Qualified(String, Box<CType>),
    Pointer(Box<CType>),
}

impl CType {
    pub fn of(ty: &Type, sign: Sign) -> Result<Self> {
        let pick = |signed, unsigned| if sign == Sign::Signed { signed } else { unsigned };
        let scalar = match ty.scalar() {
            Type::Int(8) => pick("c", "h"),
            Type::Int(16) => pick("s", "t"),
            Type::Int(32) => pick("i", "j"),
            Type::Int(_) => pick("l", "m"),
            Type::Float(16) => "Dh",
            Type::Float(32) => "f",
            Type::Float(_) => "d",
            Type::Sampler => return Ok(Self::Named("ocl_sampler".into())),
            Type::Event => return Ok(Self::Named("ocl_event".into())),
            Type::Image(image) => {
                let access = match image.access {
                    Access::ReadOnly => "ro",
                    Access::WriteOnly => "wo",
                    Access::ReadWrite => "rw",
                };
                return Ok(Self::Named(format!("ocl_{}_{access}", image.kind())));
            }
            _ => return Err(invalid!("no builtin takes a `{ty}` here")),
        };
        Ok(if ty.lanes() == 1 { Self::Scalar(scalar) } else { Self::Vector(ty.lanes(), scalar) })
    }

    /// A pointer to this type.
    pub fn behind(self, space: Space, constant: bool) -> Self {
        let mut qualifiers = if space == Space::Private { String::new() } else { format!("U3AS{}", space as u32) };
        if constant {
            qualifiers.push('K');
        }
        let pointee = if qualifiers.is_empty() { self } else { Self::Qualified(qualifiers, Box::new(self)) };
        Self::Pointer(Box::new(pointee))
    }

    /// Spells the type, or refers back to where an earlier parameter did.
    fn encode<'t>(&'t self, seen: &mut Vec<&'t CType>) -> String {
        match seen.iter().position(|earlier| *earlier == self) {
            Some(0) => return "S_".into(),
            // The number is in base 36, but no builtin has ten distinct types.
            Some(index) => return format!("S{}_", index - 1),
            None => {}
        }
        let text = match self {
            Self::Scalar(code) => return (*code).into(),
            Self::Vector(lanes, code) => format!("Dv{lanes}_{code}"),
            Self::Named(name) => format!("{}{name}", name.len()),
            Self::Qualified(qualifiers, inner) => format!("{qualifiers}{}", inner.encode(seen)),
            Self::Pointer(pointee) => format!("P{}", pointee.encode(seen)),
        };
        seen.push(self);
        text
    }
}

/// The symbol of one overload of a builtin.
pub fn mangle<'t>(name: &str, parameters: impl IntoIterator<Item = &'t CType>) -> String {
    let mut seen = Vec::new();
    let encoded: String = parameters.into_iter().map(|parameter| parameter.encode(&mut seen)).collect();
    format!("_Z{}{name}{}", name.len(), if encoded.is_empty() { "v" } else { &encoded })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_clang() {
        let (float4, size) = (CType::Vector(4, "f"), CType::Scalar("m"));
        assert_eq!(mangle("get_work_dim", []), "_Z12get_work_dimv");
        assert_eq!(mangle("select", [&float4, &float4, &CType::Vector(4, "i")]), "_Z6selectDv4_fS_Dv4_i");
        assert_eq!(mangle("fract", [&float4, &float4.clone().behind(Space::Private, false)]), "_Z5fractDv4_fPS_");
        let (to, from) = (float4.clone().behind(Space::Local, false), float4.behind(Space::Global, true));
        assert_eq!(
            mangle("async_work_group_copy", [&to, &from, &size, &CType::Named("ocl_event".into())]),
            "_Z21async_work_group_copyPU3AS3Dv4_fPU3AS1KS_m9ocl_event"
        );
        let (image, int4) = (CType::Named("ocl_image3d_wo".into()), CType::Vector(4, "i"));
        assert_eq!(mangle("write_imagei", [&image, &int4, &int4]), "_Z12write_imagei14ocl_image3d_woDv4_iS0_");
    }
}
