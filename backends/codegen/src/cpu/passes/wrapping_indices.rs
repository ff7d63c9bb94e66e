//! Keeps LLVM's loop vectoriser from loops that are steered by a number that wraps round, as in `row[(i + n) & 255]`.
//!
//! It takes such a number to count evenly, on the strength of a test at run time. LLVM 22 drops that test where it makes
//! a like one for a wider number.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::closure;
use crate::llvm::{Block, Function, Opcode, Value};

pub fn keep_scalar(function: Function) {
    let order: IndexMap<Block, usize> = function.entry().reachable(|_| true).into_iter().zip(0..).collect();
    for latch in function.blocks().into_iter().filter(|block| order.contains_key(block)) {
        for header in latch.successors().into_iter().filter(|next| order[next] <= order[&latch]) {
            let body = closure([latch], |block| if block == header { Vec::new() } else { block.predecessors() });
            if is_steered_by_wrapping(header, &body) {
                Value::set_loop_property(&[latch.terminator()], "llvm.loop.isvectorized", 1);
            }
        }
    }
}

/// Whether a counter, once it may have wrapped, makes an address, a branch or the next round's counter.
fn is_steered_by_wrapping(header: Block, body: &IndexSet<Block>) -> bool {
    let is_inside = |value: &Value| value.is_instruction() && body.contains(&value.block());
    let is_carried = |value: &Value| value.is(Opcode::LLVMPHI) && value.block() == header;
    // What is made from memory in each round is no even count.
    let reads = body.iter().flat_map(|block| block.instructions()).filter(|value| value.is(Opcode::LLVMLoad));
    let onward = |value: Value| value.users().into_iter().filter(is_inside).collect::<Vec<_>>();
    let from_memory = closure(reads, onward);
    let onward = |value: Value| onward(value).into_iter().filter(|user| !from_memory.contains(user)).collect();
    let counted = closure(header.phis().into_iter().filter(|phi| !from_memory.contains(phi)), onward);
    let steers = |value: &Value| is_carried(value) || value.is(Opcode::LLVMGetElementPtr) || value.is_terminator();
    closure(counted.into_iter().filter(|&value| may_wrap(value)), onward).iter().any(steers)
}

/// Whether LLVM may see it as a number of fewer than 32 bits.
fn may_wrap(value: Value) -> bool {
    let by = || value.operand(1).as_uint();
    match value.opcode() {
        Some(Opcode::LLVMAnd | Opcode::LLVMURem) if by().is_some() => true,
        Some(Opcode::LLVMAShr) if by().is_some_and(|bits| bits != 32) => true,
        Some(Opcode::LLVMLShr) if value.operand(0).is(Opcode::LLVMShl) && by() != Some(32) => true,
        _ => value.ty().int_bits().is_some_and(|bits| (2..32).contains(&bits)),
    }
}
