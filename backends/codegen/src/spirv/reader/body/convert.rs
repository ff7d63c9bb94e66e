//! Conversions between numbers, and casts between pointers.

use spirv::{Decoration, Op};

use super::builder::{Builder, Operation};
use crate::spirv::error::{Result, invalid};
use crate::spirv::reader::types::{I64, Sign, Type};
use crate::spirv::reader::value::Value;

const LOST_SIGN: &str = "clang's SPIR-V does not record whether the argument of an integer `convert_*_sat` is signed, \
    so it is taken as signed; an unsigned argument with its top bit set gives a wrong result. \
    `kernmux compile --target spirv` keeps the sign";

const WRONG_EXTENSION: &str = "clang's SPIR-V widens the argument of `convert_*` with zeros if the result is signed, and \
    with its top bit if not; a vector with a top bit set may give a wrong result. \
    `kernmux compile --target spirv` keeps the sign";

/// The suffix of OpenCL C's conversions for a rounding mode.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize);
    suffix.copied().ok_or_else(|| invalid!("there is no rounding mode {mode}"))
}

/// The LLVM cast between two types of which one is a pointer. None is needed within an address space.
pub fn pointer_cast(from: &Type, to: &Type) -> Option<&'static str> {
    match (from, to) {
        (Type::Pointer(from, _), Type::Pointer(to, _)) => (from != to).then_some("addrspacecast"),
        (Type::Pointer(..), _) => Some("ptrtoint"),
        _ => Some("inttoptr"),
    }
}

impl Builder<'_> {
    pub fn convert(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let ([value], op, ty) = (self.first(operation.operands)?, operation.op, &operation.ty);
        let mut from = Sign::signed_if(matches!(op, Op::ConvertSToF | Op::SConvert | Op::SatConvertSToU));
        let to = Sign::signed_if(matches!(op, Op::ConvertFToS | Op::SConvert | Op::SatConvertUToS));
        let changes_sign = matches!(op, Op::SatConvertSToU | Op::SatConvertUToS);
        let decorated = self.module.is_decorated(operation.id, Decoration::SaturatedConversion);
        if changes_sign && decorated && self.module.from_clang {
            self.output.warn(LOST_SIGN);
            from = Sign::Signed;
        }
        let saturation = if (changes_sign || decorated) && !ty.is_float() { "_sat" } else { "" };
        let rounding = match self.module.decoration_word(operation.id, Decoration::FPRoundingMode) {
            Some(mode) if ty.is_float() || value.ty.is_float() => rounding_suffix(mode)?,
            _ => "",
        };
        if !saturation.is_empty() || !rounding.is_empty() {
            let name = format!("convert_{}{saturation}{rounding}", ty.opencl_name(to));
            return self.pure_builtin(&name, ty, &[value], from);
        }
        // The language has no casts between vectors, so this was a builtin. A scalar's may be a cast, which is right.
        let is_vector_resize = matches!(op, Op::UConvert | Op::SConvert) && ty.lanes() > 1;
        if self.module.from_clang && is_vector_resize && value.ty.bits()? < ty.bits()? {
            self.output.warn(WRONG_EXTENSION);
        }
        let opcode = match op {
            Op::ConvertFToU => "fptoui",
            Op::ConvertFToS => "fptosi",
            Op::ConvertSToF => "sitofp",
            Op::ConvertUToF => "uitofp",
            Op::FConvert if value.ty.bits()? < ty.bits()? => "fpext",
            Op::FConvert if value.ty.bits()? > ty.bits()? => "fptrunc",
            _ => return self.resize(value, ty, from),
        };
        Ok(self.cast(opcode, &value, ty))
    }

    pub fn reinterpret(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let ([value], ty) = (self.first(operation.operands)?, &operation.ty);
        match (&value.ty, ty) {
            // A pointer and a vector meet through a 64-bit integer.
            (Type::Pointer(..), Type::Vector(..)) | (Type::Vector(..), Type::Pointer(..)) => {
                let number = self.recast(value, &I64);
                Ok(self.recast(number, ty))
            }
            _ => Ok(self.recast(value, ty)),
        }
    }

    /// The same bits, or the same address, under another type.
    pub fn recast(&mut self, value: Value, ty: &Type) -> Value {
        let opcode = match (&value.ty, ty) {
            (Type::Pointer(..), _) | (_, Type::Pointer(..)) => pointer_cast(&value.ty, ty),
            (from, to) => (from != to).then_some("bitcast"),
        };
        match opcode {
            Some(opcode) => self.cast(opcode, &value, ty),
            None => value.retyped(ty),
        }
    }
}
