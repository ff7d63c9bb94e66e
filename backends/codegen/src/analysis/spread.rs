//! How the result of one instruction differs between neighbouring work-items, given how its operands do.
//!
//! Beyond what can be proved, this guesses: `clamp(x, 0, n)`, `i % n` and `(size_t)(i + 1)` step by one, and `i / n`
//! and `i < n` are the same, in nearly every group of lanes. Such a value is *guarded*: the vectoriser computes a
//! scalar test of whether the guess holds this time, and keeps a general form for when it does not.

use crate::llvm::{IntPredicate, Layout, Opcode, Place, Value};

/// The most lanes there can be, so that a mask fits an integer register.
pub const MAX_WIDTH: usize = 64;
/// A guess is worth its test if it mostly holds for this many lanes.
const USUAL_WIDTH: i64 = 16;
/// The bits of an address. No stride is worth following beyond them, and sums of smaller ones cannot overflow.
const ADDRESS_BITS: u32 = 48;

/// How a value differs across the lanes that are active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// It is the same in all.
    Uniform,
    /// It is an integer or a pointer: a base, plus the lane's number times a stride.
    Linear(Linear),
    /// Nothing is known.
    Varying,
}

/// See [`Spread::Linear`]. The sum wraps like the value's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linear {
    pub stride: i64,
    /// It holds only when a test at run time passes.
    pub guarded: bool,
    /// When all lanes are active, they do not wrap as signed numbers.
    pub signed: bool,
    /// The same as unsigned numbers.
    pub unsigned: bool,
}

impl Linear {
    /// A sequence that is sure not to wrap.
    pub const fn exact(stride: i64) -> Linear {
        Linear { stride, guarded: false, signed: true, unsigned: true }
    }

    /// What holds of a value that may be either. It keeps a stride that is not 0, and guards against any other.
    pub fn or(self, other: Linear) -> Linear {
        Linear {
            stride: if self.stride != 0 { self.stride } else { other.stride },
            guarded: self.guarded || other.guarded || self.stride != other.stride,
            signed: self.signed && other.signed,
            unsigned: self.unsigned && other.unsigned,
        }
    }
}

impl Spread {
    /// A uniform value is linear too, with a stride of 0.
    pub fn linear(self) -> Option<Linear> {
        match self {
            Spread::Uniform => Some(Linear::exact(0)),
            Spread::Linear(linear) => Some(linear),
            Spread::Varying => None,
        }
    }
}

/// How to compute the base of a linear result, and what to test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The instruction on its operands' bases; no test.
    Plain,
    /// Its result moves by at most its stride, one way, from lane to lane, as long as the operands do not wrap. So
    /// test that they do not, and compare the results of the first and the last lane.
    Ends { signed: bool },
    /// An equality that no lane meets.
    Never,
    /// A bitwise operation with a uniform operand whose bits are all set, or all clear, where the lanes differ.
    Bits { set: bool },
    /// A choice that all lanes make alike.
    Choice,
}

/// Whether running `instruction` once can stand for running it several times on the same operands. That is so of plain
/// loads and stores too: it does not say that the instruction may be moved.
pub fn is_idempotent(instruction: Value) -> bool {
    match instruction.callee() {
        Some(callee) => callee.intrinsic().is_some() && callee.has_attribute(Place::Function, "speculatable"),
        None if instruction.is(Opcode::LLVMFence) => true,
        None => !(instruction.is(Opcode::LLVMCall) || instruction.is_volatile() || instruction.is_atomic()),
    }
}

/// Whether `instruction` costs little and cannot trap, so that it may be repeated anywhere.
pub fn is_cheap(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(LLVMFDiv | LLVMFRem) => false,
        _ if instruction.is_division() => instruction.operand(1).as_int().is_some_and(|by| by > 0),
        Some(LLVMGetElementPtr | LLVMICmp | LLVMSelect | LLVMFreeze) => true,
        Some(LLVMCall) => {
            matches!(instruction.intrinsic().as_deref(), Some("smin" | "smax" | "umin" | "umax" | "usub.sat"))
        }
        _ => instruction.is_cast() || instruction.is_binary(),
    }
}

/// Whether an instruction's `nsw`, and its `nuw`, can be taken to hold in every lane that runs it.
///
/// LLVM infers flags from a condition such as `i >= n` and then hoists `i - n` out of it, so that lanes which do not
/// use the result wrap. Lanes lie across the point of wrapping only at zero, or in a narrow type.
pub fn trusted_flags(instruction: Value) -> (bool, bool) {
    match () {
        () if instruction.is_disjoint_or() => (true, true),
        () if instruction.ty().int_bits() < Some(32) => (false, false),
        () => (instruction.no_signed_wrap(), instruction.no_unsigned_wrap() && !instruction.is(Opcode::LLVMSub)),
    }
}

