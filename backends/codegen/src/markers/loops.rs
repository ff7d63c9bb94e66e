//! Finds a function's loops, those made with `goto` too.

use std::collections::HashSet;

use crate::llvm::{Block, Function, Value};

pub struct Loop {
    pub header: Block,
    /// The branches that go back to the header.
    pub latches: Vec<Value>,
}

impl Loop {
    /// The line of its keyword, or else of its first statement; 0 if the program has no lines.
    pub fn line(&self) -> u32 {
        let recorded = self.latches.iter().find_map(|latch| latch.loop_line());
        recorded.or_else(|| self.header.instructions().into_iter().find_map(Value::line)).unwrap_or(0)
    }
}

/// The loops, in the order of their headers.
pub fn find(function: Function) -> Vec<Loop> {
    let mut edges = back_edges(function);
    // A loop that never repeats is still a loop as written, and clang still describes its unreachable latch.
    for block in function.blocks().into_iter().filter(|block| block.terminator().describes_loop()) {
        if let [header] = block.successors()[..]
            && !edges.contains(&(block, header))
            && !block.value().is_used()
        {
            edges.push((block, header));
        }
    }
    let with_header = |header| {
        let latches = edges.iter().filter(|edge| edge.1 == header).map(|edge| edge.0.terminator());
        Some(Loop { header, latches: latches.collect() }).filter(|found| !found.latches.is_empty())
    };
    function.blocks().into_iter().filter_map(with_header).collect()
}

/// The edges that a depth-first walk finds to lead back to a block that it is still inside.
fn back_edges(function: Function) -> Vec<(Block, Block)> {
    let entry = function.entry();
    let (mut seen, mut open, mut edges) = (HashSet::from([entry]), HashSet::from([entry]), Vec::new());
    let mut path = vec![(entry, entry.successors().into_iter())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.next() {
            Some(next) if open.contains(&next) => edges.push((*block, next)),
            Some(next) if seen.insert(next) => {
                open.insert(next);
                path.push((next, next.successors().into_iter()));
            }
            Some(_) => {}
            None => {
                open.remove(block);
                path.pop();
            }
        }
    }
    edges
}
