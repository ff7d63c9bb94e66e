//! Evaluates `OpSpecConstantOp`. The result may size an array, and LLVM's constant expressions cover too little.

use spirv::Op;

use super::body::{address_operands, pointer_cast};
use super::globals::Globals;
use super::module::named;
use super::types::Type;
use super::value::{Form, Value, sign_extend};
use crate::spirv::binary::Operands;
use crate::spirv::error::{Result, invalid, unsupported};

/// The largest composite that is taken apart to replace one member.
const MAX_EXPANDED_MEMBERS: u64 = 1 << 16;

/// `operands` are an opcode and that operation's operands.
pub fn fold(globals: &Globals, ty: &Type, operands: Operands<'_>, from_clang: bool) -> Result<Value> {
    let (opcode, operands) = (operands.word(0)?, operands.skip(1));
    let argument = |index| globals.constant(operands.word(index)?);
    let arguments = || operands.0.iter().map(|&id| globals.constant(id)).collect::<Result<Vec<_>>>();
    match Op::from_u32(opcode) {
        Some(Op::CompositeExtract) => {
            operands.skip(1).0.iter().try_fold(argument(0)?, |value, &index| value.member(index.into()))
        }
        Some(Op::CompositeInsert) => insert(&argument(1)?, operands.skip(2).0, argument(0)?),
        Some(Op::VectorShuffle) => shuffle(ty, &argument(0)?, &argument(1)?, operands.skip(2).0),
        Some(op @ (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain)) => {
            address(globals, op, ty, &arguments()?, from_clang)
        }
        Some(Op::Select) if argument(0)?.ty == Type::Bool => {
            argument(if argument(0)?.constant("a condition")? != 0 { 1 } else { 2 })
        }
        Some(_) if ty.pointer().is_ok() || argument(0)?.ty.pointer().is_ok() => {
            let from = argument(0)?;
            Ok(match pointer_cast(&from.ty, ty) {
                Some(cast) => Value::text(ty.clone(), format!("{cast} ({from} to {ty})")),
                None => from.retyped(ty),
            })
        }
        Some(Op::Bitcast) if ty.lanes() != argument(0)?.ty.lanes() => {
            Ok(Value::text(ty.clone(), format!("bitcast ({} to {ty})", argument(0)?)))
        }
        Some(op) => lanewise(op, ty, &arguments()?),
        None => Err(unsupported!("the constant operation {}", named(None::<Op>, opcode))),
    }
}

fn insert(composite: &Value, path: &[u32], new: Value) -> Result<Value> {
    let Some((&index, deeper)) = path.split_first() else { return Ok(new) };
    let count = composite.ty.member_count()?;
    if count > MAX_EXPANDED_MEMBERS {
        return Err(unsupported!("a constant insertion into {count} members"));
    }
    let replaced = insert(&composite.member(index.into())?, deeper, new)?;
    let mut members = (0..count).map(|index| composite.member(index)).collect::<Result<Vec<_>>>()?;
    members[index as usize] = replaced;
    Value::composite(composite.ty.clone(), members)
}

fn shuffle(ty: &Type, first: &Value, second: &Value, picks: &[u32]) -> Result<Value> {
    let pick = |&index: &u32| match index.checked_sub(first.ty.lanes()) {
        _ if index == u32::MAX => Ok(Value::undefined(ty.scalar().clone())),
        Some(index) => second.member(index.into()),
        None => first.member(index.into()),
    };
    Value::composite(ty.clone(), picks.iter().map(pick).collect::<Result<_>>()?)
}

fn address(globals: &Globals, op: Op, ty: &Type, arguments: &[Value], from_clang: bool) -> Result<Value> {
    let operands = match arguments {
        // clang writes a byte offset into a variable as if it were an index into the variable's own type.
        [base, first, offset] if from_clang && is_byte_offset(globals, ty, first, offset)? => {
            format!("i8, {base}, {offset}")
        }
        _ => address_operands(globals, op, arguments)?,
    };
    Ok(Value::text(ty.clone(), format!("getelementptr ({operands})")))
}

