//! Control flow as nested acyclic graphs.
//!
//! Each loop's body, and the function itself, is a *level*. A level's nodes are its own blocks, and its inner loops,
//! each of which goes by its header. Edges that repeat the loop, leave it or return all lead to [`SINK`].

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use crate::llvm::{Block, Function};

/// The passes that give a function the form that [`Flow`] and its users need: two-way branches only, loops with one
/// way in, one latch and one exit block, and a phi at that exit for each value that is used beyond it.
pub const CANONICAL_FORM: &str =
    "lower-switch,unreachableblockelim,mergereturn,fix-irreducible,loop-simplify,unify-loop-exits,loop-simplify,lcssa";

/// The end of a level. It sorts after every node.
pub const SINK: usize = usize::MAX;

/// A loop, by the number of its header, or `None` for the function.
pub type Level = Option<usize>;

struct Loop {
    parent: Level,
    exit: Option<usize>,
}

/// The blocks of a function, numbered so that every edge but those that repeat a loop goes forward.
pub struct Flow {
    pub blocks: Vec<Block>,
    numbers: IndexMap<Block, usize>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    levels: Vec<Level>,
    loops: IndexMap<usize, Loop>,
    joins: IndexMap<(Level, usize), usize>,
}

impl Flow {
    /// `None` if the function is not in [`CANONICAL_FORM`].
    pub fn of(function: Function) -> Option<Flow> {
        let blocks = function.entry().reachable(|_| true);
        let numbers: IndexMap<_, _> = blocks.iter().enumerate().map(|(number, &block)| (block, number)).collect();
        let successors: Vec<Vec<_>> =
            blocks.iter().map(|block| block.successors().iter().map(|next| numbers[next]).collect()).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        let levels = vec![None; blocks.len()];
        let (loops, joins) = Default::default();
        let mut flow = Flow { blocks, numbers, successors, predecessors, levels, loops, joins };
        // Outer headers come first, so inner loops overwrite the levels of their blocks.
        (0..flow.blocks.len()).try_for_each(|header| flow.find_loop(header))?;
        flow.find_joins();
        Some(flow)
    }

    fn find_loop(&mut self, header: usize) -> Option<()> {
        let mut pending: Vec<_> = self.predecessors[header].iter().copied().filter(|&from| from >= header).collect();
        if pending.is_empty() {
            return Some(());
        }
        if pending.len() != 1 || self.predecessors[header].len() != 2 {
            return None;
        }
        let mut body = IndexSet::from([header]);
        while let Some(block) = pending.pop() {
            if block < header {
                return None;
            }
            if body.insert(block) {
                pending.extend(&self.predecessors[block]);
            }
        }
        let leaving = body.iter().flat_map(|&block| &self.successors[block]).filter(|&next| !body.contains(next));
        let exits: BTreeSet<usize> = leaving.copied().collect();
        if exits.len() > 1 {
            return None;
        }
        self.loops.insert(header, Loop { parent: self.levels[header], exit: exits.first().copied() });
        body.into_iter().for_each(|block| self.levels[block] = Some(header));
        Some(())
    }

    fn find_joins(&mut self) {
        for node in (0..self.blocks.len()).rev() {
            for level in std::iter::once(self.levels[node]).chain(self.loops.get(&node).map(|found| found.parent)) {
                let meet = |mut left: usize, mut right: usize| {
                    while left != right {
                        let earlier = if left < right { &mut left } else { &mut right };
                        *earlier = self.joins[&(level, *earlier)];
                    }
                    left
                };
                let join = self.next(level, node).into_iter().reduce(meet).unwrap_or(SINK);
                self.joins.insert((level, node), join);
            }
        }
    }

    pub fn number(&self, block: Block) -> usize {
        self.numbers[&block]
    }

    /// The innermost loop around a block.
    pub fn level(&self, block: usize) -> Level {
        self.levels[block]
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.levels[block], |header| self.loops[header].parent)
    }

    pub fn is_header(&self, block: usize) -> bool {
        self.loops.contains_key(&block)
    }

    /// The level in which a loop is a node.
    pub fn parent(&self, header: usize) -> Level {
        self.loops[&header].parent
    }

    /// Where a loop goes when it ends, if it can.
    pub fn exit(&self, header: usize) -> Option<usize> {
        self.loops[&header].exit
    }

    /// The blocks of a loop, those of its inner loops included.
    pub fn body(&self, header: usize) -> impl Iterator<Item = usize> {
        (header..self.blocks.len()).filter(move |&block| self.loops_around(block).any(|around| around == header))
    }

    /// Whether a node of `level` is an inner loop.
    pub fn is_loop(&self, level: Level, node: usize) -> bool {
        self.levels[node] != level
    }

    /// The node of `level` that holds `block`, or [`SINK`] if it is outside.
    fn node_holding(&self, level: Level, block: usize) -> usize {
        if self.levels[block] == level {
            return block;
        }
        self.loops_around(block).find(|&header| self.parent(header) == level).unwrap_or(SINK)
    }

    /// Where an edge to `block` leads in `level`.
    pub fn target(&self, level: Level, block: usize) -> usize {
        if level == Some(block) { SINK } else { self.node_holding(level, block) }
    }

    /// The blocks that a block branches to.
    pub fn successors(&self, block: usize) -> &[usize] {
        &self.successors[block]
    }

    /// The nodes that follow a node.
    pub fn next(&self, level: Level, node: usize) -> Vec<usize> {
        let blocks = match self.is_loop(level, node) {
            true => self.loops[&node].exit.as_slice(),
            false => &self.successors[node],
        };
        blocks.iter().map(|&block| self.target(level, block)).collect()
    }

    /// The nodes that lead to a node.
    pub fn previous(&self, level: Level, node: usize) -> impl Iterator<Item = usize> {
        self.predecessors[node].iter().map(move |&block| self.node_holding(level, block))
    }

    /// The first node that every path from `node` goes through.
    pub fn join(&self, level: Level, node: usize) -> usize {
        self.joins[&(level, node)]
    }

    /// The nodes that can be reached from `starts`, themselves included, before `stop`.
    pub fn between(&self, level: Level, starts: impl IntoIterator<Item = usize>, stop: usize) -> BTreeSet<usize> {
        let (mut pending, mut found) = (Vec::from_iter(starts), BTreeSet::new());
        while let Some(node) = pending.pop() {
            if node != stop && node != SINK && found.insert(node) {
                pending.extend(self.next(level, node));
            }
        }
        found
    }
}
