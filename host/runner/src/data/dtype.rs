//! Element types.
//!
//! They are a list of their own, and not the ABI's [`Scalar`]: a kernel may take a type for which we cannot make data.

use std::fmt;

use half::{bf16, f16};
use kernmux_abi::json::{Parameter, Scalar};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Number;
use crate::Result;
use crate::error::refuse;

/// The type of a buffer's elements, or of a constant. All are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dtype {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

use Dtype::*;

impl Dtype {
    /// Every type.
    pub const ALL: [Self; 12] = [I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64];

    /// The name that documents use.
    pub fn name(self) -> &'static str {
        ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"][self as usize]
    }

    /// The same type in a kernel's signature.
    #[inline]
    pub fn scalar(self) -> Scalar {
        use Scalar::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64][self as usize]
    }

    /// The type of a parameter's value, or of what it points at, if that is one of these.
    pub fn of(parameter: &Parameter) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| Some(dtype.scalar()) == parameter.scalar)
    }

    /// The type with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.name() == name)
    }

    /// Bytes in an element.
    #[inline]
    pub fn size(self) -> usize {
        self.scalar().bytes()
    }

    /// Whether it is a floating-point type.
    #[inline]
    pub fn is_float(self) -> bool {
        self.scalar().is_float()
    }

    /// Whether the two are the same, or integers that differ only in sign.
    pub fn shares_bits_with(self, other: Self) -> bool {
        self == other || (!self.is_float() && !other.is_float() && self.size() == other.size())
    }

    /// The values of an integer type.
    pub fn range(self) -> std::ops::Range<i128> {
        let count = 1i128 << (8 * self.size());
        if matches!(self, I8 | I16 | I32 | I64) { -count / 2..count / 2 } else { 0..count }
    }

    /// The bit pattern of `number`. Floats are rounded; what does not fit is refused.
    pub fn bits(self, number: Number) -> Result<u64> {
        if self.is_float() {
            let bits = self.round(number.real());
            if number.real().is_finite() && !self.value(bits).real().is_finite() {
                refuse!("{number} is too large for {self}");
            }
            return Ok(bits);
        }
        let range = self.range();
        match number.whole() {
            Some(value) if range.contains(&value) => Ok(value as u64 & (u64::MAX >> (64 - 8 * self.size()))),
            _ => refuse!(
                "{number} does not fit {self}, which holds whole numbers from {} to {}",
                range.start,
                range.end - 1
            ),
        }
    }

    /// The bit pattern of the float nearest to `value`.
    #[inline]
    pub fn round(self, value: f64) -> u64 {
        match self {
            F16 => f16::from_f64(value).to_bits().into(),
            Bf16 => bf16::from_f64(value).to_bits().into(),
            F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The number that a bit pattern stands for.
    #[inline]
    pub fn value(self, bits: u64) -> Number {
        match self {
            I8 => Number::Integer((bits as i8).into()),
            I16 => Number::Integer((bits as i16).into()),
            I32 => Number::Integer((bits as i32).into()),
            I64 => Number::Integer((bits as i64).into()),
            U8 | U16 | U32 | U64 => Number::Integer(bits.into()),
            F16 => Number::Real(f16::from_bits(bits as u16).into()),
            Bf16 => Number::Real(bf16::from_bits(bits as u16).into()),
            F32 => Number::Real(f32::from_bits(bits as u32).into()),
            F64 => Number::Real(f64::from_bits(bits)),
        }
    }

    /// A float's position among all floats of its type, in which neighbours differ by one and both zeros are 0.
    pub fn rank(self, bits: u64) -> i64 {
        let sign = 1 << (8 * self.size() - 1);
        if bits & sign == 0 { bits as i64 } else { -((bits ^ sign) as i64) }
    }

    /// The inverse of [`rank`](Self::rank).
    pub fn at_rank(self, rank: i64) -> u64 {
        rank.unsigned_abs() | u64::from(rank < 0) << (8 * self.size() - 1)
    }

    /// The bytes of a list of numbers.
    pub fn encode(self, numbers: &[Number]) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(numbers.len() * self.size());
        for &number in numbers {
            bytes.extend_from_slice(&self.bits(number)?.to_le_bytes()[..self.size()]);
        }
        Ok(bytes)
    }

    /// The shortest text that identifies an element.
    pub fn show(self, bits: u64) -> String {
        match self.value(bits) {
            Number::Real(value) if self != F64 => format!("{:?}", value as f32),
            number => number.to_string(),
        }
    }
}

/// The bit pattern in the bytes of one element.
#[inline]
pub(super) fn load(element: &[u8]) -> u64 {
    match *element {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_of_names_and_scalars_are_in_the_order_of_the_types() {
        for dtype in Dtype::ALL {
            assert_eq!(serde_json::from_value::<Dtype>(dtype.name().into()).unwrap(), dtype);
            assert_eq!(serde_json::json!(dtype.scalar()), dtype.name());
        }
    }

    #[test]
    fn extremes_are_exact_and_excess_is_refused() {
        let bits = |dtype: Dtype, text: &str| dtype.bits(text.parse().unwrap()).ok();
        assert_eq!(bits(U64, "18446744073709551615"), Some(u64::MAX));
        assert_eq!(bits(I64, "-9223372036854775808"), Some(1 << 63));
        assert_eq!(bits(U64, "9007199254740993.0"), Some((1 << 53) + 1));
        assert_eq!(bits(I8, "-1"), Some(0xff));
        assert_eq!(bits(U16, "0xBEEF"), Some(0xbeef));
        assert_eq!(bits(Bf16, "-2.5"), Some(0xc020));
        assert_eq!(bits(F16, "inf"), Some(0x7c00));
        assert_eq!(bits(F32, "-0"), Some(0x8000_0000));
        for (dtype, text) in [(U8, "256"), (U8, "-1"), (I32, "2.5"), (I32, "nan"), (F16, "70000"), (F32, "1e39")] {
            assert_eq!(bits(dtype, text), None, "{text} as {dtype}");
        }
    }
}