/// The spread of any instruction but a phi.
pub fn spread_of(instruction: Value, layout: Layout, spread: &dyn Fn(Value) -> Spread) -> (Spread, Rule) {
    let operands: Vec<Spread> = instruction.arguments().into_iter().map(spread).collect();
    if !is_idempotent(instruction) {
        return (Spread::Varying, Rule::Plain);
    }
    if operands.iter().all(|&operand| operand == Spread::Uniform) {
        return (Spread::Uniform, Rule::Plain);
    }
    let linear = || {
        let ty = instruction.ty();
        let bits = ty.int_bits().or(ty.address_space().map(|_| 64)).filter(|&bits| bits <= 64)?;
        let forms = operands.iter().map(|operand| operand.linear()).collect::<Option<Vec<_>>>()?;
        let (mut form, rule) = Operation { instruction, layout, spread, operands: &operands, forms: &forms }.form()?;
        form.guarded |= rule != Rule::Plain || forms.iter().any(|operand| operand.guarded);
        // Tests take the lanes' span to be under half the type's range.
        let span = i128::from(form.stride).abs() * (MAX_WIDTH as i128 - 1);
        (span < 1 << (bits.min(ADDRESS_BITS) - 1)).then_some((Spread::Linear(form), rule))
    };
    linear().unwrap_or((Spread::Varying, Rule::Plain))
}

struct Operation<'a> {
    instruction: Value,
    layout: Layout,
    spread: &'a dyn Fn(Value) -> Spread,
    operands: &'a [Spread],
    forms: &'a [Linear],
}

type Form = Option<(Linear, Rule)>;

fn wrapping(stride: i64) -> Linear {
    Linear { stride, guarded: false, signed: stride == 0, unsigned: stride == 0 }
}

/// A result that lies between those of the first and last lanes, as signed or as unsigned numbers.
fn between_ends(stride: i64, signed: bool) -> Form {
    Some((
        Linear { signed: signed || stride == 0, unsigned: !signed || stride == 0, ..wrapping(stride) },
        Rule::Ends { signed },
    ))
}

