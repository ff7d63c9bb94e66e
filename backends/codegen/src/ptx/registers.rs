//! Tells NVIDIA's assembler where registers are better spent on loads in flight than on more resident threads.
//!
//! Left alone it aims at a full GPU, and so issues each load of an unrolled loop just before its use.

use super::primitives::is_barrier;
use crate::llvm::{Block, Function, Opcode, Value};
use crate::spir;

/// With fewer in its loops, a kernel has nothing to spend registers on.
const LEAST_LOADS: usize = 4;

/// Of an optimised entry whose local size is fixed, as the assembler needs it to be.
pub fn favour_loads(entry: Function) {
    let repeats = |block: &Block| block.successors().iter().any(|next| next.reachable(|_| true).contains(block));
    let repeated: Vec<_> = entry.blocks().into_iter().filter(repeats).flat_map(Block::instructions).collect();
    let is_global_load =
        |value: &&Value| value.is(Opcode::LLVMLoad) && value.operand(0).ty().address_space() == Some(spir::GLOBAL);
    // Only other resident blocks can fill the wait at a barrier.
    if repeated.iter().filter(is_global_load).count() >= LEAST_LOADS && !repeated.iter().any(is_barrier) {
        entry.add_setting("nvvm.minctasm", "1");
    }
}
