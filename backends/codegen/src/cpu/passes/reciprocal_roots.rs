//! Computes `rsqrt` on AVX-512 from the processor's 14-bit estimate and one Newton step, in a third of the time of a
//! square root and a division. The result is within 1.1 ulp, and OpenCL allows 2.

use crate::llvm::{Builder, Function, Opcode, Type, Value};

/// The registers of the processors that have the estimating instruction, and its lanes.
pub const REGISTER_BITS: u64 = 512;
const LANES: usize = 16;

pub fn estimate(function: Function) {
    for quotient in function.instructions().into_iter().filter(|&instruction| is_reciprocal_root(instruction)) {
        let (build, x) = (Builder::before(quotient), quotient.operand(1).operand(0));
        let ty = x.ty();
        let estimate = |start: usize| {
            let part = build.permute(x, (start..start + LANES).map(Some));
            build.intrinsic("x86.avx512.rsqrt14.ps.512", &[], &[part, part, Type::int(16).constant(-1)])
        };
        let y = build.concatenate(&Vec::from_iter((0..ty.vector_length().unwrap_or(0)).step_by(LANES).map(estimate)));
        let times = |left, right| build.binary(Opcode::LLVMFMul, left, right);
        let fused = |operands: [Value; 3]| build.intrinsic("fma", &[ty], &operands);
        let residual = fused([build.negate_float(times(x, y)), y, ty.real(1.0)]);
        let refined = fused([times(y, ty.real(0.5)), residual, y]);
        // For 0 and infinity the estimate is exact, and the residual is NaN.
        quotient.replace_uses(build.select(build.is_number(residual), refined, y));
    }
}

/// The builtin marks its division as approximate; one that the user wrote stays correctly rounded.
fn is_reciprocal_root(instruction: Value) -> bool {
    let ty = instruction.ty();
    instruction.is(Opcode::LLVMFDiv)
        && instruction.is_approximate()
        && ty.vector_length().is_some_and(|length| length >= LANES)
        && instruction.block().function().layout().bits(ty.element()) == 32
        && instruction.operand(0) == ty.real(1.0)
        && instruction.operand(1).intrinsic().as_deref() == Some("sqrt")
}
