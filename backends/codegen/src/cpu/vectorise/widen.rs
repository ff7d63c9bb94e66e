//! Instructions that compute: each becomes one vector instruction for each number in its result.

use super::values::Lanes;
use super::{Mask, Vectoriser};
use crate::analysis::{Spread, is_idempotent};
use crate::llvm::{IntPredicate, Opcode, Type, Value};

/// Intrinsics whose operands and result all have one type.
const ELEMENTWISE: &str = "bitreverse bswap canonicalize ceil copysign ctpop fabs floor fma fmuladd fshl fshr maximum \
    maximumnum maxnum minimum minimumnum minnum nearbyint rint round roundeven sadd.sat smax smin sqrt ssub.sat trunc \
    uadd.sat umax umin usub.sat";
/// Intrinsics overloaded on their first operand, whose second is a constant setting.
const WITH_SETTING: &str = "abs ctlz cttz is.fpclass";
/// Intrinsics overloaded on their result and their first operand.
const CONVERTING: &str = "fptosi.sat fptoui.sat scmp ucmp";

fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// Whether an instruction has a vector form. The others run lane by lane.
pub fn is_widened(instruction: Value) -> bool {
    let plain = |ty: Type| ty.element().members().is_none();
    match instruction.intrinsic() {
        Some(name) => [ELEMENTWISE, WITH_SETTING, CONVERTING].iter().any(|list| is_among(list, &name)),
        None if instruction.address().is_some() => {
            let element = instruction.accessed_type().element();
            let whole_bytes = element.int_bits().is_none_or(|bits| bits >= 8 && bits.is_power_of_two());
            is_idempotent(instruction) && plain(instruction.accessed_type()) && whole_bytes
        }
        None if instruction.is(Opcode::LLVMGetElementPtr) => instruction.ty().vector_length().is_none(),
        None => is_idempotent(instruction),
    }
}

