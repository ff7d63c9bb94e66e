//! How large an integer can be.

use crate::llvm::{Opcode, Value};

/// How many operations deep a value is followed.
const DEEPEST: usize = 8;

/// How many of the low bits may be set in each element of a vector of integers.
pub fn significant_bits(vector: Value) -> u32 {
    at_depth(vector, 0)
}

fn element_bits(vector: Value) -> u32 {
    vector.ty().element().int_bits().expect("integers")
}

fn at_depth(vector: Value, depth: usize) -> u32 {
    use Opcode::*;
    let number = |vector: Value| vector.splatted()?.as_uint();
    if let Some(number) = number(vector) {
        return u64::BITS - number.leading_zeros();
    }
    let all = element_bits(vector);
    let of = |operand: usize| at_depth(vector.operand(operand), depth + 1);
    let shift = || number(vector.operand(1)).filter(|&shift| shift < all.into()).map(|shift| shift as u32);
    let bound = match vector.opcode().filter(|_| vector.is_instruction() && depth < DEEPEST) {
        Some(LLVMZExt | LLVMTrunc | LLVMUDiv) => of(0),
        Some(LLVMSExt) => Some(of(0)).filter(|&bits| bits < element_bits(vector.operand(0))).unwrap_or(all),
        Some(LLVMAnd | LLVMURem) => of(0).min(of(1)),
        Some(LLVMOr | LLVMXor) => of(0).max(of(1)),
        Some(LLVMSelect) => of(1).max(of(2)),
        Some(LLVMLShr) => of(0).saturating_sub(shift().unwrap_or(0)),
        Some(LLVMShl) => shift().map_or(all, |shift| of(0) + shift),
        Some(LLVMCall) if vector.intrinsic().as_deref() == Some("umin") => of(0).min(of(1)),
        _ => all,
    };
    bound.min(all)
}
