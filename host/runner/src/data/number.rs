//! Numbers as documents write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

/// A number that keeps 64-bit integers exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// Written as a whole number.
    Integer(i128),
    /// Any other, NaN and the infinities included.
    Real(f64),
}

impl Number {
    /// The value, if it is exactly a whole number.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Real(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }

    /// The nearest `f64`.
    pub fn real(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
        }
    }
}

impl FromStr for Number {
    type Err = String;

    /// Reads decimal and `0x` numbers, `nan`, `inf` and `-inf`.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(value) = integer(text) {
            // Only a float keeps the sign of a zero.
            return Ok(if value == 0 && text.starts_with('-') { Self::Real(-0.0) } else { Self::Integer(value) });
        }
        let value: f64 = text.parse().map_err(|_| format!("`{text}` is not a number"))?;
        if value.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) {
            return Err(format!("{text} is too large"));
        }
        // A whole number that is written as `N.0` stays exact even where a float would round it.
        let before_zeros = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
        match before_zeros.and_then(|(whole, _)| whole.parse::<i128>().ok()) {
            Some(exact) if exact != value as i128 => Ok(Self::Integer(exact)),
            _ => Ok(Self::Real(value)),
        }
    }
}

/// Decimal or `0x` digits, perhaps after a sign.
fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let hex = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"));
    let digits = Some(hex.unwrap_or(unsigned)).filter(|digits| !digits.starts_with(['+', '-']))?;
    let magnitude = i128::from_str_radix(digits, if hex.is_some() { 16 } else { 10 }).ok()?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor)
    }
}

struct NumberVisitor;

impl de::Visitor<'_> for NumberVisitor {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_u64<E>(self, value: u64) -> Result<Number, E> {
        Ok(Number::Integer(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Number, E> {
        Ok(Number::Integer(value.into()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Number, E> {
        Ok(Number::Integer(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Number, E> {
        Ok(Number::Real(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
        text.parse().map_err(E::custom)
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "A number, or \"nan\", \"inf\" or \"-inf\".", "type": ["number", "string"]})
    }
}
