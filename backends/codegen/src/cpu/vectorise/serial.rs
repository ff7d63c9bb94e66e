//! Instructions with no vector form, such as atomics and `printf`: they run for each active lane, in order.

use super::{Mask, Vectoriser};
use crate::analysis::{Divergence, Spread};
use crate::cpu::passes::local_atomics::is_private_to_thread;
use crate::cpu::spill::{Spills, lane_address, reload};
use crate::llvm::{AtomicOp, Opcode, Type, Value};

const MOST_UNROLLED_LANES: usize = 8;

impl Vectoriser<'_> {
    pub(super) fn emit_serial(&self, instruction: Value, mask: Mask) -> Vec<Value> {
        if self.combine_atomic(instruction, mask).is_some() {
            return Vec::new();
        }
        let (mut spills, operands) = (Spills::default(), instruction.operands());
        let lanes_of =
            |&operand: &Value| (self.divergence.spread(operand) != Spread::Uniform).then(|| self.vectors(operand));
        let inputs: Vec<Option<Vec<Value>>> = operands.iter().map(lanes_of).collect();
        inputs.iter().flatten().flatten().for_each(|&vector| spills.add(&self.build, vector));
        let results = if instruction.is_used() { instruction.ty().leaves() } else { Vec::new() };
        let results: Vec<Type> = results.into_iter().map(|leaf| leaf.vector(self.width)).collect();
        let outputs: Vec<Value> = results.iter().map(|ty| spills.variable(&self.build, ty.zero())).collect();
        self.build.for_each_lane(self.mask_vector(mask), |lane| {
            let argument = |(&operand, input): (&Value, &Option<Vec<Value>>)| match input {
                Some(vectors) => self
                    .build
                    .compose(operand.ty(), &mut vectors.iter().map(|&one| spills.lane(&self.build, one, lane))),
                None => self.scalar(operand),
            };
            let result = self.build.copy_with(instruction, &Vec::from_iter(operands.iter().zip(&inputs).map(argument)));
            let leaves = if outputs.is_empty() { Vec::new() } else { self.build.leaves(result) };
            for (leaf, &output) in leaves.into_iter().zip(&outputs) {
                self.build.store(self.build.fit(leaf, leaf.ty().stored()), lane_address(&self.build, output, lane));
            }
        });
        // A plain update costs less than a round of the loop does.
        if mask == Mask::Full && is_private_to_thread(instruction) {
            let latch = self.build.block().predecessors()[0].terminator();
            latch.ask_unrolling(self.width.min(MOST_UNROLLED_LANES));
        }
        outputs.into_iter().zip(results).map(|(output, ty)| self.build.fit(reload(&self.build, output), ty)).collect()
    }

    /// Turns the lanes' atomic updates of one address into a single update, if nobody looks at the old values.
    fn combine_atomic(&self, instruction: Value, mask: Mask) -> Option<Value> {
        let (reduction, neutral) = combinable(instruction, self.divergence)?;
        let (operand, ty) = (instruction.operand(1), instruction.ty());
        let total = if reduction == "add" && self.divergence.spread(operand) == Spread::Uniform {
            let bits = self.build.mask_bits(self.mask_vector(mask));
            self.build
                .mul(self.scalar(operand), self.build.fit(self.build.intrinsic("ctpop", &[bits.ty()], &[bits]), ty))
        } else {
            let lanes = self.vector(operand);
            let active = self.build.select(self.mask_vector(mask), lanes, lanes.ty().constant(neutral));
            self.build.intrinsic(&format!("vector.reduce.{reduction}"), &[lanes.ty()], &[active])
        };
        Some(self.build.copy_with(instruction, &[self.scalar(instruction.operand(0)), total]))
    }
}

/// The reduction that merges the lanes of such an atomic update, and the number that leaves it unchanged.
pub fn combinable(instruction: Value, divergence: &Divergence) -> Option<(&'static str, i64)> {
    use AtomicOp::*;
    let bits = instruction.ty().int_bits().filter(|_| instruction.is(Opcode::LLVMAtomicRMW))?;
    if instruction.is_used() || divergence.spread(instruction.operand(0)) != Spread::Uniform {
        return None;
    }
    let most = i64::MAX >> (64 - bits);
    match instruction.atomic_op() {
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => Some(("add", 0)),
        LLVMAtomicRMWBinOpAnd => Some(("and", -1)),
        LLVMAtomicRMWBinOpOr => Some(("or", 0)),
        LLVMAtomicRMWBinOpXor => Some(("xor", 0)),
        LLVMAtomicRMWBinOpMax => Some(("smax", !most)),
        LLVMAtomicRMWBinOpMin => Some(("smin", most)),
        LLVMAtomicRMWBinOpUMax => Some(("umax", 0)),
        LLVMAtomicRMWBinOpUMin => Some(("umin", -1)),
        _ => None,
    }
}
