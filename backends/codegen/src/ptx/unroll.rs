//! Unrolls further than LLVM would. A thread needs many loads in flight, neighbouring loads merge into 16-byte ones,
//! and a private array stays in registers only if every index is a constant.

use crate::llvm::{Block, Function, Opcode, Value};

const COUNT: &str = "llvm.loop.unroll.count";
const FULL: &str = "llvm.loop.unroll.full";
/// The instructions that an unrolled body may have.
const BUDGET: usize = 320;
const MOST_COPIES: usize = 16;
/// A loop whose bound is not a constant may be short, and of a different length in each thread of a warp.
const MOST_COPIES_IF_VARIABLE: usize = 4;
/// Half of a thread's registers.
const LARGEST_ARRAY_BYTES: u64 = 512;

/// Tags the loops of one block in a simplified function, unless the source has said how to unroll them.
pub fn request(entry: Function) {
    for body in entry.blocks().into_iter().filter(|block| block.successors().contains(block)) {
        let latch = body.terminator();
        if latch.has_loop_property_under("llvm.loop.unroll.") {
            continue;
        }
        if body.instructions().into_iter().filter_map(Value::address).any(is_in_small_array) {
            Value::set_loop_property(&[latch], FULL, 1);
        } else if let Some(copies) = copies(body) {
            Value::set_loop_property(&[latch], COUNT, copies as i32);
        }
    }
}

fn is_in_small_array(address: Value) -> bool {
    if address.is(Opcode::LLVMGetElementPtr) {
        return is_in_small_array(address.operand(0));
    }
    let size = || address.block().function().layout().size(address.allocated_type());
    address.is(Opcode::LLVMAlloca) && size() <= LARGEST_ARRAY_BYTES
}

fn copies(body: Block) -> Option<usize> {
    let instructions = body.instructions();
    let waits = |value: &Value| value.intrinsic().is_some_and(|name| name.starts_with("nvvm.barrier"));
    let gains =
        instructions.iter().any(|value| value.is(Opcode::LLVMLoad) && !value.is_volatile() && !value.is_atomic());
    let test = body.terminator().condition().filter(|test| test.is(Opcode::LLVMICmp));
    let is_fixed = test.is_some_and(|test| test.operand(1).is_constant());
    let copies = (BUDGET / instructions.len()).min(if is_fixed { MOST_COPIES } else { MOST_COPIES_IF_VARIABLE });
    (gains && copies > 1 && !instructions.iter().any(waits)).then(|| 1 << copies.ilog2())
}