fn is_byte_offset(globals: &Globals, result: &Type, first: &Value, offset: &Value) -> Result<bool> {
    let padded = first.bits() == Some(0) && first.ty == Type::Int(32);
    Ok(padded && offset.ty == Type::Int(64) && globals.pointee(result)? == Type::Int(8))
}

fn lanewise(op: Op, ty: &Type, arguments: &[Value]) -> Result<Value> {
    if ty.lanes() == 1 {
        return Value::from_bits(ty.clone(), scalar(op, ty, arguments)?);
    }
    let lane = |index: u32| {
        let scalars = arguments.iter().map(|value| value.member(index.into())).collect::<Result<Vec<_>>>()?;
        lanewise(op, ty.scalar(), &scalars)
    };
    Value::composite(ty.clone(), (0..ty.lanes()).map(lane).collect::<Result<_>>()?)
}

fn scalar(op: Op, ty: &Type, arguments: &[Value]) -> Result<u64> {
    let bits = |value: &Value| match value.form {
        Form::Undefined => Ok(0),
        _ => value.bits().ok_or_else(|| unsupported!("Op{op:?} on the address `{value}` in a constant")),
    };
    let (Some(first), Some(last)) = (arguments.first(), arguments.last()) else {
        return Err(invalid!("too few operands"));
    };
    let (a, b, width) = (bits(first)?, bits(last)?, first.ty.bits()?);
    let result = match (op, arguments) {
        (Op::Bitcast, _) => Some(a),
        (Op::Select, [_, chosen, _]) => Some(if a != 0 { bits(chosen)? } else { b }),
        _ if ty.is_float() || first.ty.is_float() => float(op, ty, &first.ty, a, b),
        (Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod, _) if b == 0 => {
            return Err(invalid!("a specialisation constant is divided by zero"));
        }
        _ => integer(op, width, a, b),
    };
    result.ok_or_else(|| unsupported!("Op{op:?} on `{}` in a constant", first.ty))
}

fn integer(op: Op, width: u32, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (sign_extend(a, width), sign_extend(b, width));
    let shift = b % u64::from(width);
    Some(match op {
        Op::UConvert => a,
        Op::SConvert => x as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a / b,
        Op::UMod => a % b,
        Op::SDiv => x.wrapping_div(y) as u64,
        Op::SRem => x.wrapping_rem(y) as u64,
        Op::SMod => match x.wrapping_rem(y) {
            rest if rest != 0 && (rest < 0) != (y < 0) => (rest + y) as u64,
            rest => rest as u64,
        },
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (x >> shift) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}

/// Single-precision arithmetic is done in double precision, which rounds to the same result for these operations.
fn float(op: Op, to: &Type, from: &Type, a: u64, b: u64) -> Option<u64> {
    let read = |bits: u64| match from {
        Type::Float(32) => Some(f64::from(f32::from_bits(bits as u32))),
        Type::Float(64) => Some(f64::from_bits(bits)),
        _ => None,
    };
    let write = |single: f32, double: f64| match to {
        Type::Float(32) => Some(single.to_bits().into()),
        Type::Float(64) => Some(double.to_bits()),
        _ => None,
    };
    let signed = sign_extend(a, from.bits().ok()?);
    let result = match op {
        Op::ConvertUToF => return write(a as f32, a as f64),
        Op::ConvertSToF => return write(signed as f32, signed as f64),
        Op::ConvertFToU => return Some(read(a)? as u64),
        Op::ConvertFToS => return Some(read(a)? as i64 as u64),
        Op::FConvert => read(a)?,
        Op::FNegate => -read(a)?,
        Op::FAdd => read(a)? + read(b)?,
        Op::FSub => read(a)? - read(b)?,
        Op::FMul => read(a)? * read(b)?,
        Op::FDiv => read(a)? / read(b)?,
        Op::FRem => read(a)? % read(b)?,
        Op::FMod => match (read(a)? % read(b)?, read(b)?) {
            (rest, divisor) if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) => rest + divisor,
            (rest, _) => rest,
        },
        _ => return None,
    };
    write(result as f32, result)
}
