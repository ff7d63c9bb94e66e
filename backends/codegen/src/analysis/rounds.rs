//! How values change from one round of a loop to the next.

use std::collections::HashMap;

use super::{Linear, Spread, spread_of};
use crate::llvm::{Block, Layout, Opcode, Value};

/// For a block that is a whole loop: how each of its values changes from one round to the next.
pub fn steps_by_round(block: Block, layout: Layout) -> Option<HashMap<Value, Spread>> {
    block.successors().contains(&block).then_some(())?;
    let mut steps = HashMap::new();
    for instruction in block.instructions().into_iter().filter(|instruction| !instruction.is_terminator()) {
        let spread = if instruction.is(Opcode::LLVMPHI) {
            let (next, _) = instruction.incoming().into_iter().find(|&(_, from)| from == block)?;
            let counts = next.is(Opcode::LLVMAdd) && next.operand(0) == instruction;
            let advances = next.is(Opcode::LLVMGetElementPtr)
                && next.operand(0) == instruction
                && layout.offsets(next).scaled.is_empty();
            let step = if advances {
                Some(layout.offsets(next).constant)
            } else {
                counts.then(|| next.operand(1).as_int()).flatten()
            };
            step.filter(|step| step.abs() < 1 << 24).map_or(Spread::Varying, |step| Spread::Linear(Linear::exact(step)))
        } else {
            spread_of(instruction, layout, &|value| steps.get(&value).copied().unwrap_or(Spread::Uniform)).0
        };
        steps.insert(instruction, spread);
    }
    Some(steps)
}