impl Operation<'_> {
    fn form(&self) -> Form {
        use Opcode::*;
        let opcode = self.instruction.opcode()?;
        let first = *self.forms.first()?;
        let steady = self.forms.iter().all(|form| form.stride == 0);
        match opcode {
            LLVMUDiv | LLVMURem | LLVMSDiv | LLVMSRem => self.division(opcode),
            LLVMSelect => Some((self.forms[1].or(self.forms[2]), Rule::Choice)),
            LLVMLoad => None,
            _ if steady => Some((Linear::exact(0), Rule::Plain)),
            LLVMAdd => self.arithmetic(first.stride + self.forms[1].stride),
            LLVMOr if self.instruction.is_disjoint_or() => self.arithmetic(first.stride + self.forms[1].stride),
            LLVMSub => self.arithmetic(first.stride - self.forms[1].stride),
            LLVMMul => self.arithmetic(first.stride.checked_mul(self.constant()?)?),
            LLVMShl => self.arithmetic(first.stride.checked_mul(self.power_of_two()?)?),
            LLVMTrunc => self.arithmetic(first.stride),
            LLVMSExt => between_ends(first.stride, true),
            LLVMZExt => self.zero_extension(),
            LLVMLShr | LLVMAShr => self.quotient(self.power_of_two(), opcode == LLVMAShr),
            LLVMAnd | LLVMOr | LLVMXor => self.bitwise(opcode),
            LLVMICmp => self.comparison(),
            LLVMGetElementPtr => self.address(),
            LLVMFreeze | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr if self.keeps_size() => {
                Some((wrapping(first.stride), Rule::Plain))
            }
            LLVMCall => match self.instruction.intrinsic()?.as_str() {
                "smin" | "smax" => between_ends(first.or(self.forms[1]).stride, true),
                "umin" | "umax" => between_ends(first.or(self.forms[1]).stride, false),
                "usub.sat" if self.forms[1].stride == 0 => between_ends(first.stride, false),
                _ => None,
            },
            _ => None,
        }
    }

    fn constant(&self) -> Option<i64> {
        self.instruction.operand(1).as_int()
    }

    fn power_of_two(&self) -> Option<i64> {
        self.constant().filter(|shift| (0..63).contains(shift)).map(|shift| 1 << shift)
    }

    fn keeps_size(&self) -> bool {
        self.layout.bits(self.instruction.ty()) == self.layout.bits(self.instruction.operand(0).ty())
    }

    fn arithmetic(&self, stride: i64) -> Form {
        let (no_signed_wrap, no_unsigned_wrap) = trusted_flags(self.instruction);
        let signed = no_signed_wrap && self.forms.iter().all(|form| form.signed);
        // A factor with its top bit set is one number to the stride, and another to `nuw`.
        let negative_factor = self.instruction.is(Opcode::LLVMMul) && self.constant()? < 0;
        let unsigned = no_unsigned_wrap && !negative_factor && self.forms.iter().all(|form| form.unsigned);
        Some((
            Linear { signed: signed || stride == 0, unsigned: unsigned || stride == 0, ..wrapping(stride) },
            Rule::Plain,
        ))
    }

    /// One that is marked `nneg` may be done as a sign extension. Lanes that do not use it may still be negative.
    fn zero_extension(&self) -> Form {
        let operand = self.forms[0];
        let signed = self.instruction.is_non_negative_extension() && (operand.signed || !operand.unsigned);
        let unsigned = !signed || operand.unsigned;
        Some((Linear { unsigned, ..Linear::exact(operand.stride) }, Rule::Ends { signed }))
    }

    fn division(&self, opcode: Opcode) -> Form {
        let signed = matches!(opcode, Opcode::LLVMSDiv | Opcode::LLVMSRem);
        if self.constant().is_some_and(|divisor| divisor <= 0) || self.operands[1] != Spread::Uniform {
            return None;
        }
        if matches!(opcode, Opcode::LLVMUDiv | Opcode::LLVMSDiv) {
            return self.quotient(self.constant(), signed);
        }
        self.rarely_crosses(self.constant()).then(|| between_ends(self.forms[0].stride, signed))?
    }

    /// Whether the lanes will often lie between two multiples of `period`. An unknown one is taken to be long.
    fn rarely_crosses(&self, period: Option<i64>) -> bool {
        period.is_none_or(|period| period >= USUAL_WIDTH * self.forms[0].stride.abs())
    }

    fn quotient(&self, divisor: Option<i64>, signed: bool) -> Form {
        let stride = self.forms[0].stride;
        let floors = !self.instruction.is(Opcode::LLVMSDiv);
        match divisor {
            _ if self.operands[1] != Spread::Uniform => None,
            Some(divisor) if floors && stride % divisor == 0 => between_ends(stride / divisor, signed),
            _ => self.rarely_crosses(divisor).then(|| between_ends(0, signed))?,
        }
    }

    fn bitwise(&self, opcode: Opcode) -> Form {
        let fixed = self.forms.iter().position(|form| form.stride == 0)?;
        let (mask, stride) = (self.instruction.operand(fixed), self.forms[1 - fixed].stride);
        if opcode == Opcode::LLVMXor && mask.as_int() == Some(-1) {
            return Some((wrapping(-stride), Rule::Plain));
        }
        let set = match mask.as_int() {
            Some(mask) => {
                // The bits in which the usual number of lanes differ, at the least.
                let moving = ((USUAL_WIDTH * stride).unsigned_abs().next_power_of_two() as i64 - 1)
                    & -1 << stride.trailing_zeros();
                (mask & moving == 0 || mask & moving == moving).then_some(mask & moving != 0)?
            }
            None => opcode == Opcode::LLVMAnd && !self.instruction.users().iter().all(|user| user.is(Opcode::LLVMICmp)),
        };
        let stride = match (opcode, set) {
            (Opcode::LLVMAnd, false) | (Opcode::LLVMOr, true) => 0,
            (Opcode::LLVMXor, true) => -stride,
            _ => stride,
        };
        Some((wrapping(stride), Rule::Bits { set }))
    }

    fn comparison(&self) -> Form {
        use IntPredicate::*;
        self.instruction.operand(0).ty().int_bits()?;
        match self.instruction.predicate() {
            LLVMIntEQ | LLVMIntNE if self.forms[0].stride == self.forms[1].stride => {
                Some((Linear::exact(0), Rule::Plain))
            }
            LLVMIntEQ | LLVMIntNE => Some((Linear::exact(0), Rule::Never)),
            predicate => between_ends(0, matches!(predicate, LLVMIntSGT | LLVMIntSGE | LLVMIntSLT | LLVMIntSLE)),
        }
    }

    fn address(&self) -> Form {
        let mut stride = self.forms[0].stride;
        for (index, scale) in self.layout.offsets(self.instruction).scaled {
            let step = (self.spread)(index).linear()?.stride;
            if step != 0 && index.ty().int_bits() != Some(64) {
                return None;
            }
            stride = stride.checked_add(step.checked_mul(scale)?)?;
        }
        Some((wrapping(stride), Rule::Plain))
    }
}
