//! Which values are still needed at given points.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Block, Function, Opcode, Value};

/// For each of `points`, the instructions whose results are live on entry to it, in the function's order.
pub fn live_into(function: Function, points: &[Block]) -> HashMap<Block, Vec<Value>> {
    let mut predecessors: HashMap<Block, Vec<Block>> = HashMap::new();
    for block in function.blocks() {
        block.successors().into_iter().for_each(|next| predecessors.entry(next).or_default().push(block));
    }
    let mut live: HashMap<_, _> = points.iter().map(|&point| (point, Vec::new())).collect();
    for value in function.instructions() {
        let mut pending: Vec<Block> = value.uses().into_iter().map(|(user, index)| user.block_of_use(index)).collect();
        let mut seen = HashSet::from([value.block()]);
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                live.entry(block).and_modify(|values| values.push(value));
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
    }
    live
}

impl Value {
    /// Each instruction that uses this value, with the index of the operand.
    pub fn uses(self) -> Vec<(Value, usize)> {
        let mut seen = HashSet::new();
        let places = |user: Value| {
            let operands = user.operands().into_iter().enumerate();
            operands.filter(move |&(_, operand)| operand == self).map(move |(index, _)| (user, index))
        };
        self.users().into_iter().filter(|&user| seen.insert(user)).flat_map(places).collect()
    }

    /// The instruction before which this one's operand at `index` must be ready.
    pub fn point_of_use(self, index: usize) -> Value {
        if self.is(Opcode::LLVMPHI) { self.incoming()[index].1.terminator() } else { self }
    }

    /// The block of [`Value::point_of_use`].
    pub fn block_of_use(self, index: usize) -> Block {
        self.point_of_use(index).block()
    }
}
