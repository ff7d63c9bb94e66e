//! Control flow. Branches are copied for as long as the lanes agree. Where they part, they enter a *chain*: the
//! nodes up to the branch's join, one after another, each under its own mask and skipped if that is empty.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::{Mask, Vectoriser};
use crate::analysis::{Agreement, Level, SINK, Spread};
use crate::llvm::{Block, Builder, Opcode, Value};

/// A stretch of one level that all lanes of `mask` enter together, and in which they all get to `stop`.
#[derive(Clone, Copy)]
struct Span {
    level: Level,
    stop: usize,
    mask: Mask,
    /// What follows `stop`; for a loop's body, what follows the loop.
    after: Block,
    /// Set for a loop's body.
    round: Option<Round>,
}

#[derive(Clone, Copy)]
struct Round {
    /// Where the next round begins if all active lanes go on to it.
    header: Block,
    /// For a loop that lanes leave at different times.
    stragglers: Option<Stragglers>,
}

#[derive(Clone, Copy)]
struct Stragglers {
    /// The variable that holds the lanes that go on to another round.
    lanes: Value,
    /// Runs another round for them, if there are any.
    resume: Block,
}

/// The state of a span while it is emitted.
struct Emission {
    span: Span,
    /// Runs first, and clears the masks.
    preamble: Block,
    copies: IndexMap<usize, Block>,
    pending: Vec<usize>,
    /// By the join at which they end.
    chains: BTreeMap<usize, Chain>,
}

struct Chain {
    entry: Block,
    exit: Block,
    /// The variable that gathers the lanes bound for each node.
    masks: BTreeMap<usize, Value>,
}

