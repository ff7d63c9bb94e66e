//! The [`Spread`] of every value in a function, and where work-items part ways and meet again.

use indexmap::{IndexMap, IndexSet};

use super::{Flow, Linear, Rule, SINK, Spread, spread_of};
use crate::llvm::{Function, Opcode, Value};

/// How far the lanes agree about which way to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Always,
    /// The choice follows from their ids, and a scalar test says whether it is the same for all.
    Mostly,
    /// It depends on their data.
    Rarely,
}

/// The result of the analysis.
pub struct Divergence {
    pub flow: Flow,
    spreads: IndexMap<Value, (Spread, Rule)>,
    /// The blocks that lanes may reach by different edges, or at different times.
    meetings: IndexMap<usize, Agreement>,
    /// The loops that lanes may leave at different times.
    loops: IndexMap<usize, Agreement>,
    /// The nodes that only some lanes may reach.
    partial: IndexMap<usize, Agreement>,
}

impl Divergence {
    /// `seeds` give the spreads of some values; other parameters are uniform. The function must be in canonical form.
    pub fn of(function: Function, seeds: &[(Value, Spread)]) -> Result<Divergence, String> {
        let disorder = || format!("the loops of `{}` could not be put in order", function.name());
        let spreads = seeds.iter().map(|&(value, spread)| (value, (spread, Rule::Plain))).collect();
        let (meetings, loops, partial) = Default::default();
        let mut found =
            Divergence { flow: Flow::of(function).ok_or_else(disorder)?, spreads, meetings, loops, partial };
        let (seeded, mut branches) = (seeds.iter().map(|&(value, _)| value).collect(), IndexMap::new());
        while found.sweep(function, &seeded, &mut branches) {}
        Ok(found)
    }

    /// One pass over the function. Returns whether anything changed.
    fn sweep(
        &mut self,
        function: Function,
        seeded: &IndexSet<Value>,
        branches: &mut IndexMap<usize, Agreement>,
    ) -> bool {
        let mut changed = false;
        for block in 0..self.flow.blocks.len() {
            for instruction in self.flow.blocks[block].instructions() {
                if instruction.is_terminator() || seeded.contains(&instruction) {
                    continue;
                }
                let found = match instruction.is(Opcode::LLVMPHI) {
                    true => (self.phi_spread(instruction, block), Rule::Plain),
                    false => spread_of(instruction, function.layout(), &|value| self.spread(value)),
                };
                changed |= self.spreads.insert(instruction, found) != Some(found);
            }
            let agreement = self.branch(block);
            if agreement > *branches.get(&block).unwrap_or(&Agreement::Always) {
                branches.insert(block, agreement);
                self.part_ways(block, agreement);
                changed = true;
            }
        }
        changed
    }

    fn phi_spread(&self, phi: Value, block: usize) -> Spread {
        let is_header = self.flow.is_header(block);
        // What comes round a loop is unknown in the first sweep. A header only ever loses facts, so the sweeps end.
        let known = |value: &Value| !value.is_instruction() || self.spreads.contains_key(value);
        let incoming = phi.incoming().into_iter().map(|(value, _)| value).chain(is_header.then_some(phi));
        let spreads: Vec<Spread> = incoming.filter(known).map(|value| self.spread(value)).collect();
        let meeting = self.meeting(block);
        if meeting == Agreement::Always && spreads.iter().all(|&spread| spread == Spread::Uniform) {
            return Spread::Uniform;
        }
        let countable = phi.ty().int_bits().is_some_and(|bits| bits <= 64) || phi.ty().address_space().is_some();
        let forms: Option<Vec<Linear>> = spreads.iter().map(|spread| spread.linear()).collect();
        let Some(forms) = forms.filter(|_| countable && meeting != Agreement::Rarely) else { return Spread::Varying };
        let merged = forms.iter().copied().reduce(Linear::or).expect("a phi has an operand from before it");
        if is_header && forms.iter().any(|form| form.stride != merged.stride) {
            return Spread::Varying;
        }
        Spread::Linear(Linear { guarded: merged.guarded || meeting != Agreement::Always, ..merged })
    }

    /// Notes what follows from lanes going different ways at the end of `block`.
    fn part_ways(&mut self, block: usize, agreement: Agreement) {
        let raise = |map: &mut IndexMap<usize, Agreement>, key| {
            map.entry(key).and_modify(|known| *known = agreement.max(*known)).or_insert(agreement);
        };
        let level = self.flow.level(block);
        let (starts, join) = (self.flow.next(level, block), self.flow.join(level, block));
        // Each node is labelled with the last place through which all paths from the branch to it go.
        let mut labels: IndexMap<usize, usize> = starts.iter().map(|&start| (start, start)).collect();
        for node in self.flow.between(level, starts, join) {
            raise(&mut self.partial, node);
            let label = labels[&node];
            for next in self.flow.next(level, node).into_iter().filter(|&next| next != SINK) {
                if *labels.entry(next).or_insert(label) != label {
                    labels.insert(next, next);
                    raise(&mut self.meetings, next);
                }
            }
        }
        if let Some(header) = level.filter(|_| join == SINK) {
            raise(&mut self.loops, header);
            self.flow.exit(header).into_iter().for_each(|exit| raise(&mut self.meetings, exit));
        }
    }

    pub fn spread(&self, value: Value) -> Spread {
        self.spreads.get(&value).map_or(Spread::Uniform, |found| found.0)
    }

    /// Of an instruction whose spread is linear.
    pub fn rule(&self, instruction: Value) -> Rule {
        self.spreads[&instruction].1
    }

    /// About the branch that ends a block.
    pub fn branch(&self, block: usize) -> Agreement {
        match self.flow.blocks[block].terminator().condition().map(|condition| self.spread(condition)) {
            None | Some(Spread::Uniform) => Agreement::Always,
            Some(Spread::Linear(_)) => Agreement::Mostly,
            Some(Spread::Varying) => Agreement::Rarely,
        }
    }

    /// About the edge by which lanes arrive at a block.
    pub fn meeting(&self, block: usize) -> Agreement {
        self.meetings.get(&block).copied().unwrap_or(Agreement::Always)
    }

    /// About when to leave a loop.
    pub fn leaving(&self, header: usize) -> Agreement {
        self.loops.get(&header).copied().unwrap_or(Agreement::Always)
    }

    /// About whether to run a block at all.
    pub fn reaching(&self, block: usize) -> Agreement {
        let node = |node| self.partial.get(&node).copied().unwrap_or(Agreement::Always);
        let around = self.flow.loops_around(block).map(|header| node(header).max(self.leaving(header)));
        around.fold(node(block), Agreement::max)
    }
}
