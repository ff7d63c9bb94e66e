//! The base of a linear value, and the scalar test of whether it is linear this time.
//!
//! The first and last lanes may be inactive, so what is computed for them must neither trap nor be poison. Under a
//! mask, the instruction's promises about overflow are therefore neither kept nor trusted.

use super::{Mask, Vectoriser};
use crate::analysis::{Rule, trusted_flags};
use crate::llvm::IntPredicate::{LLVMIntEQ, LLVMIntSGT, LLVMIntSLE, LLVMIntUGT, LLVMIntULE};
use crate::llvm::{Opcode, Value};

impl Vectoriser<'_> {
    /// The base and the guard.
    pub(super) fn emit_linear(&self, instruction: Value, mask: Mask) -> (Value, Value) {
        let operands = instruction.arguments();
        let bases: Vec<Value> = operands.iter().map(|&operand| self.scalar(operand)).collect();
        let (base, test) = match self.divergence.rule(instruction) {
            Rule::Choice => return self.choice(instruction, &bases),
            Rule::Plain => (self.on_scalars(instruction, &bases, mask), Value::bool(true)),
            Rule::Ends { signed } => self.ends(instruction, &bases, signed, mask),
            Rule::Never => (self.on_scalars(instruction, &bases, mask), self.never_equal(&operands, &bases)),
            Rule::Bits { set } => (self.on_scalars(instruction, &bases, mask), self.bits_agree(&operands, &bases, set)),
        };
        let given = operands.iter().fold(Value::bool(true), |all, &operand| self.build.both(all, self.guard(operand)));
        let guard = self.build.both(given, test);
        (base, if instruction.is(Opcode::LLVMFreeze) { self.build.freeze(guard) } else { guard })
    }

    fn on_scalars(&self, instruction: Value, operands: &[Value], mask: Mask) -> Value {
        let opcode = instruction.opcode().expect("an instruction");
        // Where a guard has failed, a base is not any lane's value, but then nothing looks at the result.
        let plain = match opcode {
            Opcode::LLVMOr if instruction.is_disjoint_or() => self.build.add(operands[0], operands[1]),
            Opcode::LLVMGetElementPtr => {
                self.build.element_address(instruction.source_type(), operands[0], &operands[1..])
            }
            Opcode::LLVMICmp => self.build.compare_like(instruction, operands[0], operands[1]),
            _ if instruction.is_binary() => self.build.binary(opcode, operands[0], operands[1]),
            _ if instruction.is_cast() => self.build.cast(opcode, operands[0], instruction.ty()),
            _ => return self.build.copy_with(instruction, operands).without_promises(),
        };
        let (form, (signed, unsigned)) = (self.form(instruction), trusted_flags(instruction));
        let is_new = !operands.contains(&plain);
        // An operand that has wrapped below zero, in a first lane that does not use it, would falsify `nuw`.
        if mask == Mask::Full && is_new { plain.without_wrap(signed, unsigned && form.unsigned) } else { plain }
    }

    /// How far the last lane of a value is from the first.
    fn span(&self, value: Value) -> i64 {
        self.stride(value) * (self.width as i64 - 1)
    }

    fn last(&self, value: Value, base: Value) -> Value {
        if self.span(value) == 0 { base } else { self.build.add(base, base.ty().constant(self.span(value))) }
    }

    fn does_not_wrap(&self, value: Value, base: Value, signed: bool, mask: Mask) -> Value {
        let form = self.form(value);
        if form.stride == 0 || (mask == Mask::Full && if signed { form.signed } else { form.unsigned }) {
            return Value::bool(true);
        }
        let last = self.last(value, base);
        let (low, high) = if form.stride > 0 { (base, last) } else { (last, base) };
        self.build.compare(if signed { LLVMIntSLE } else { LLVMIntULE }, low, high)
    }

    fn ends(&self, instruction: Value, bases: &[Value], signed: bool, mask: Mask) -> (Value, Value) {
        let operands = instruction.arguments();
        let pairs = || operands.iter().copied().zip(bases.iter().copied());
        let sound = pairs().map(|(operand, base)| self.does_not_wrap(operand, base, signed, mask));
        let mut sound = sound.fold(Value::bool(true), |all, one| self.build.both(all, one));
        if instruction.is_cast() {
            return (self.build.resize(bases[0], instruction.ty(), signed), sound);
        }
        let mut firsts = bases.to_vec();
        let mut lasts: Vec<Value> = pairs().map(|(operand, base)| self.last(operand, base)).collect();
        if instruction.is_division() {
            let one = instruction.ty().constant(1);
            let positive = self.build.compare(LLVMIntSGT, bases[1], instruction.ty().zero());
            firsts[1] = self.build.select(positive, bases[1], one);
            lasts[1] = firsts[1];
            sound = self.build.both(sound, positive);
        }
        let unflagged = Mask::Partial(self.mask_vector(mask));
        let first = self.on_scalars(instruction, &firsts, unflagged);
        let last = self.on_scalars(instruction, &lasts, unflagged);
        (first, self.build.both(sound, self.build.compare(LLVMIntEQ, self.last(instruction, first), last)))
    }

    /// Whether the difference between the operands stays clear of zero.
    fn never_equal(&self, operands: &[Value], bases: &[Value]) -> Value {
        let span = self.span(operands[0]) - self.span(operands[1]);
        let gap = if span > 0 { self.build.sub(bases[1], bases[0]) } else { self.build.sub(bases[0], bases[1]) };
        self.build.compare(LLVMIntUGT, gap, gap.ty().constant(span.abs()))
    }

    fn bits_agree(&self, operands: &[Value], bases: &[Value], set: bool) -> Value {
        let fixed = usize::from(self.stride(operands[0]) != 0);
        let (moving, base, ty) = (operands[1 - fixed], bases[1 - fixed], bases[0].ty());
        let and = |left, right| self.build.binary(Opcode::LLVMAnd, left, right);
        // Lanes can differ from the stride's lowest bit up to the highest in which the first and the last do.
        let differing = self.build.binary(Opcode::LLVMXor, base, self.last(moving, base));
        let above = self.build.intrinsic("ctlz", &[ty], &[differing, Value::bool(true)]);
        let up_to = self.build.binary(Opcode::LLVMLShr, ty.constant(-1), above);
        let changing = and(up_to, ty.constant(-1 << self.stride(moving).trailing_zeros()));
        self.build.compare(LLVMIntEQ, and(bases[fixed], changing), if set { changing } else { ty.zero() })
    }

    fn choice(&self, select: Value, bases: &[Value]) -> (Value, Value) {
        let [then, otherwise] = [1, 2].map(|arm| self.guard_for_stride(select.operand(arm), self.stride(select)));
        let guard = self.build.both(self.guard(select.operand(0)), self.build.select(bases[0], then, otherwise));
        (self.build.select(bases[0], bases[1], bases[2]), guard)
    }
}
