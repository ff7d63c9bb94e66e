//! Unrolls further than LLVM would. A thread needs many loads in flight, neighbouring loads merge into 16-byte ones,
//! and a private array stays in registers only if every index is a constant.

use super::primitives::is_barrier;
use crate::llvm::{Block, Function, Opcode, Value};

const COUNT: &str = "llvm.loop.unroll.count";
const FULL: &str = "llvm.loop.unroll.full";
/// The instructions that an unrolled body may have.
const BUDGET: usize = 512;
const MOST_COPIES: usize = 16;
/// A loop whose bound is not a constant may be short, and of a different length in each thread of a warp.
const MOST_COPIES_IF_VARIABLE: usize = 4;
/// LLVM leaves alone arithmetic that repeats until some result is reached, but an exit not taken costs less than a jump.
const MOST_COPIES_IF_UNCOUNTED: usize = 8;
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
    let loads =
        instructions.iter().any(|value| value.is(Opcode::LLVMLoad) && !value.is_volatile() && !value.is_atomic());
    let test = body.terminator().condition().filter(|test| test.is(Opcode::LLVMICmp));
    let most = match (loads, test) {
        (true, Some(test)) if test.operand(1).is_constant() => MOST_COPIES,
        (true, _) => MOST_COPIES_IF_VARIABLE,
        (false, None) if !instructions.iter().any(|value| value.address().is_some()) => MOST_COPIES_IF_UNCOUNTED,
        (false, _) => return None,
    };
    let copies = (BUDGET / instructions.len()).min(most);
    (copies > 1 && !instructions.iter().any(is_barrier)).then(|| 1 << copies.ilog2())
}
