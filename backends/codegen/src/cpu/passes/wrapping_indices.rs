//! Keeps LLVM's loop vectoriser from loops with an index that wraps round, such as `row[(i + n) & 255]`.
//!
//! It takes the index to be consecutive, on the strength of a test at run time. LLVM 22 drops that test where it makes a
//! like one for a wider number.

use crate::analysis::closure;
use crate::llvm::{Function, Opcode, Value};

pub fn keep_scalar(function: Function) {
    let phis = function.blocks().into_iter().flat_map(|block| block.phis());
    for counter in phis.filter(|phi| phi.ty().int_bits().is_some()) {
        let derived = closure([counter], results_of);
        let latches = counter.incoming().into_iter().filter(|(next, _)| derived.contains(next));
        let latches: Vec<Value> = latches.map(|(_, latch)| latch.terminator()).collect();
        let wrapped = closure(derived.into_iter().filter(|&value| may_wrap(value)), results_of);
        let steers = |user: &Value| user.is(Opcode::LLVMGetElementPtr);
        if wrapped.iter().any(|value| value.users().iter().any(steers)) {
            Value::set_loop_property(&latches, "llvm.loop.isvectorized", 1);
        }
    }
}

/// The numbers that are computed straight from `value`.
fn results_of(value: Value) -> Vec<Value> {
    let computes = |user: &Value| user.is_binary() || user.is_cast();
    let continues = |user: &Value| user.is(Opcode::LLVMPHI) && may_wrap(value);
    value.users().into_iter().filter(|user| computes(user) || continues(user)).collect()
}

/// Whether LLVM may see it as a number of fewer than 32 bits.
fn may_wrap(value: Value) -> bool {
    let masks = (value.is(Opcode::LLVMAnd) || value.is(Opcode::LLVMURem)) && value.operand(1).is_constant();
    let shifts_back =
        (value.is(Opcode::LLVMAShr) || value.is(Opcode::LLVMLShr)) && value.operand(0).is(Opcode::LLVMShl);
    let by_half_a_long = || value.operand(1).as_uint() == Some(32);
    masks || (shifts_back && !by_half_a_long()) || value.ty().int_bits().is_some_and(|bits| bits < 32)
}
