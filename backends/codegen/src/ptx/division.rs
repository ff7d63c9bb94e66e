//! Divides floats with `div.full`, within 2 ulp, wherever the source allows OpenCL's 2.5. An exact quotient takes a
//! branch and some ten instructions more.

use crate::llvm::{Builder, Function, Opcode};

/// Comes after optimisation, so that LLVM has folded what it can exactly.
pub fn approximate(entry: Function) {
    for division in entry.instructions() {
        let is_single = || entry.layout().bits(division.ty().element()) == 32;
        if !(division.is(Opcode::LLVMFDiv) && division.metadata("fpmath").is_some() && is_single()) {
            continue;
        }
        let builder = Builder::before(division);
        let [dividends, divisors] = [0, 1].map(|side| builder.leaves(division.operand(side)));
        let mut quotients =
            dividends.into_iter().zip(divisors).map(|(x, y)| builder.intrinsic("nvvm.div.full", &[], &[x, y]));
        division.replace_uses(builder.compose(division.ty(), &mut quotients));
        division.erase();
    }
}
