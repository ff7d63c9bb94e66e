//! Runs several rows of work-items through a function together, so that what they all load is loaded
//! once. A matrix product or a convolution layer is otherwise held up by its loads.
//!
//! Whatever depends on the row is repeated for each. Should the rows disagree at a branch, they start again one by
//! one, so only branches that come before any side effect may depend on the row.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::{Flow, closure, is_idempotent};
use crate::cpu::processor::Simd;
use crate::llvm::{Block, Builder, Function, IntPredicate, Opcode, Value};

/// Registers left for what a round needs only briefly.
const SPARE_REGISTERS: u64 = 4;
/// The most rows that share their loads.
const MOST_ROWS: u64 = 8;
/// The most instructions in the jammed function.
const MOST_INSTRUCTIONS: u64 = 4000;
/// The fewest shared loads that count as an unrolled loop.
const LEAST_UNROLLED: usize = 8;

/// What tells the rows apart.
pub struct Rows {
    /// The parameter that counts them, up to `extent`.
    pub id: Value,
    pub extent: u64,
    /// The parameter that points at a row's private memory. The next row's is `row_bytes` further on.
    pub items: Value,
    pub row_bytes: u64,
}

impl Rows {
    /// How many of them to run together, if at most `most` can. Rows that are left over run apart, which takes a
    /// second copy of the code, so a somewhat smaller group that leaves none is better.
    fn group(&self, most: u64) -> Option<u64> {
        let even = (2..=most).rev().find(|&count| self.extent.is_multiple_of(count));
        let uneven = (most >= 2 && self.extent > 2 * most).then_some(most);
        even.filter(|&count| 2 * count > most).or(uneven).or(even)
    }
}

/// A way to jam a function.
pub struct Jam {
    source: Function,
    rows: Rows,
    /// What depends on the row.
    repeated: IndexSet<Value>,
    /// How many rows run together.
    pub count: u64,
    /// How many registers' worth of loads a round is spared, for each row.
    pub saving: u64,
}

/// What stands for the source's values in the jammed function: one for each row, or one that all rows share.
#[derive(Default)]
struct RowCopies(IndexMap<Value, Vec<Value>>);

impl RowCopies {
    fn get(&self, value: Value, row: usize) -> Value {
        self.0.get(&value).map_or(value, |copies| copies[row % copies.len()])
    }

    fn all(&self, values: &[Value], row: usize) -> Vec<Value> {
        values.iter().map(|&value| self.get(value, row)).collect()
    }
}

fn is_load(instruction: Value) -> bool {
    let masked = matches!(instruction.intrinsic().as_deref(), Some("masked.load" | "masked.gather"));
    masked || (instruction.is(Opcode::LLVMLoad) && is_idempotent(instruction))
}

fn has_effect(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMStore) || !(is_idempotent(instruction) || is_load(instruction))
}

impl Jam {
    /// A jam of one row, unless more could not run together.
    pub fn possible(source: Function, rows: Rows) -> Option<Jam> {
        let instructions = source.instructions();
        let effects: Vec<Value> = instructions.iter().copied().filter(|&instruction| has_effect(instruction)).collect();
        let repeated = closure(effects.iter().copied().chain([rows.id, rows.items]), Value::users);
        let from_data = closure(
            instructions.iter().copied().filter(|&load| is_load(load) && repeated.contains(&load)),
            Value::users,
        );
        let too_late = closure(effects.iter().map(|effect| effect.block()), Block::successors);
        let blocks_it = |&instruction: &Value| {
            let forks = instruction.is_terminator() && repeated.contains(&instruction);
            instruction.is(Opcode::LLVMAlloca)
                || (forks && (from_data.contains(&instruction) || too_late.contains(&instruction.block())))
        };
        let is_blocked = instructions.iter().any(blocks_it) || effects.iter().any(|effect| effect.is_used());
        (!is_blocked).then_some(Jam { source, rows, repeated, count: 1, saving: 0 })
    }

    /// A jam of as many rows as the registers allow, if they share loads. `source` is in canonical form.
    pub fn for_shared_loads(source: Function, rows: Rows, simd: Simd) -> Option<Jam> {
        let (flow, instructions, jam) = (Flow::of(source)?, source.instructions(), Jam::possible(source, rows)?);
        let repeated = &jam.repeated;
        let registers = |value: Value| match value.ty().vector_length() {
            Some(_) => source.layout().bits(value.ty()).div_ceil(simd.register_bits.max(128)),
            None => 0,
        };
        let shared_by = |counts: &dyn Fn(usize) -> bool| -> Vec<Value> {
            let counted = (0..flow.blocks.len()).filter(|&block| counts(block));
            let instructions = counted.flat_map(|block| flow.blocks[block].instructions());
            instructions.filter(|&load| is_load(load) && !repeated.contains(&load) && registers(load) > 0).collect()
        };
        let carried = |header: usize| {
            flow.blocks[header].phis().into_iter().filter(|phi| repeated.contains(phi)).map(registers).sum::<u64>()
        };
        // The loads that rows share, and the registers that each row holds meanwhile: for what a loop carries round, or
        // in code that is already unrolled, for what is computed from one load.
        let (shared, held) = match (0..flow.blocks.len()).filter(|&block| flow.is_header(block)).map(carried).max() {
            Some(held) => (shared_by(&|block| flow.level(block).is_some()), held),
            None => {
                let shared = Some(shared_by(&|_| true)).filter(|loads| loads.len() >= LEAST_UNROLLED)?;
                let users = shared.iter().map(|load| load.users().into_iter().map(registers).sum());
                (shared.clone(), users.max()?)
            }
        };
        let (shared, held) = (Vec::from_iter(shared.into_iter().map(registers)), Some(held).filter(|&held| held > 0)?);
        let room = simd.registers.saturating_sub(SPARE_REGISTERS + shared.iter().max()?);
        let most = (room / held).min(MOST_INSTRUCTIONS / instructions.len() as u64).min(MOST_ROWS);
        Some(Jam { count: jam.rows.group(most)?, saving: shared.iter().sum(), ..jam })
    }

