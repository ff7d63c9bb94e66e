//! Runs several rows of work-items through a vectorised function together, so that what they all load in a loop is
//! loaded once. A matrix product or a convolution layer is otherwise held up by its loads.
//!
//! Whatever depends on the row is repeated for each. Should the rows disagree at a branch, they start again one by
//! one, so only branches that come before any side effect may depend on the row.

use std::collections::{HashMap, HashSet};

use crate::cpu::analysis::{Flow, is_pure};
use crate::cpu::processor::Simd;
use crate::llvm::{Block, Builder, Function, IntPredicate, Opcode, Value};

/// Registers left for what a round needs only briefly.
const SPARE_REGISTERS: u64 = 4;
/// The most instructions in the jammed function.
const MOST_INSTRUCTIONS: u64 = 4000;

/// A way to jam a function.
pub struct Jam {
    source: Function,
    /// The parameter that tells the rows apart.
    id: Value,
    /// What depends on it.
    repeated: HashSet<Value>,
    pub rows: u64,
    /// How many registers' worth of loads a round is spared, for each row.
    pub saving: u64,
}

fn is_load(instruction: Value) -> bool {
    let masked = matches!(instruction.intrinsic().as_deref(), Some("masked.load" | "masked.gather"));
    masked || (instruction.is(Opcode::LLVMLoad) && is_pure(instruction))
}

fn has_effect(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMStore) || !(is_pure(instruction) || is_load(instruction))
}

/// `starts` and all that is computed from them.
fn dependents(starts: impl IntoIterator<Item = Value>) -> HashSet<Value> {
    let (mut pending, mut found) = (Vec::from_iter(starts), HashSet::new());
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(value.users());
        }
    }
    found
}

impl Jam {
    /// `None` if it would not pay. There are `extent` rows in all, and `source` is in canonical form.
    pub fn consider(source: Function, id: Value, extent: u64, simd: Simd) -> Option<Jam> {
        let (flow, instructions) = (Flow::of(source)?, source.instructions());
        let effects: Vec<Value> = instructions.iter().copied().filter(|&instruction| has_effect(instruction)).collect();
        let repeated = dependents(effects.iter().copied().chain([id]));
        let from_data =
            dependents(instructions.iter().copied().filter(|&load| is_load(load) && repeated.contains(&load)));
        let too_late: HashSet<Block> = effects.iter().flat_map(|effect| effect.block().reachable(|_| true)).collect();
        let blocks_it = |&instruction: &Value| {
            let forks = instruction.is_terminator() && repeated.contains(&instruction);
            instruction.is(Opcode::LLVMAlloca)
                || (forks && (from_data.contains(&instruction) || too_late.contains(&instruction.block())))
        };
        if instructions.iter().any(blocks_it) || effects.iter().any(|effect| effect.is_used()) {
            return None;
        }
        let registers = |value: Value| match value.ty().vector_length() {
            Some(_) => source.layout().bits(value.ty()).div_ceil(simd.register_bits.max(128)),
            None => 0,
        };
        let looping = (0..flow.blocks.len()).filter(|&block| flow.level(block).is_some());
        let shared = looping
            .flat_map(|block| flow.blocks[block].instructions())
            .filter(|&load| is_load(load) && !repeated.contains(&load));
        let shared: Vec<u64> = shared.map(registers).collect();
        let carried = |header: usize| {
            flow.blocks[header].phis().into_iter().filter(|phi| repeated.contains(phi)).map(registers).sum::<u64>()
        };
        let held = (0..flow.blocks.len())
            .filter(|&block| flow.is_header(block))
            .map(carried)
            .max()
            .filter(|&held| held > 0)?;
        let room = simd.registers.saturating_sub(SPARE_REGISTERS + shared.iter().max().filter(|&&widest| widest > 0)?);
        let most = (room / held).min(MOST_INSTRUCTIONS / instructions.len() as u64).min(8);
        let rows = (2..=most).rev().find(|&rows| extent.is_multiple_of(rows))?;
        Some(Jam { source, id, repeated, rows, saving: shared.iter().sum() })
    }

    /// Fills `jammed`, an empty function of the source's type, whose id counts groups of rows.
    pub fn emit(&self, jammed: Function) {
        let build = Builder::at_end(jammed.append_block("entry"));
        let blocks = self.source.entry().reachable(|_| true);
        let mut copies: HashMap<Value, Vec<Value>> =
            blocks.iter().map(|block| (block.value(), vec![build.new_block("jammed").value()])).collect();
        for (parameter, given) in self.source.parameters().into_iter().zip(jammed.parameters()) {
            let row = |row| {
                build
                    .add(build.mul(given, Value::u64(self.rows)).without_wrap(true, true), Value::u64(row))
                    .without_wrap(true, true)
            };
            copies
                .insert(parameter, if parameter == self.id { (0..self.rows).map(row).collect() } else { vec![given] });
        }
        let get = |copies: &HashMap<Value, Vec<Value>>, value: Value, row: usize| {
            copies.get(&value).map_or(value, |all| all[row % all.len()])
        };
        let apart = build.new_block("apart");
        build.jump(get(&copies, blocks[0].value(), 0).as_block());
        let mut ends = HashMap::new();
        for &block in &blocks {
            build.move_to(get(&copies, block.value(), 0).as_block());
            for instruction in block.instructions() {
                let repeats = self.repeated.contains(&instruction);
                if instruction.is_terminator() && repeats {
                    agree_or_leave(&build, &copies[&instruction.operand(0)], apart);
                }
                let copy = |row| match instruction.is(Opcode::LLVMPHI) {
                    true => build.phi(instruction.ty()),
                    false => build.copy_with(
                        instruction,
                        &Vec::from_iter(instruction.operands().into_iter().map(|operand| get(&copies, operand, row))),
                    ),
                };
                let made = (0..if repeats && !instruction.is_terminator() { self.rows as usize } else { 1 })
                    .map(copy)
                    .collect();
                copies.insert(instruction, made);
            }
            ends.insert(block, build.block());
        }
        for phi in blocks.iter().flat_map(|block| block.phis()) {
            for (row, copy) in copies[&phi].iter().enumerate() {
                phi.incoming()
                    .into_iter()
                    .for_each(|(value, from)| copy.add_incoming(get(&copies, value, row), ends[&from]));
            }
        }
        build.move_to(apart);
        self.run_apart(
            &build,
            Vec::from_iter(self.source.parameters().into_iter().map(|parameter| get(&copies, parameter, 0))),
        );
    }

    fn run_apart(&self, build: &Builder, mut arguments: Vec<Value>) {
        let id =
            self.source.parameters().iter().position(|&parameter| parameter == self.id).expect("the id is a parameter");
        build.repeat(arguments[id], build.add(arguments[id], Value::u64(self.rows)), |row| {
            arguments[id] = row;
            build.call(self.source, &arguments);
        });
        build.finish();
    }
}

/// Goes on in a new block if all `conditions` are the same.
fn agree_or_leave(build: &Builder, conditions: &[Value], apart: Block) {
    let same = conditions[1..].iter().map(|&other| build.compare(IntPredicate::LLVMIntEQ, other, conditions[0]));
    let (all, together) = (same.fold(Value::bool(true), |all, one| build.both(all, one)), build.new_block("agreed"));
    build.branch_likely(all, together, apart);
    build.move_to(together);
}