impl Vectoriser<'_> {
    pub(super) fn emit_function(&mut self) {
        let after = self.build.new_block("return");
        Builder::at_end(after).finish();
        self.emit_span(0, Span { level: None, stop: SINK, mask: Mask::Full, after, round: None });
    }

    /// Finishes the current block with the span that begins at `start`.
    fn emit_span(&mut self, start: usize, span: Span) {
        let (copies, pending, chains) = Default::default();
        let mut emission = Emission { span, preamble: self.build.block(), copies, pending, chains };
        let first = self.copy_of(&mut emission, start);
        while let Some(node) = emission.pending.pop() {
            self.build.move_to(emission.copies[&node]);
            self.emit_together(&mut emission, node);
        }
        while let Some(&join) = emission.chains.keys().next() {
            self.emit_chain(&mut emission, join);
        }
        Builder::at_end(emission.preamble).jump(first);
    }

    /// The block in which all lanes of the span run `node`.
    fn copy_of(&self, emission: &mut Emission, node: usize) -> Block {
        if node == emission.span.stop {
            return emission.span.after;
        }
        *emission.copies.entry(node).or_insert_with(|| {
            emission.pending.push(node);
            self.build.new_block("together")
        })
    }

    fn emit_together(&mut self, emission: &mut Emission, node: usize) {
        let (flow, span) = (&self.divergence.flow, emission.span);
        if flow.is_loop(span.level, node) {
            let after = flow.exit(node).map_or(span.after, |exit| self.copy_of(emission, exit));
            return self.emit_loop(node, span.mask, after);
        }
        self.emit_block(node, span.mask);
        let Some(condition) = flow.blocks[node].terminator().condition() else {
            return match flow.successors(node).first() {
                Some(&next) => self.go_together(emission, node, next),
                None => self.build.jump(span.after),
            };
        };
        match self.divergence.branch(node) {
            Agreement::Always => self.branch_together(emission, node, condition),
            Agreement::Mostly if span.mask == Mask::Full && self.budget > 0 => {
                let (agreed, parted) = (self.build.new_block("agreed"), self.build.new_block("parted"));
                self.build.branch_likely(self.guard(condition), agreed, parted);
                self.build.move_to(agreed);
                self.branch_together(emission, node, condition);
                self.build.move_to(parted);
                self.enter_chain(emission, node);
            }
            _ => self.end_round(span, node, condition).unwrap_or_else(|| self.enter_chain(emission, node)),
        }
    }

    /// Emits the test at the end of a loop that lanes leave one by one, if `latch` has that test.
    fn end_round(&self, span: Span, latch: usize, condition: Value) -> Option<()> {
        let (flow, stragglers) = (&self.divergence.flow, span.round?.stragglers?);
        let (header, exit) = (span.level?, flow.exit(span.level?)?);
        let stays = [[exit, header], [header, exit]].iter().position(|edges| edges == flow.successors(latch))? == 1;
        let active = self.mask_vector(span.mask);
        // The lanes that stay will leave later, and overwrite what they are given now.
        self.cross_edge(latch, exit, Mask::Partial(active));
        self.cross_edge(latch, header, span.mask);
        // A limit on the rounds is the same for all lanes, and needs no place in the mask.
        let parts = condition.conjuncts(stays).filter(|_| condition.block() == flow.blocks[latch]);
        let uniform = |part: &Value| self.divergence.spread(*part) == Spread::Uniform;
        let (limit, own) = match parts {
            Some([limit, own] | [own, limit]) if uniform(&limit) => (Some(self.build.freeze(self.scalar(limit))), own),
            _ => (None, condition),
        };
        let staying = |outcome| if stays { outcome } else { self.build.not(outcome) };
        self.build.store(self.build.both(active, staying(self.vector(own))), stragglers.lanes);
        self.build.branch(limit.map_or(Value::bool(true), staying), stragglers.resume, span.after);
        Some(())
    }

    fn branch_together(&self, emission: &mut Emission, from: usize, condition: Value) {
        let edges = [self.build.new_block("then"), self.build.new_block("else")];
        self.build.branch(self.scalar(condition), edges[0], edges[1]);
        for (edge, &to) in edges.into_iter().zip(self.divergence.flow.successors(from)) {
            self.build.move_to(edge);
            self.go_together(emission, from, to);
        }
    }

    fn go_together(&self, emission: &mut Emission, from: usize, to: usize) {
        let span = emission.span;
        self.cross_edge(from, to, span.mask);
        match span.round.filter(|_| span.level == Some(to)) {
            Some(round) => {
                self.note_stragglers(round, self.mask_vector(span.mask));
                self.build.jump(round.header);
            }
            None => self.build.jump(self.copy_of(emission, self.divergence.flow.target(span.level, to))),
        }
    }

    fn note_stragglers(&self, round: Round, lanes: Value) {
        if let Some(stragglers) = round.stragglers {
            self.build.store(lanes, stragglers.lanes);
        }
    }

    fn enter_chain(&self, emission: &mut Emission, from: usize) {
        let span = emission.span;
        let join = self.divergence.flow.join(span.level, from);
        let exit = match span.round.and_then(|round| round.stragglers) {
            Some(stragglers) if join == SINK => stragglers.resume,
            _ => self.copy_of(emission, join),
        };
        let new_chain = || Chain { entry: self.build.new_block("chain"), exit, masks: BTreeMap::new() };
        let entry = emission.chains.entry(join).or_insert_with(new_chain).entry;
        self.send_lanes(emission, join, from, span.mask);
        self.build.jump(entry);
    }

    /// Shares out the lanes that have run the block `from` among its successors, in the chain that ends at `join`.
    fn send_lanes(&self, emission: &mut Emission, join: usize, from: usize, mask: Mask) {
        let (flow, span, active) = (&self.divergence.flow, emission.span, self.mask_vector(mask));
        let shares = match flow.blocks[from].terminator().condition().map(|condition| self.vector(condition)) {
            Some(taken) => vec![self.build.both(active, taken), self.build.both(active, self.build.not(taken))],
            None => vec![active],
        };
        for (&to, lanes) in flow.successors(from).iter().zip(shares) {
            self.cross_edge(from, to, Mask::Partial(lanes));
            match span.round.filter(|_| span.level == Some(to)) {
                Some(round) => self.note_stragglers(round, lanes),
                None => self.add_lanes(emission, join, flow.target(span.level, to), lanes),
            }
        }
    }

    fn add_lanes(&self, emission: &mut Emission, join: usize, node: usize, lanes: Value) {
        if node == join {
            return;
        }
        let chain = emission.chains.get_mut(&join).expect("the chain is open");
        let gathered = *chain.masks.entry(node).or_insert_with(|| {
            let variable = self.build.variable(self.mask_type());
            Builder::at_end(emission.preamble).store(self.mask_type().zero(), variable);
            variable
        });
        self.build.store(self.build.binary(Opcode::LLVMOr, self.build.read(gathered), lanes), gathered);
    }

    fn emit_chain(&mut self, emission: &mut Emission, join: usize) {
        self.build.move_to(emission.chains[&join].entry);
        // Edges go forward, so the lowest node has all its lanes.
        while let Some((node, gathered)) = emission.chains.get_mut(&join).and_then(|chain| chain.masks.pop_first()) {
            let (run, skip) = (self.build.new_block("some"), self.build.new_block("next"));
            let lanes = self.build.read(gathered);
            self.build.branch(self.build.any(lanes), run, skip);
            self.build.move_to(run);
            self.emit_link(emission, join, node, lanes);
            self.build.jump(skip);
            self.build.move_to(skip);
        }
        self.build.jump(emission.chains.remove(&join).expect("the chain is open").exit);
    }

    /// One node of a chain; or a whole stretch that has no other way in, in which branches are copied again.
    fn emit_link(&mut self, emission: &mut Emission, join: usize, node: usize, lanes: Value) {
        let (flow, level, mask) = (&self.divergence.flow, emission.span.level, Mask::Partial(lanes));
        let stop = flow.join(level, node);
        let is_loop = flow.is_loop(level, node);
        let is_stretch =
            !is_loop && flow.successors(node).len() > 1 && stop != join && self.is_closed(level, node, stop);
        if !is_loop && !is_stretch {
            self.emit_block(node, mask);
            return self.send_lanes(emission, join, node, mask);
        }
        let after = self.build.new_block("rejoined");
        match is_loop {
            true => self.emit_loop(node, mask, after),
            false => self.emit_span(node, Span { level, stop, mask, after, round: None }),
        }
        self.build.move_to(after);
        self.add_lanes(emission, join, stop, lanes);
    }

    /// Whether the nodes from `start` up to `stop` can be entered at `start` only.
    fn is_closed(&self, level: Level, start: usize, stop: usize) -> bool {
        let flow = &self.divergence.flow;
        let inside: BTreeSet<usize> = flow.between(level, [start], stop);
        inside.iter().skip(1).all(|&node| flow.previous(level, node).all(|before| inside.contains(&before)))
    }

    /// Finishes the current block with a loop, which the lanes of `mask` leave for `after`.
    fn emit_loop(&mut self, header: usize, mask: Mask, after: Block) {
        let leaving = self.divergence.leaving(header);
        if leaving == Agreement::Always {
            return self.emit_rounds(header, Some(mask), after, None);
        }
        let stragglers =
            Stragglers { lanes: self.build.variable(self.mask_type()), resume: self.build.new_block("resume") };
        if leaving == Agreement::Mostly && mask == Mask::Full && self.budget > 0 {
            self.emit_rounds(header, Some(mask), after, Some(stragglers));
        } else {
            self.build.store(self.mask_vector(mask), stragglers.lanes);
            self.build.jump(stragglers.resume);
        }
        let masked = self.build.new_block("masked");
        self.build.move_to(stragglers.resume);
        self.build.branch(self.build.any(self.build.read(stragglers.lanes)), masked, after);
        self.build.move_to(masked);
        self.emit_rounds(header, None, after, Some(stragglers));
    }

    /// A loop's body under `mask`, or without one, under the stragglers' mask.
    fn emit_rounds(&mut self, header: usize, mask: Option<Mask>, after: Block, stragglers: Option<Stragglers>) {
        let round = Round { header: self.build.new_block("round"), stragglers };
        self.build.jump(round.header);
        self.build.move_to(round.header);
        let remaining = || Mask::Partial(self.build.read(stragglers.expect("a mask or stragglers").lanes));
        let mask = mask.unwrap_or_else(remaining);
        self.note_stragglers(round, self.mask_type().zero());
        self.forget_last_round(Some(header));
        self.emit_span(header, Span { level: Some(header), stop: SINK, mask, after, round: Some(round) });
    }

    fn emit_block(&mut self, block: usize, mask: Mask) {
        self.current.clear();
        let instructions = self.divergence.flow.blocks[block].instructions();
        self.budget = self.budget.saturating_sub(instructions.len());
        for instruction in instructions.into_iter().filter(|instruction| !instruction.is_terminator()) {
            match instruction.is(Opcode::LLVMPHI) {
                true => self.define_phi(instruction),
                false => self.emit_instruction(instruction, mask),
            }
        }
    }
}
