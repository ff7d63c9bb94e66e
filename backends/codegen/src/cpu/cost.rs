//! Estimates the cycles that a region takes for each work-item, on lanes and without.
//!
//! The figures are throughputs of a recent out-of-order core. They only need to rank the alternatives.

use indexmap::IndexMap;

use super::CACHE_LINE;
use super::passes::local_atomics::is_private_to_thread;
use super::processor::Simd;
use super::vectorise::{Access, combinable, is_widened};
use crate::analysis::{
    Agreement, Divergence, SINK, Spread, Sum, counted_rounds, pattern, steps_by_round, steps_in_loop,
};
use crate::llvm::{Block, Layout, Opcode, Value};
use crate::spir;

/// How many rounds a loop is taken to run if its bounds are not known.
const ROUNDS: u64 = 64;
/// How much longer a loop runs on lanes when it has to wait for the slowest.
const STRAGGLING: f64 = 1.7;
/// What an unpredictable branch costs on average.
const MISPREDICTION: f64 = 4.0;
/// What it costs to fetch a cache line from further out.
const LINE_FETCH: f64 = 4.0;
/// How many of the values that a loop carries are followed round it.
const MOST_RECURRENCES: usize = 8;

/// Whether it adds to a marker's counter. LLVM folds most of those away, and they must not sway the choice of lanes.
fn is_counter(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMAtomicRMW) && instruction.is_single_thread()
}

/// The cycles of an instruction on one register.
fn operation_cycles(instruction: Value, layout: Layout) -> f64 {
    use Opcode::*;
    match instruction.opcode() {
        Some(LLVMPHI | LLVMBitCast | LLVMAddrSpaceCast | LLVMFreeze | LLVMGetElementPtr | LLVMRet) => 0.0,
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) if instruction.operand(1).is_constant() => 2.0,
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) => 7.0,
        Some(LLVMFDiv) => layout.bits(instruction.ty().element()) as f64 / 10.0,
        _ if is_counter(instruction) => 0.0,
        _ if instruction.is_atomic() => {
            if is_private_to_thread(instruction) {
                1.0
            } else {
                10.0
            }
        }
        Some(LLVMLoad) => 0.5,
        Some(LLVMStore) => 0.7,
        Some(LLVMCall) if instruction.intrinsic().as_deref() == Some("sqrt") => 5.0,
        _ if instruction.ty().is_float() => 0.5,
        _ => 0.25,
    }
}

/// The cycles until the result of an instruction is ready.
fn latency(instruction: Value, layout: Layout) -> f64 {
    match instruction.opcode() {
        Some(Opcode::LLVMLoad) => 6.0,
        Some(Opcode::LLVMMul) => 3.0,
        // Several run at once, each taking a few times as long as its share.
        _ if instruction.ty().element().is_float() => (7.0 * operation_cycles(instruction, layout)).min(14.0),
        _ => 4.0 * operation_cycles(instruction, layout),
    }
}

pub struct Estimate<'a> {
    pub divergence: &'a Divergence,
    pub layout: Layout,
    pub simd: Simd,
    /// For the accesses that will be merged on lanes: into how many elements.
    pub merged: IndexMap<Value, usize>,
    /// For the addresses that are guessed to be linear: how often they are not.
    pub misses: IndexMap<Value, f64>,
}

