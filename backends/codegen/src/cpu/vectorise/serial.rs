//! Instructions with no vector form, such as atomics and `printf`: they run for each active lane, in order.

use super::{Mask, Vectoriser};
use crate::cpu::analysis::{Divergence, Spread};
use crate::llvm::{AtomicOp, IntPredicate, Opcode, Type, Value};

impl Vectoriser<'_> {
    pub(super) fn emit_serial(&self, instruction: Value, mask: Mask) -> Vec<Value> {
        if self.combine_atomic(instruction, mask).is_some() {
            return Vec::new();
        }
        let varies = |operand: &Value| self.divergence.spread(*operand) != Spread::Uniform;
        let operands = instruction.operands();
        let spill = |&operand: &Value| self.vectors(operand).into_iter().map(|leaf| self.spill(leaf)).collect();
        let inputs: Vec<Option<Vec<Value>>> =
            operands.iter().map(|operand| varies(operand).then(|| spill(operand))).collect();
        let results = if instruction.is_used() { instruction.ty().leaves() } else { Vec::new() };
        let outputs: Vec<Value> =
            results.iter().map(|&leaf| self.build.variable(leaf.stored().vector(self.width))).collect();
        self.for_each_lane(mask, |lane| {
            let place = |array: Value, leaf: Type| self.build.element_address(leaf.stored(), array, &[lane]);
            let fetch = |(&array, leaf): (&Value, Type)| {
                self.build.fit(self.build.load(leaf.stored(), place(array, leaf)), leaf)
            };
            let argument = |(&operand, input): (&Value, &Option<Vec<Value>>)| match input {
                Some(arrays) => {
                    self.build.compose(operand.ty(), &mut arrays.iter().zip(operand.ty().leaves()).map(fetch))
                }
                None => self.scalar(operand),
            };
            let result = self.build.copy_with(instruction, &Vec::from_iter(operands.iter().zip(&inputs).map(argument)));
            let leaves = if outputs.is_empty() { Vec::new() } else { self.build.leaves(result) };
            for (leaf, &array) in leaves.into_iter().zip(&outputs) {
                self.build.store(self.build.fit(leaf, leaf.ty().stored()), place(array, leaf.ty()));
            }
        });
        outputs
            .into_iter()
            .zip(results)
            .map(|(array, leaf)| self.build.fit(self.build.read(array), leaf.vector(self.width)))
            .collect()
    }

    fn spill(&self, lanes: Value) -> Value {
        let ty = lanes.ty().element().stored().vector(self.width);
        let array = self.build.variable(ty).aligned(64);
        self.build.store(self.build.fit(lanes, ty), array).aligned(64);
        array
    }

    fn for_each_lane(&self, mask: Mask, body: impl FnOnce(Value)) {
        let word = Type::int(64);
        // A counter if all lanes are active; otherwise the bits of those still to do.
        let state = self.build.variable(word);
        self.build
            .store(mask.partial().map_or(word.zero(), |lanes| self.build.fit(self.mask_bits(lanes), word)), state);
        let (each, done) = (self.build.new_block("lane"), self.build.new_block("lanes_done"));
        self.build.jump(each);
        self.build.move_to(each);
        let now = self.build.read(state);
        let (lane, next, end) = match mask {
            Mask::Full => (now, self.build.add(now, Value::u64(1)), self.width as u64),
            Mask::Partial(_) => (
                self.build.intrinsic("cttz", &[word], &[now, Value::bool(true)]),
                self.build.binary(Opcode::LLVMAnd, now, self.build.sub(now, Value::u64(1))),
                0,
            ),
        };
        body(lane);
        self.build.store(next, state);
        self.build.branch(self.build.compare(IntPredicate::LLVMIntEQ, next, Value::u64(end)), done, each);
        self.build.move_to(done);
    }

    /// Turns the lanes' atomic updates of one address into a single update, if nobody looks at the old values.
    fn combine_atomic(&self, instruction: Value, mask: Mask) -> Option<Value> {
        let (reduction, neutral) = combinable(instruction, self.divergence)?;
        let (operand, ty) = (instruction.operand(1), instruction.ty());
        let total = if reduction == "add" && self.divergence.spread(operand) == Spread::Uniform {
            let bits = self.mask_bits(self.mask_vector(mask));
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
