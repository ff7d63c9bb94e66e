//! Which values are still needed at given points.

use indexmap::{IndexMap, IndexSet};

use crate::llvm::{Block, Function, Value};

/// For each of `points`, the instructions whose results are live on entry to it, in the function's order.
pub fn live_into(function: Function, points: &[Block]) -> IndexMap<Block, Vec<Value>> {
    let mut predecessors: IndexMap<Block, Vec<Block>> = IndexMap::new();
    for block in function.blocks() {
        block.successors().into_iter().for_each(|next| predecessors.entry(next).or_default().push(block));
    }
    let mut live: IndexMap<_, _> = points.iter().map(|&point| (point, Vec::new())).collect();
    for value in function.instructions() {
        let mut pending: Vec<Block> = value.uses().into_iter().map(|(user, index)| user.block_of_use(index)).collect();
        let mut seen = IndexSet::from([value.block()]);
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                live.entry(block).and_modify(|values| values.push(value));
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
    }
    live
}