impl Estimate<'_> {
    fn weighted(&self, cycles: impl Fn(usize, Block) -> f64) -> f64 {
        let flow = &self.divergence.flow;
        let rounds = |header| counted_rounds(flow, header).unwrap_or(ROUNDS) as f64;
        let weight = |number| flow.loops_around(number).map(rounds).product::<f64>();
        flow.blocks.iter().enumerate().map(|(number, &block)| weight(number) * cycles(number, block)).sum()
    }

    /// One work-item at a time.
    pub fn scalar(&self) -> f64 {
        self.weighted(|number, block| {
            let flow = &self.divergence.flow;
            let mut instructions = block.instructions();
            instructions.retain(|&instruction| !is_counter(instruction));
            let work: f64 = instructions.iter().map(|&instruction| operation_cycles(instruction, self.layout)).sum();
            if is_simd_loop(block, self.layout) {
                let accesses = instructions.into_iter().filter(|instruction| instruction.address().is_some());
                let bits = accesses.map(|access| self.layout.bits(access.accessed_type())).max().unwrap_or(32);
                return work * bits as f64 / self.simd.register_bits.max(bits) as f64;
            }
            let leaves_loop = flow.level(number).is_some() && flow.next(flow.level(number), number).contains(&SINK);
            let guessing = self.divergence.branch(number) == Agreement::Rarely && !leaves_loop;
            let round = match flow.is_header(number) {
                true => work.max(self.recurrence(number)) + LINE_FETCH * self.column_walks(number) as f64,
                false => work,
            };
            round + if guessing { MISPREDICTION } else { 0.0 }
        })
    }

    /// How many of a loop's own accesses go to a new cache line in each round, which neighbouring work-items share.
    /// Lanes fetch it once, where each work-item on its own fetches it again.
    fn column_walks(&self, header: usize) -> usize {
        let flow = &self.divergence.flow;
        let body: Vec<Block> = flow.body(header).map(|number| flow.blocks[number]).collect();
        let steps = steps_in_loop(&body, self.layout).unwrap_or_default();
        let leaps = |step: &Spread| step.linear().is_none_or(|form| form.stride.unsigned_abs() >= CACHE_LINE);
        let walks = |access: &Value| {
            access.address().is_some_and(|address| {
                address.ty().address_space() == Some(spir::GLOBAL)
                    && steps.get(&address).is_some_and(leaps)
                    && matches!(Access::of(*access, self.divergence.spread(address), self.layout), Access::Block { .. })
            })
        };
        let own = body.iter().filter(|&&block| flow.level(flow.number(block)) == Some(header));
        own.flat_map(|block| block.instructions()).filter(walks).count()
    }

    /// The cycles that each round of a loop has to wait for the one before.
    fn recurrence(&self, header: usize) -> f64 {
        let flow = &self.divergence.flow;
        let body: Vec<Value> = flow.body(header).flat_map(|block| flow.blocks[block].instructions()).collect();
        let phis = flow.blocks[header].phis();
        let round_trip = |&phi: &Value| {
            let mut ready = IndexMap::from([(phi, 0.0)]);
            let latest = |ready: &IndexMap<Value, f64>, user: Value| {
                user.operands().iter().filter_map(|operand| ready.get(operand).copied()).reduce(f64::max)
            };
            for &instruction in &body[phis.len()..] {
                ready.extend(
                    latest(&ready, instruction).map(|at| (instruction, at + latency(instruction, self.layout))),
                );
            }
            latest(&ready, phi).unwrap_or(0.0)
        };
        phis.iter().take(MOST_RECURRENCES).map(round_trip).fold(0.0, f64::max)
    }

    /// On `width` lanes.
    pub fn vector(&self, width: usize) -> f64 {
        self.weighted(|number, block| {
            let flow = &self.divergence.flow;
            let ragged =
                flow.loops_around(number).filter(|&header| self.divergence.leaving(header) == Agreement::Rarely);
            let work: f64 = block.instructions().into_iter().map(|instruction| self.on_lanes(instruction, width)).sum();
            work / width as f64 * STRAGGLING.powi(ragged.count() as i32)
        })
    }

    /// The instruction that costs most on lanes, among those that go lane by lane.
    pub fn obstacle(&self, width: usize) -> Option<Value> {
        let flow = &self.divergence.flow;
        let placed = flow.blocks.iter().enumerate().flat_map(|(number, block)| {
            block.instructions().into_iter().map(move |instruction| (flow.loops_around(number).count(), instruction))
        });
        let slow = placed.filter(|&(_, instruction)| self.on_lanes(instruction, width) >= width as f64);
        slow.rev().max_by_key(|&(depth, _)| depth).map(|(_, instruction)| instruction)
    }

    /// Whether the lanes of an access seem to lie close together, in a fixed pattern.
    fn is_compact(&self, access: Value, width: usize) -> bool {
        let leaf = |value: Value| {
            let stride = self.divergence.spread(value).linear()?.stride;
            Some(
                (0..width as i64).map(|lane| value.as_int().unwrap_or(pattern::ROUND_NUMBER) + lane * stride).collect(),
            )
        };
        let add = |sums: Vec<i64>, (term, factor): (Value, i64)| {
            let lanes = pattern::guess(term, &leaf)?.into_iter();
            Some(lanes.zip(sums).map(|(lane, sum)| lane.wrapping_mul(factor).wrapping_add(sum)).collect())
        };
        let (sum, _) = Sum::of_address(access.address().expect("an access"), self.layout);
        let offsets = sum.terms().try_fold(vec![0; width], add);
        self.divergence.spread(sum.root()) == Spread::Uniform
            && offsets
                .and_then(|offsets| pattern::compact(&offsets, self.layout.size(access.accessed_type())))
                .is_some()
    }

    /// The cycles of an instruction for all lanes together.
    fn on_lanes(&self, instruction: Value, width: usize) -> f64 {
        let (cycles, lanes) = (operation_cycles(instruction, self.layout), width as f64);
        if self.divergence.spread(instruction) != Spread::Varying || combinable(instruction, self.divergence).is_some()
        {
            return cycles;
        }
        if !is_widened(instruction) {
            return (cycles + 1.0) * lanes;
        }
        let compares = instruction.is(Opcode::LLVMICmp) || instruction.is(Opcode::LLVMFCmp);
        let ty = if compares { instruction.operand(0).ty() } else { instruction.accessed_type() };
        let (bits, count) = (self.layout.bits(ty.element()), ty.leaves().len() as f64);
        let registers = count * (bits * width as u64).div_ceil(self.simd.register_bits.max(bits)) as f64;
        let Some(address) = instruction.address() else {
            let moves_leaves = [Opcode::LLVMExtractElement, Opcode::LLVMInsertElement, Opcode::LLVMShuffleVector];
            return if moves_leaves.iter().any(|&opcode| instruction.is(opcode)) {
                0.0
            } else {
                registers * cycles * 1.3
            };
        };
        let is_store = instruction.is(Opcode::LLVMStore);
        let masked = self.divergence.reaching(self.divergence.flow.number(instruction.block())) == Agreement::Rarely;
        let unmaskable = masked && self.simd.masked_bits.is_none_or(|smallest| bits < smallest);
        // Each element of a merged access pays its share.
        let together = self.merged.get(&instruction).map_or(count, |&elements| elements as f64);
        let sorting = registers * (1.0 + together.log2());
        let moves = if self.layout.bits(ty) <= 64 { 1.0 } else { count };
        let apart = if is_store { self.simd.scatter_cycles } else { self.simd.gather_cycles } * moves * lanes;
        let guessed = match Access::of(instruction, self.divergence.spread(address), self.layout) {
            Access::Single => 1.0,
            _ if unmaskable && is_store => (2.0 + MISPREDICTION / 2.0) * count * lanes / 2.0,
            Access::Scattered if !masked && self.is_compact(instruction, width) => 2.0 * registers + sorting,
            Access::Block { step: 1 } => registers * 2.0 * cycles,
            Access::Block { step } => sorting.max(registers * step.abs() as f64 / together),
            Access::Scattered if together >= 4.0 && !masked => lanes * count / together + sorting,
            Access::Scattered => apart,
        };
        guessed + self.misses.get(&address).map_or(0.0, |share| share * (apart - guessed).max(0.0))
    }
}

