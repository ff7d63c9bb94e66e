//! The `OpenCL.std` instruction set, which maps almost name for name onto OpenCL C's builtins.

use spirv::OpenclStd100Op as Std;

use super::builder::{Argument, Builder, Effects, Operation};
use super::convert::rounding_suffix;
use crate::spirv::binary::Operands;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::reader::types::{I32, I64, Sign, Type};
use crate::spirv::reader::value::{Value, list};

/// Whether an instruction set only describes the program.
fn is_descriptive(set: &str) -> bool {
    set.starts_with("NonSemantic.") || ["OpenCL.DebugInfo.100", "SPIRV.debug", "DebugInfo"].contains(&set)
}

/// The builtin's name, and the sign of its integer arguments.
fn builtin_name(op: Std) -> (String, Sign) {
    let name = match op {
        Std::fclamp => "clamp".into(),
        Std::fmax_common => "max".into(),
        Std::fmin_common => "min".into(),
        _ => format!("{op:?}"),
    };
    match name.split_once('_') {
        Some(("s", name)) => (name.into(), Sign::Signed),
        Some(("u", name)) => (name.into(), Sign::Unsigned),
        _ => (name, Sign::Signed),
    }
}

/// The lane count in a builtin's name, which scalars leave out.
fn lane_suffix(ty: &Type) -> String {
    if ty.lanes() == 1 { String::new() } else { ty.lanes().to_string() }
}

impl Builder<'_> {
    pub fn extended(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let (set, number) = (operation.operands.word(0)?, operation.operands.word(1)?);
        match self.module.instruction_sets.get(&set).map(String::as_str) {
            Some("OpenCL.std") => {}
            Some(set) if is_descriptive(set) => return Ok(Value::undefined(operation.ty.clone())),
            Some(set) => return Err(unsupported!("the instruction set `{set}`")),
            None => return Err(invalid!("%{set} is not an instruction set")),
        }
        let op = Std::from_u32(number).ok_or_else(|| unsupported!("instruction {number} of OpenCL.std"))?;
        let (ty, operands) = (&operation.ty, operation.operands.skip(2));
        match op {
            // `mad` is how llvm-spirv writes a contraction, and `fma` how clang does.
            Std::mad | Std::fma => {
                let (values, flags) = (self.first::<3>(operands)?, self.flags(operation));
                Ok(self.intrinsic(if op == Std::mad { "fmuladd" } else { "fma" }, &flags, ty, &values))
            }
            Std::vloadn | Std::vload_half | Std::vload_halfn | Std::vloada_halfn => self.vector_load(op, ty, operands),
            Std::vstoren | Std::vstore_half | Std::vstore_halfn | Std::vstorea_halfn => self.vector_store(op, operands),
            Std::vstore_half_r | Std::vstore_halfn_r | Std::vstorea_halfn_r => self.vector_store(op, operands),
            Std::printf => self.printf(operands),
            Std::prefetch => Ok(Value::undefined(Type::Void)),
            _ => self.library_call(op, ty, operands),
        }
    }

    fn library_call(&mut self, op: Std, ty: &Type, operands: Operands<'_>) -> Result<Value> {
        let ((name, sign), values) = (builtin_name(op), self.all(operands)?);
        let (count, mut effects, mut arguments) = (values.len(), Effects::None, Vec::new());
        for (index, value) in values.into_iter().enumerate() {
            let argument = match op {
                _ if index + 1 < count => Argument::new(value, sign),
                Std::nan | Std::shuffle | Std::shuffle2 | Std::s_upsample => Argument::new(value, Sign::Unsigned),
                Std::fract | Std::modf | Std::sincos => Argument::pointer(value, ty, false),
                Std::frexp | Std::lgamma_r | Std::remquo => Argument::pointer(value, &ty.with_scalar(I32), false),
                _ => Argument::new(value, sign),
            }?;
            if argument.value.ty.pointer().is_ok() {
                effects = Effects::Some;
            }
            arguments.push(argument);
        }
        Ok(self.builtin(&name, ty, arguments, effects))
    }

    fn offset(&mut self, offset: Value) -> Result<Argument> {
        Argument::new(self.resize(offset, &I64, Sign::Unsigned)?, Sign::Unsigned)
    }

    fn vector_load(&mut self, op: Std, ty: &Type, operands: Operands<'_>) -> Result<Value> {
        let [offset, address] = self.first(operands)?;
        let (stem, element) = match op {
            Std::vloadn => ("vload", ty.scalar()),
            Std::vloada_halfn if ty.lanes() > 1 => ("vloada_half", &Type::Float(16)),
            _ => ("vload_half", &Type::Float(16)),
        };
        let arguments = vec![self.offset(offset)?, Argument::pointer(address, element, true)?];
        Ok(self.builtin(&format!("{stem}{}", lane_suffix(ty)), ty, arguments, Effects::Some))
    }

    fn vector_store(&mut self, op: Std, operands: Operands<'_>) -> Result<Value> {
        let [data, offset, address] = self.first(operands)?;
        let (stem, element) = match op {
            Std::vstoren => ("vstore", data.ty.scalar().clone()),
            Std::vstorea_halfn | Std::vstorea_halfn_r if data.ty.lanes() > 1 => ("vstorea_half", Type::Float(16)),
            _ => ("vstore_half", Type::Float(16)),
        };
        let rounding = operands.optional(3).map_or(Ok(""), rounding_suffix)?;
        let name = format!("{stem}{}{rounding}", lane_suffix(&data.ty));
        let arguments = vec![
            Argument::new(data, Sign::Signed)?,
            self.offset(offset)?,
            Argument::pointer(address, &element, false)?,
        ];
        Ok(self.builtin(&name, &Type::Void, arguments, Effects::Some))
    }

    fn printf(&mut self, operands: Operands<'_>) -> Result<Value> {
        let (format, values) = (self.operand(operands, 0)?.ty, self.all(operands)?);
        self.output.declare("printf", || format!("declare spir_func i32 @printf({format}, ...) convergent nounwind"));
        Ok(self.emit(&I32, format!("call spir_func i32 ({format}, ...) @printf({})", list(values))))
    }
}
