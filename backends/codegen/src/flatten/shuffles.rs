//! Refuses a sub-group shuffle that some work-items may go around. OpenCL allows that, but ours waits at a barrier.
//!
//! Work-items that skip a shuffle and never wait again do no harm: like those that return, they take no more part.

use indexmap::IndexSet;

use super::Refusal;
use crate::analysis::{Agreement, CANONICAL_FORM, Divergence, Flow, SINK, Spread, closure};
use crate::builtins::SHUFFLE;
use crate::llvm::{Block, Function, Module, Opcode, Value};
use crate::primitive::{BARRIER, GLOBAL_OFFSET, GLOBAL_SIZE, GROUP_ID, LOCAL_SIZE, NUM_GROUPS, WORK_DIM};

/// The queries that have one answer for a whole work-group.
const GROUP_WIDE: [&str; 6] = [GROUP_ID, GLOBAL_SIZE, LOCAL_SIZE, NUM_GROUPS, GLOBAL_OFFSET, WORK_DIM];

pub fn check(module: &Module) -> Result<(), Refusal> {
    if !module.instructions().iter().any(is_shuffle) {
        return Ok(());
    }
    let copy = module.clone();
    for kernel in copy.kernels() {
        kernel.run_passes("lower-switch", None)?;
        forget_leavers(kernel);
        kernel.run_passes(&format!("simplifycfg,{CANONICAL_FORM}"), None)?;
        if let Some(shuffle) = bypassed_shuffle(kernel)? {
            let message =
                "a sub-group shuffle must be reached by all work-items that go on to another, or to a barrier";
            return Err(Refusal::at(shuffle, message));
        }
    }
    Ok(())
}

fn is_shuffle(instruction: &Value) -> bool {
    instruction.calls(BARRIER) && instruction.is_marked(SHUFFLE)
}

fn blocks_that_may_wait(kernel: Function) -> IndexSet<Block> {
    let barriers = kernel.instructions().into_iter().filter(|instruction| instruction.calls(BARRIER));
    closure(barriers.map(|barrier| barrier.block()), Block::predecessors)
}

/// Makes each branch that has one way to a barrier take it, so that the others do not count as ways around.
fn forget_leavers(kernel: Function) {
    let may_wait = blocks_that_may_wait(kernel);
    for block in &may_wait {
        let waits = Vec::from_iter(block.successors().iter().map(|next| may_wait.contains(next)));
        if let [if_true, if_false] = waits[..]
            && if_true != if_false
        {
            block.terminator().set_operand(0, Value::bool(if_true));
        }
    }
}

fn bypassed_shuffle(kernel: Function) -> Result<Option<Value>, String> {
    let instructions = kernel.instructions();
    let seed = |&value: &Value| match value.is(Opcode::LLVMAlloca) {
        true => Some((value, Spread::Varying)),
        false => GROUP_WIDE.iter().any(|query| value.calls(query)).then_some((value, Spread::Uniform)),
    };
    let group = Divergence::of(kernel, &Vec::from_iter(instructions.iter().filter_map(seed)))?;
    let may_wait = blocks_that_may_wait(kernel);

    let flow = &group.flow;
    let splits_waiters = |&block: &usize| {
        group.branch(block) != Agreement::Always
            && flow.blocks[block].successors().iter().all(|next| may_wait.contains(next))
    };
    let apart = (0..flow.blocks.len()).filter(splits_waiters).flat_map(|block| before_join(flow, block));
    Ok(apart.flat_map(|block| flow.blocks[block].instructions()).find(is_shuffle))
}

/// The blocks that may run after the branch that ends `block`, before its ways meet again.
fn before_join(flow: &Flow, block: usize) -> Vec<usize> {
    let level = flow.level(block);
    match (level, flow.join(level, block)) {
        (Some(header), SINK) => flow.body(header).collect(),
        (_, join) => {
            let blocks_of = |node| if flow.is_loop(level, node) { flow.body(node).collect() } else { vec![node] };
            flow.between(level, flow.next(level, block), join).into_iter().flat_map(blocks_of).collect()
        }
    }
}