/// Whether `block` is a loop whose rounds LLVM can put on lanes: it streams through memory, and carries only sums
/// and the like, of integers.
pub fn is_simd_loop(block: Block, layout: Layout) -> bool {
    let Some(steps) = steps_by_round(block, layout) else { return false };
    let step = |value| steps.get(&value).copied().unwrap_or(Spread::Uniform);
    let reduces = |phi: Value| {
        let folds = |user: &Value| {
            let combines = [Opcode::LLVMAdd, Opcode::LLVMXor, Opcode::LLVMOr, Opcode::LLVMAnd]
                .iter()
                .any(|&opcode| user.is(opcode));
            (combines || matches!(user.intrinsic().as_deref(), Some("smin" | "smax" | "umin" | "umax")))
                && phi.operands().contains(user)
        };
        matches!(phi.users().as_slice(), [only] if folds(only))
    };
    let streams = |instruction: Value| match instruction.address() {
        _ if instruction.is(Opcode::LLVMPHI) => step(instruction) != Spread::Varying || reduces(instruction),
        _ if is_counter(instruction) => true,
        Some(address) => {
            is_widened(instruction)
                && matches!(Access::of(instruction, step(address), layout), Access::Single | Access::Block { step: 1 })
        }
        None => is_widened(instruction),
    };
    let counted = block.terminator().condition().is_some_and(|condition| step(condition) != Spread::Varying);
    counted && block.instructions().into_iter().all(streams)
}