    /// Fills `jammed`, an empty function of the source's type, whose id counts groups of rows.
    pub fn emit(&self, jammed: Function) {
        let build = Builder::at_end(jammed.append_block("entry"));
        let blocks = self.source.entry().reachable(|_| true);
        let mut copies = RowCopies::default();
        copies.0.extend(blocks.iter().map(|block| (block.value(), vec![build.new_block("jammed").value()])));
        for (parameter, given) in self.source.parameters().into_iter().zip(jammed.parameters()) {
            copies.0.insert(parameter, self.for_each_row(&build, parameter, given));
        }
        let apart = build.new_block("apart");
        let (start, count) = (copies.get(blocks[0].value(), 0).as_block(), self.count);
        let rows = if self.rows.extent.is_multiple_of(count) {
            build.jump(start);
            Value::u64(count)
        } else {
            let first = copies.get(self.rows.id, 0);
            let is_whole = build.compare(IntPredicate::LLVMIntULT, first, Value::u64(self.rows.extent / count * count));
            let rows = build.select(is_whole, Value::u64(count), Value::u64(self.rows.extent % count));
            build.branch_likely(is_whole, start, apart);
            rows
        };

        // A test that the rows agree ends a block, so the copy of one may be several.
        let mut last_blocks = IndexMap::new();
        for &block in &blocks {
            build.move_to(copies.get(block.value(), 0).as_block());
            block.instructions().into_iter().for_each(|instruction| self.copy(&build, instruction, &mut copies, apart));
            last_blocks.insert(block, build.block());
        }
        for phi in blocks.iter().flat_map(|block| block.phis()) {
            for (row, copy) in copies.0[&phi].iter().enumerate() {
                for (value, from) in phi.incoming() {
                    copy.add_incoming(copies.get(value, row), last_blocks[&from]);
                }
            }
        }
        build.move_to(apart);
        self.run_apart(&build, copies.all(&self.source.parameters(), 0), rows);
    }

    /// What stands for one of the source's parameters, when the jammed function is `given` this for it.
    fn for_each_row(&self, build: &Builder, parameter: Value, given: Value) -> Vec<Value> {
        let rows = 0..self.count;
        if parameter == self.rows.id {
            let first = build.mul(given, Value::u64(self.count)).without_wrap(true, true);
            rows.map(|row| build.add(first, Value::u64(row)).without_wrap(true, true)).collect()
        } else if parameter == self.rows.items {
            rows.map(|row| build.offset(given, Value::u64(row * self.rows.row_bytes))).collect()
        } else {
            vec![given]
        }
    }

    /// Copies an instruction, for each row if it depends on the row. A phi gets its operands later.
    fn copy(&self, build: &Builder, instruction: Value, copies: &mut RowCopies, apart: Block) {
        let depends_on_row = self.repeated.contains(&instruction);
        if depends_on_row && instruction.is_terminator() {
            agree_or_leave(build, &copies.0[&instruction.operand(0)], apart);
        }
        let rows = if depends_on_row && !instruction.is_terminator() { self.count as usize } else { 1 };
        let copy = |row| match instruction.is(Opcode::LLVMPHI) {
            true => build.phi(instruction.ty()),
            false => build.copy_with(instruction, &copies.all(&instruction.operands(), row)),
        };
        let made = (0..rows).map(copy).collect();
        copies.0.insert(instruction, made);
    }

    /// Calls the source for each of `rows` in turn. `arguments` are those of the first.
    fn run_apart(&self, build: &Builder, mut arguments: Vec<Value>, rows: Value) {
        let parameters = self.source.parameters();
        let place = |wanted| parameters.iter().position(|&parameter| parameter == wanted).expect("a parameter");
        let (id, items) = (place(self.rows.id), place(self.rows.items));
        build.repeat(Value::u64(0), rows, |row| {
            arguments[id] = build.add(arguments[id], row);
            arguments[items] = build.offset(arguments[items], build.mul(row, Value::u64(self.rows.row_bytes)));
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
