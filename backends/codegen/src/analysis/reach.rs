//! What can be reached from where: among blocks, among functions, and in any other graph.

use std::hash::Hash;

use indexmap::IndexSet;

use crate::llvm::{Block, Function, Value};

/// `starts`, and all that `next` leads to from them.
pub fn closure<T: Copy + Eq + Hash>(starts: impl IntoIterator<Item = T>, next: impl Fn(T) -> Vec<T>) -> IndexSet<T> {
    let (mut pending, mut found) = (Vec::from_iter(starts), IndexSet::new());
    while let Some(item) = pending.pop() {
        if found.insert(item) {
            pending.extend(next(item));
        }
    }
    found
}

impl Block {
    /// This block and those it leads to, in reverse post-order, going on only from blocks that are `passable`.
    pub fn reachable(self, passable: impl Fn(Block) -> bool) -> Vec<Block> {
        let onward = |block: Block| if passable(block) { block.successors() } else { Vec::new() };
        let (mut order, mut seen) = (Vec::new(), IndexSet::from([self]));
        let mut path = vec![(self, onward(self))];
        while let Some((block, untried)) = path.last_mut() {
            match untried.pop() {
                Some(next) if seen.insert(next) => path.push((next, onward(next))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

impl Function {
    /// This function and all that it calls, directly or not.
    pub fn call_tree(self) -> IndexSet<Function> {
        closure([self], |caller| caller.instructions().into_iter().filter_map(Value::callee).collect())
    }
}
