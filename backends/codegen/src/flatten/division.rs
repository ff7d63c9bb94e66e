//! Makes integer division safe. OpenCL C leaves the value of `x / 0` and `INT_MIN / -1` open, but they must not trap.

use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};

pub fn guard(module: &Module) {
    let divisions = module.instructions().into_iter().filter(|instruction| instruction.is_division());
    for division in divisions.filter(|division| !division.operand(1).is_constant()) {
        match division.is(Opcode::LLVMSDiv) || division.is(Opcode::LLVMSRem) {
            true => guard_signed(division),
            false => guard_unsigned(division),
        }
    }
}

fn guard_unsigned(division: Value) {
    let (divisor, ty) = (division.operand(1), division.ty());
    division.set_operand(1, Builder::before(division).intrinsic("umax", &[ty], &[divisor, ty.constant(1)]));
}

/// The new divisor depends on the old alone, so one that all work-items share stays shared.
fn guard_signed(division: Value) {
    let (builder, ty, divisor) = (Builder::before(division), division.ty(), division.operand(1));
    let is_zero_or_minus_one =
        builder.compare(IntPredicate::LLVMIntULT, builder.add(divisor, ty.constant(1)), ty.constant(2));
    division.set_operand(1, builder.select(is_zero_or_minus_one, ty.constant(1), divisor));
    if division.is(Opcode::LLVMSDiv) {
        let is_minus_one = builder.compare(IntPredicate::LLVMIntEQ, divisor, ty.constant(-1));
        let dividend = division.operand(0);
        division.set_operand(0, builder.select(is_minus_one, builder.sub(ty.zero(), dividend), dividend));
    }
}
