//! Copies blocks from one function into another.

use indexmap::IndexMap;

use crate::llvm::{Block, Builder, Function, Opcode, Value};

/// What stands for each value of the source, blocks included, in the copy.
pub type Copies = IndexMap<Value, Value>;

/// Appends copies of `blocks` to `into`, and returns what stands for each block and instruction.
///
/// `outside` translates every other operand. Edges that come from other blocks are dropped.
pub fn copy_blocks(blocks: &[Block], into: Function, mut outside: impl FnMut(Value) -> Value) -> Copies {
    let mut copies = Copies::new();
    for &block in blocks {
        let build = Builder::at_end(into.append_block(&block.value().name()));
        copies.insert(block.value(), build.block().value());
        for instruction in block.instructions() {
            let is_phi = instruction.is(Opcode::LLVMPHI);
            copies.insert(instruction, if is_phi { build.phi(instruction.ty()) } else { build.copy(instruction) });
        }
    }
    let mut translate = |value: Value| copies.get(&value).copied().unwrap_or_else(|| outside(value));
    for instruction in blocks.iter().flat_map(|block| block.instructions()) {
        let copy = copies[&instruction];
        if instruction.is(Opcode::LLVMPHI) {
            for (value, from) in instruction.incoming() {
                if let Some(from) = copies.get(&from.value()) {
                    copy.add_incoming(translate(value), from.as_block());
                }
            }
        } else {
            let operands = instruction.operands().into_iter().enumerate();
            operands.for_each(|(index, operand)| copy.set_operand(index, translate(operand)));
        }
    }
    copies
}