impl Vectoriser<'_> {
    pub(super) fn emit_instruction(&mut self, instruction: Value, mask: Mask) {
        let lanes = match self.divergence.spread(instruction) {
            Spread::Uniform => {
                let operands: Vec<Value> =
                    instruction.arguments().iter().map(|&operand| self.scalar(operand)).collect();
                Lanes { scalar: Some(self.build.copy_with(instruction, &operands)), ..Lanes::default() }
            }
            Spread::Linear(form) => {
                let (base, guard) = self.emit_linear(instruction, mask);
                let vectors = if form.guarded { self.widen(instruction, mask) } else { Vec::new() };
                Lanes { scalar: Some(base), guard: form.guarded.then_some(guard), vectors }
            }
            Spread::Varying => Lanes { vectors: self.widen(instruction, mask), ..Lanes::default() },
        };
        self.define(instruction, lanes);
    }

    fn widen(&self, instruction: Value, mask: Mask) -> Vec<Value> {
        use Opcode::*;
        if !is_widened(instruction) {
            return self.emit_serial(instruction, mask);
        }
        let operand = |index| self.vectors(instruction.operand(index));
        match instruction.opcode().expect("an instruction") {
            LLVMLoad | LLVMStore => self.emit_access(instruction, mask),
            LLVMGetElementPtr => vec![self.addresses(instruction)],
            LLVMBitCast => self.reinterpret(operand(0), instruction.ty()),
            LLVMShuffleVector => {
                let (both, poison) = ([operand(0), operand(1)].concat(), self.lanes_of(instruction.ty()).poison());
                instruction.shuffle_mask().into_iter().map(|pick| pick.map_or(poison, |index| both[index])).collect()
            }
            LLVMExtractElement => {
                let picked = |rest, (index, member)| self.pick(instruction.operand(1), index, member, rest);
                vec![operand(0).into_iter().enumerate().fold(self.lanes_of(instruction.ty()).poison(), picked)]
            }
            LLVMInsertElement => {
                let new = operand(1)[0];
                let members = operand(0).into_iter().enumerate();
                members.map(|(index, old)| self.pick(instruction.operand(2), index, new, old)).collect()
            }
            LLVMExtractValue => operand(0)[leaf_range(instruction)].to_vec(),
            LLVMInsertValue => {
                let mut leaves = operand(0);
                leaves.splice(leaf_range(instruction), operand(1));
                leaves
            }
            _ => self.elementwise(instruction, mask),
        }
    }

    /// The vector type for one element of `ty`.
    fn lanes_of(&self, ty: Type) -> Type {
        ty.element().vector(self.width)
    }

    /// `chosen` in the lanes where `index` is `number`, and `rest` in the others.
    fn pick(&self, index: Value, number: usize, chosen: Value, rest: Value) -> Value {
        if let Some(constant) = index.as_uint() {
            return if constant == number as u64 { chosen } else { rest };
        }
        let index = self.vector(index);
        self.build.select(
            self.build.compare(IntPredicate::LLVMIntEQ, index, index.ty().constant(number as i64)),
            chosen,
            rest,
        )
    }

    /// Uniform operands stay scalar, so that the code generator sees a base and a vector of indices.
    fn addresses(&self, gep: Value) -> Value {
        let narrowest = |operand: Value| match self.divergence.spread(operand) {
            Spread::Uniform => self.scalar(operand),
            _ => self.vector(operand),
        };
        let operands: Vec<Value> = gep.operands().into_iter().map(narrowest).collect();
        self.build.element_address(gep.source_type(), operands[0], &operands[1..])
    }

    /// The same bits, cut into the elements of `to`.
    pub(super) fn reinterpret(&self, from: Vec<Value>, to: Type) -> Vec<Value> {
        let (source_bits, bits) =
            (self.layout.bits(from[0].ty().element()) as u32, self.layout.bits(to.element()) as u32);
        let integers = |bits| Type::int(bits).vector(self.width);
        let work = integers(source_bits.max(bits));
        let piece = |index: usize, start: u32| {
            let whole = self.build.resize(
                self.build.cast(Opcode::LLVMBitCast, from[index], integers(source_bits)),
                work,
                false,
            );
            let shift = i64::from(index as u32 * source_bits) - i64::from(start);
            self.build.binary(
                if shift < 0 { Opcode::LLVMLShr } else { Opcode::LLVMShl },
                whole,
                work.constant(shift.abs()),
            )
        };
        let element = |start: u32| {
            let sources = (start / source_bits) as usize..(start + bits).div_ceil(source_bits) as usize;
            let joined = sources
                .map(|index| piece(index, start))
                .reduce(|low, high| self.build.binary(Opcode::LLVMOr, low, high));
            let cut = self.build.resize(joined.expect("an element has bits"), integers(bits), false);
            self.build.cast(Opcode::LLVMBitCast, cut, self.lanes_of(to))
        };
        (0..to.leaves().len() as u32).map(|index| element(index * bits)).collect()
    }

    fn elementwise(&self, instruction: Value, mask: Mask) -> Vec<Value> {
        let operands: Vec<Vec<Value>> =
            instruction.arguments().into_iter().map(|operand| self.vectors(operand)).collect();
        let leaf = |(index, ty): (usize, Type)| {
            // The condition of a `select` may be one for all elements.
            let parts: Vec<Value> = operands.iter().map(|leaves| leaves[index % leaves.len()]).collect();
            self.operate(instruction, &parts, ty.vector(self.width), mask)
        };
        instruction.ty().leaves().into_iter().enumerate().map(leaf).collect()
    }

    fn operate(&self, instruction: Value, parts: &[Value], result: Type, mask: Mask) -> Value {
        use Opcode::*;
        let made = match instruction.opcode().expect("an instruction") {
            opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) => {
                return self.divide(opcode, parts[0], parts[1], mask);
            }
            LLVMICmp | LLVMFCmp => self.build.compare_like(instruction, parts[0], parts[1]),
            LLVMSelect => self.build.select(parts[0], parts[1], parts[2]),
            LLVMFNeg => self.build.negate_float(parts[0]),
            LLVMFreeze => self.build.freeze(parts[0]),
            LLVMCall => {
                let name = instruction.intrinsic().expect("only intrinsics are widened");
                if is_among(WITH_SETTING, &name) {
                    self.build.intrinsic(&name, &[parts[0].ty()], &[parts[0], instruction.operand(1)])
                } else if is_among(CONVERTING, &name) {
                    self.build.intrinsic(&name, &[result, parts[0].ty()], parts)
                } else {
                    self.build.intrinsic(&name, &[result], parts)
                }
            }
            opcode if instruction.is_cast() => self.build.cast(opcode, parts[0], result),
            opcode => self.build.binary(opcode, parts[0], parts[1]),
        };
        made.with_flags_of(instruction)
    }

    fn divide(&self, opcode: Opcode, dividend: Value, divisor: Value, mask: Mask) -> Value {
        use Opcode::*;
        let ty = dividend.ty();
        let harmless = divisor.is_constant() && divisor != ty.constant(-1);
        if harmless || ty.element().int_bits() > Some(32) {
            let lanes = mask.partial().filter(|_| !harmless);
            return self.build.binary(
                opcode,
                dividend,
                lanes.map_or(divisor, |lanes| self.build.select(lanes, divisor, ty.constant(1))),
            );
        }
        // SIMD units do not divide integers, but a double's quotient of 32-bit ones truncates to the exact result.
        let (to_real, to_integer) = match opcode {
            LLVMSDiv | LLVMSRem => (LLVMSIToFP, LLVMFPToSI),
            _ => (LLVMUIToFP, LLVMFPToUI),
        };
        let real = |value| self.build.cast(to_real, value, Type::double().vector(self.width));
        let quotient = self.build.cast(to_integer, self.build.binary(LLVMFDiv, real(dividend), real(divisor)), ty);
        if matches!(opcode, LLVMUDiv | LLVMSDiv) {
            quotient
        } else {
            self.build.sub(dividend, self.build.mul(quotient, divisor))
        }
    }
}

/// The leaves that an `extractvalue` or `insertvalue` picks out.
fn leaf_range(instruction: Value) -> std::ops::Range<usize> {
    let (mut ty, mut start) = (instruction.operand(0).ty(), 0);
    for index in instruction.indices() {
        let members = ty.members().expect("an aggregate");
        start += members[..index as usize].iter().map(|member| member.leaves().len()).sum::<usize>();
        ty = members[index as usize];
    }
    start..start + ty.leaves().len()
}
