//! Values in a [`Body`]. Each operation on one appends the instruction that suits its type.

use std::{fmt, ops};

use super::body::Body;
use super::types::{BOOL, Type, UINT, VOID};

/// How a value is spelled. A constant stands for every lane.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(u32),
    Integer(i128),
    Float(f64),
    Poison,
}

/// A parameter, a constant, or the result of an instruction.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub body: &'a Body,
    pub ty: Type,
    pub operand: Operand,
}

/// As a typed operand.
impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.bare())
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident: $signed:literal $unsigned:literal $float:literal;)*) => {$(
        impl<'a> ops::$operator for Value<'a> {
            type Output = Value<'a>;

            fn $method(self, other: Value<'a>) -> Value<'a> {
                let name = self.ty.spelling($signed, $unsigned, $float);
                self.body.emit(self.ty, format_args!("{name} {self}, {}", other.bare()))
            }
        }
    )*};
}

operators! {
    Add add: "add" "add" "fadd";
    Sub sub: "sub" "sub" "fsub";
    Mul mul: "mul" "mul" "fmul";
    Div div: "sdiv" "udiv" "fdiv";
    Shl shl: "shl" "shl" "";
    Shr shr: "ashr" "lshr" "";
    BitAnd bitand: "and" "and" "";
    BitOr bitor: "or" "or" "";
    BitXor bitxor: "xor" "xor" "";
}

impl ops::Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ self.int(-1)
    }
}

impl<'a> Value<'a> {
    /// As an operand whose type is implied.
    pub fn bare(self) -> String {
        let scalar = match self.operand {
            Operand::Register(number) => return format!("%v{number}"),
            Operand::Poison => return "poison".to_owned(),
            Operand::Integer(value) => value.to_string(),
            Operand::Float(value) if self.ty.bits() == 64 => format!("0x{:016X}", value.to_bits()),
            Operand::Float(value) => format!("0x{:016X}", f64::from(value as f32).to_bits()),
        };
        if self.ty.lanes == 1 { scalar } else { format!("splat ({} {scalar})", self.ty.with_lanes(1)) }
    }

    /// A constant of the same integer type.
    pub fn int(self, value: impl Into<i128>) -> Self {
        self.body.integer(self.ty, value)
    }

    /// A constant of the same floating-point type. For `half`, it must be exact.
    pub fn real(self, value: f64) -> Self {
        Value { operand: Operand::Float(value), ..self }
    }

    /// Calls an intrinsic that takes this value first, and returns its type.
    pub fn apply(self, intrinsic: &str, others: &[Value]) -> Self {
        self.body.intrinsic(self.ty, intrinsic, &[&[self], others].concat())
    }

    /// Compares by one of LLVM's predicates.
    pub fn compare(self, predicate: &str, other: Value) -> Self {
        let name = self.ty.spelling("icmp", "icmp", "fcmp");
        self.body.emit(self.ty.of(BOOL), format_args!("{name} {predicate} {self}, {}", other.bare()))
    }

    pub fn equals(self, other: Value) -> Self {
        self.compare(self.ty.spelling("eq", "eq", "oeq"), other)
    }

    pub fn less(self, other: Value) -> Self {
        self.compare(self.ty.spelling("slt", "ult", "olt"), other)
    }

    pub fn greater(self, other: Value) -> Self {
        self.compare(self.ty.spelling("sgt", "ugt", "ogt"), other)
    }

    pub fn is_nan(self) -> Self {
        self.compare("uno", self)
    }

    /// Whether the top bit is set.
    pub fn sign_bit(self) -> Self {
        let bits = self.to_bits();
        bits.less(bits.int(0))
    }

    /// `then` where this condition holds.
    pub fn pick(self, then: Self, otherwise: Self) -> Self {
        self.body.emit(then.ty, format_args!("select {self}, {then}, {otherwise}"))
    }

    /// The greater of the two; of a number and NaN, the number.
    pub fn max(self, other: Self) -> Self {
        self.apply(self.ty.spelling("smax", "umax", "maxnum"), &[other])
    }

    /// The lesser of the two; of a number and NaN, the number.
    pub fn min(self, other: Self) -> Self {
        self.apply(self.ty.spelling("smin", "umin", "minnum"), &[other])
    }

    pub fn fabs(self) -> Self {
        self.apply("fabs", &[])
    }

    /// `self * factor + addend`, fused where that is fast.
    pub fn mad(self, factor: Self, addend: Self) -> Self {
        self.apply("fmuladd", &[factor, addend])
    }

    /// The same bits as another type.
    pub fn reinterpret(self, ty: Type) -> Self {
        if self.ty.is_float() == ty.is_float() { Value { ty, ..self } } else { self.cast("bitcast", ty) }
    }

    /// The same bits as signed integers.
    pub fn to_bits(self) -> Self {
        self.reinterpret(self.ty.signed())
    }

    fn cast(self, name: &str, ty: Type) -> Self {
        self.body.emit(ty, format_args!("{name} {self} to {ty}"))
    }

    /// Converts each lane to the element of `ty`, as a cast in C does.
    pub fn to(self, ty: Type) -> Self {
        let (from, ty) = (self.ty, self.ty.of(ty));
        let name = match (from.is_float(), ty.is_float()) {
            (false, true) => from.spelling("sitofp", "uitofp", ""),
            (true, false) => ty.spelling("fptosi", "fptoui", ""),
            _ if ty.bits() > from.bits() => from.spelling("sext", "zext", "fpext"),
            _ if ty.bits() < from.bits() => from.spelling("trunc", "trunc", "fptrunc"),
            _ => return Value { ty, ..self },
        };
        self.cast(name, ty)
    }

    /// As [`Type::promoted`].
    pub fn promoted(self) -> Self {
        self.to(self.ty.promoted())
    }

    /// The lane at a computed index.
    pub fn lane_at(self, index: Value) -> Self {
        self.body.emit(self.ty.with_lanes(1), format_args!("extractelement {self}, {index}"))
    }

    /// One lane of a vector. A scalar is each of its own lanes.
    pub fn lane(self, index: u32) -> Self {
        if self.ty.lanes == 1 { self } else { self.lane_at(self.body.integer(UINT, index)) }
    }

    /// Its lanes, combined from left to right.
    pub fn fold(self, combine: impl FnMut(Self, Self) -> Self) -> Self {
        (1..self.ty.lanes).map(|index| self.lane(index)).fold(self.lane(0), combine)
    }

    /// A scalar in each of `lanes` lanes. A vector stays as it is.
    pub fn broadcast(self, lanes: u32) -> Self {
        if self.ty.lanes == 1 { self.body.per_lane(lanes, |_| self) } else { self }
    }

    /// This pointer, `count` elements further.
    pub fn offset(self, element: Type, count: Value) -> Self {
        self.body.emit(self.ty, format_args!("getelementptr inbounds {element}, {self}, {count}"))
    }

    /// Loads through this pointer, which is aligned to one lane.
    pub fn load(self, ty: Type) -> Self {
        self.body.emit(ty, format_args!("load {ty}, {self}, align {}", ty.bits() / 8))
    }

    /// Stores through this pointer, which is aligned to one lane.
    pub fn store(self, value: Value) -> Self {
        self.body.emit(VOID, format_args!("store {value}, {self}, align {}", value.ty.bits() / 8))
    }
}
