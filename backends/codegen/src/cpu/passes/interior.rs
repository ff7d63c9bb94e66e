//! Tests once, at the start of a vectorised function, all the guards that follow from its parameters. Where they hold,
//! as they do away from the edges of an image, a copy runs that has none of them.
//!
//! That saves few tests, but it turns many small blocks into one, whose values stay in registers.

use indexmap::IndexMap;

use super::copy::copy_blocks;
use crate::analysis::is_cheap;
use crate::llvm::{Builder, Function, Opcode, Value};

/// With fewer guards, a copy is not worth its compile time.
const LEAST_GUARDS: usize = 3;

/// Returns whether `function` changed.
pub fn separate(function: Function) -> bool {
    let blocks = function.entry().reachable(|_| true);
    let mut early = IndexMap::new();
    for instruction in blocks.iter().flat_map(|block| block.instructions()) {
        let is_known = |operand: &Value| !operand.is_instruction() || early.contains_key(operand);
        if is_cheap(instruction) && instruction.arguments().iter().all(is_known) {
            early.insert(instruction, instruction);
        }
    }
    let guard = |branch: Value| {
        let likely = branch.likely_outcome()?;
        early.contains_key(&branch.condition()?).then_some((branch, likely))
    };
    let guards: Vec<(Value, bool)> = blocks.iter().filter_map(|block| guard(block.terminator())).collect();
    if guards.len() < LEAST_GUARDS {
        return false;
    }

    let copies = copy_blocks(&blocks, function, |value| value);
    let build = Builder::at_end(blocks[0].insert_before("guards"));
    // In the order of the blocks, operands come first. What no guard needs is removed later.
    for instruction in blocks.iter().flat_map(|block| block.instructions()) {
        if early.contains_key(&instruction) {
            let operands = instruction.arguments().into_iter().map(|value| *early.get(&value).unwrap_or(&value));
            early.insert(instruction, build.copy_with(instruction, &Vec::from_iter(operands)).without_promises());
        } else if instruction.is(Opcode::LLVMAlloca) {
            build.take(instruction);
            build.take(copies[&instruction]);
        }
    }
    let mut all = Value::bool(true);
    for (branch, likely) in guards {
        let outcome = build.freeze(early[&branch.operand(0)]);
        all = build.both(all, if likely { outcome } else { build.not(outcome) });
        copies[&branch].set_operand(0, Value::bool(likely));
    }
    build.branch_likely(all, copies[&blocks[0].value()].as_block(), blocks[0]);
    true
}
