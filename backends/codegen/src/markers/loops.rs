//! Finds a function's loops, those made with `goto` too.

use indexmap::IndexSet;

use crate::llvm::{Block, Function, Value};

pub struct Loop {
    pub header: Block,
    /// The branches that go back to the header. A loop that cannot repeat may have none.
    pub latches: Vec<Value>,
}

impl Loop {
    /// The line of its keyword, or else of its first statement; 0 if the program has no lines.
    pub fn line(&self) -> u32 {
        let recorded = match self.latches.is_empty() {
            true => self.header.predecessors().first().and_then(|before| before.terminator().line()),
            false => self.latches.iter().find_map(|latch| latch.loop_line()),
        };
        recorded.or_else(|| self.header.instructions().into_iter().find_map(Value::line)).unwrap_or(0)
    }
}

/// The loops that can repeat, in the order of their headers.
pub fn find(function: Function) -> Vec<Loop> {
    with_headers(function, &back_edges(function), |_| false)
}

/// The loops of a function that no pass has touched. One that can never repeat is still a loop as written.
pub fn as_written(function: Function) -> Vec<Loop> {
    // Clang writes the latch of a `do` loop, and of a `for` loop with a step, even if nothing leads to it.
    let reachable: IndexSet<Block> = function.entry().reachable(|_| true).into_iter().collect();
    let is_dead_latch = |block: &Block| !reachable.contains(block) && block.terminator().describes_loop();
    let dead_edges = function.blocks().into_iter().filter(is_dead_latch).map(|latch| (latch, latch.successors()[0]));
    let edges: Vec<_> = back_edges(function).into_iter().chain(dead_edges).collect();
    with_headers(function, &edges, is_named_as_header)
}

/// Of the other loops, only clang's names for their blocks are left.
fn is_named_as_header(block: Block) -> bool {
    let stem = |block: Block| block.value().name().trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned();
    // `while (1)` may have no block for its condition.
    let is_condition = |before: Block| stem(before) == "while.cond" || before.terminator().condition().is_some();
    match stem(block).as_str() {
        "for.cond" | "while.cond" => true,
        "while.body" => !block.predecessors().into_iter().any(is_condition),
        _ => false,
    }
}

/// A loop for each block that one of `edges` leads back to, or that `is_header` picks.
fn with_headers(function: Function, edges: &[(Block, Block)], is_header: impl Fn(Block) -> bool) -> Vec<Loop> {
    let with_header = |header| {
        let latches = edges.iter().filter(|&&(_, to)| to == header).map(|(latch, _)| latch.terminator());
        Some(Loop { header, latches: latches.collect() }).filter(|found| !found.latches.is_empty() || is_header(header))
    };
    function.blocks().into_iter().filter_map(with_header).collect()
}

/// The edges that a depth-first walk finds to lead back to a block that it is still inside.
fn back_edges(function: Function) -> Vec<(Block, Block)> {
    let entry = function.entry();
    let (mut seen, mut open, mut edges) = (IndexSet::from([entry]), IndexSet::from([entry]), Vec::new());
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
                open.swap_remove(block);
                path.pop();
            }
        }
    }
    edges
}
