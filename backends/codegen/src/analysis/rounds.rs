//! How many rounds a loop runs, and how values change from one to the next.

use indexmap::IndexMap;

use super::{Flow, Linear, Spread, spread_of};
use crate::llvm::{Block, Layout, Opcode, Value};

/// For a block that is a whole loop: how each of its values changes from one round to the next.
pub fn steps_by_round(block: Block, layout: Layout) -> Option<IndexMap<Value, Spread>> {
    block.successors().contains(&block).then(|| steps_in_loop(&[block], layout))?
}

/// The same for the blocks of any loop, in the order of the flow.
pub fn steps_in_loop(body: &[Block], layout: Layout) -> Option<IndexMap<Value, Spread>> {
    let mut steps = IndexMap::new();
    let instructions = body.iter().flat_map(|block| block.instructions());
    for instruction in instructions.filter(|instruction| !instruction.is_terminator()) {
        let spread = if instruction.is(Opcode::LLVMPHI) && instruction.block() != body[0] {
            Spread::Varying
        } else if instruction.is(Opcode::LLVMPHI) {
            let (next, _) = instruction.incoming().into_iter().find(|(_, from)| body.contains(from))?;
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

/// About how often a loop runs, if its last block tests a counter that goes by constants from one to another.
pub fn counted_rounds(flow: &Flow, header: usize) -> Option<u64> {
    let count = |phi: Value| {
        let mut incoming = phi.incoming();
        incoming.sort_by_key(|&(_, from)| flow.number(from));
        let [(start, _), (next, latch)] = incoming[..] else { return None };
        let test = latch.terminator().condition().filter(|test| test.is(Opcode::LLVMICmp))?;
        let counts = next.is(Opcode::LLVMAdd) && next.operand(0) == phi && [phi, next].contains(&test.operand(0));
        let step = counts.then(|| next.operand(1).as_int())??;
        let distance = test.operand(1).as_int()?.checked_sub(start.as_int()?)?;
        u64::try_from(distance.checked_div(step)?).ok()
    };
    flow.blocks[header].phis().into_iter().find_map(count).map(|rounds| rounds.max(1))
}
