//! Typed values. Constants keep their structure, so that specialisation can compute with them.

use std::fmt::{self, Display};
use std::rc::Rc;

use super::types::{I32, Type};
use crate::spirv::error::{Result, invalid};

/// A value. It displays as a typed LLVM operand, such as `i32 7`.
#[derive(Debug, Clone)]
pub struct Value {
    pub ty: Type,
    pub form: Form,
}

#[derive(Debug, Clone)]
pub enum Form {
    /// A register, a symbol or a constant expression, as IR text.
    Text(Rc<str>),
    /// A scalar constant's bits, zero-extended.
    Bits(u64),
    Members(Rc<[Value]>),
    Zero,
    Undefined,
}

impl Value {
    pub fn text(ty: Type, text: impl Into<Rc<str>>) -> Self {
        Self { ty, form: Form::Text(text.into()) }
    }

    /// A scalar constant, cut to the width of its type.
    pub fn from_bits(ty: Type, bits: u64) -> Result<Self> {
        if ty.lanes() != 1 {
            return Err(invalid!("`{ty}` stands where a scalar is needed"));
        }
        let bits = bits & u64::MAX >> (64 - ty.bits()?);
        Ok(Self { ty, form: Form::Bits(bits) })
    }

    pub fn int(value: u32) -> Self {
        Self { ty: I32, form: Form::Bits(value.into()) }
    }

    pub fn zero(ty: Type) -> Self {
        Self { ty, form: Form::Zero }
    }

    pub fn undefined(ty: Type) -> Self {
        Self { ty, form: Form::Undefined }
    }

    pub fn composite(ty: Type, members: Vec<Value>) -> Result<Self> {
        if ty.member_count()? != members.len() as u64 {
            return Err(invalid!("`{ty}` is given {} members", members.len()));
        }
        let fit = |(index, member): (u64, Value)| match ty.member(index)? {
            wanted if member.ty.to_string() == wanted.to_string() => Ok(member),
            // clang gives each element of a table its own struct type, if they point at strings of different lengths.
            wanted @ (Type::Struct(_) | Type::Array(..)) if let Form::Members(parts) = &member.form => {
                Self::composite(wanted.clone(), parts.to_vec())
            }
            _ => Err(invalid!("member {index} of `{ty}` is given a `{}`", member.ty)),
        };
        let members = (0..).zip(members).map(fit).collect::<Result<_>>()?;
        Ok(Self { ty, form: Form::Members(members) })
    }

    /// The bits of a scalar constant.
    pub fn bits(&self) -> Option<u64> {
        match self.form {
            Form::Bits(bits) => Some(bits),
            Form::Zero if self.ty.lanes() == 1 && self.ty.bits().is_ok() => Some(0),
            _ => None,
        }
    }

    /// The bits of an operand that must be a scalar constant; `role` names it for the error.
    pub fn constant(&self, role: &str) -> Result<u64> {
        self.bits().ok_or_else(|| invalid!("{role} is not a constant"))
    }

    /// One member of a constant composite.
    pub fn member(&self, index: u64) -> Result<Value> {
        let ty = self.ty.member(index)?.clone();
        match &self.form {
            Form::Members(members) => Ok(members[index as usize].clone()),
            Form::Zero => Ok(Self::zero(ty)),
            Form::Undefined => Ok(Self::undefined(ty)),
            Form::Text(_) | Form::Bits(_) => Err(invalid!("`{self}` is not a constant composite")),
        }
    }

    /// The same value under another type that LLVM spells alike.
    pub fn retyped(self, ty: &Type) -> Self {
        match self.form {
            Form::Members(_) if self.ty != *ty => Self::text(ty.clone(), self.bare()),
            form => Self { ty: ty.clone(), form },
        }
    }

    /// The operand without its type.
    pub fn bare(&self) -> String {
        match (&self.form, &self.ty) {
            (Form::Text(text), _) => text.to_string(),
            (Form::Undefined, _) => "undef".into(),
            (Form::Zero, Type::Pointer(..)) => "null".into(),
            (Form::Zero, Type::Int(_)) => "0".into(),
            (Form::Zero, _) => "zeroinitializer".into(),
            (Form::Bits(bits), Type::Float(16)) => format!("0xH{bits:04X}"),
            (Form::Bits(bits), Type::Float(32)) => format!("0x{:016X}", widen_float(*bits as u32)),
            (Form::Bits(bits), Type::Float(_)) => format!("0x{bits:016X}"),
            (Form::Bits(bits), Type::Int(width)) => sign_extend(*bits, *width).to_string(),
            (Form::Bits(bits), _) => (*bits != 0).to_string(),
            (Form::Members(members), Type::Vector(..)) => format!("<{}>", list(members.iter())),
            (Form::Members(members), Type::Array(..)) => format!("[{}]", list(members.iter())),
            (Form::Members(members), Type::Struct(layout)) if layout.packed => {
                format!("<{{ {} }}>", list(members.iter()))
            }
            (Form::Members(members), _) => format!("{{ {} }}", list(members.iter())),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.bare())
    }
}

/// The items, separated by commas.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// LLVM writes a `float` as the bits of the equal `double`. A hardware conversion would quieten signalling NaNs.
fn widen_float(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if value.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(value).to_bits()
    }
}
