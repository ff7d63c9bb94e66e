//! The arguments of a run.

use std::fmt::{self, Display};
use std::ops::Range;

use kernmux_abi::Sampler;

use super::Buffer;
use super::resources::Named;
use crate::data::{Dtype, Number};
use crate::document::{self, Literal};
use crate::error::refuse;
use crate::{Error, Result, spelling};

#[derive(Debug)]
pub(crate) struct Argument {
    pub index: u32,
    pub value: Value,
    pub place: Place,
}

/// Where the recipe gives an argument. It displays as a path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub run: usize,
    pub list: &'static str,
    pub position: usize,
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "execution.runs[{}].{}[{}]", self.run, self.list, self.position)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Value {
    Buffer(Slice),
    Local(u64),
    Null,
    Sampler(Sampler),
    /// Takes the width of its parameter.
    Int(i128),
    /// A number or a vector, not yet padded.
    Typed(Dtype, Vec<u8>),
    Bytes(Vec<u8>),
    Text(String),
}

/// A buffer, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slice {
    pub buffer: usize,
    pub offset: u64,
    pub size: u64,
}

impl Slice {
    /// The bytes that it covers. As in XRT, a `size` of 0 or of the whole buffer means the whole buffer.
    pub fn range(self, name: &str, buffer_size: u64) -> Result<Range<u64>> {
        let Self { offset, size, .. } = self;
        match offset.checked_add(size) {
            _ if size == 0 || size == buffer_size => Ok(0..buffer_size),
            Some(end) if end <= buffer_size => Ok(offset..end),
            _ => refuse!("{size} bytes at offset {offset} overrun buffer `{name}`, which has {buffer_size} bytes"),
        }
    }
}

impl Value {
    pub fn slice(&self) -> Option<Slice> {
        if let Self::Buffer(slice) = self { Some(*slice) } else { None }
    }

    pub(super) fn of_argument(written: document::Argument, buffers: &Named<Buffer>) -> Result<Self> {
        let document::Argument { offset, size, .. } = written;
        Ok(match (written.name, written.local, written.null, written.sampler) {
            (Some(name), None, false, None) => {
                let buffer = buffers.position(&name)?;
                if buffers.list[buffer].image.is_some() && (offset, size) != (0, 0) {
                    refuse!("`{name}` is an image, which is passed whole, with no `offset` or `size`");
                }
                Self::Buffer(Slice { buffer, offset, size })
            }
            (None, Some(0), false, None) => refuse!("`local` must be at least 1 byte"),
            (None, Some(bytes), false, None) => Self::Local(bytes),
            (None, None, true, None) => Self::Null,
            (None, None, false, Some(sampler)) => Self::Sampler(sampler.bits()?),
            _ => refuse!("an argument has exactly one of `name`, `local`, `null` and `sampler`"),
        })
    }

    pub(super) fn of_constant(written: document::Constant) -> Result<Self> {
        let kind = spelling::plain(&written.kind);
        Ok(match (kind.as_str(), Dtype::named(&kind), written.value) {
            ("string", _, Literal::Text(text)) => Self::Text(text),
            ("bytes", _, Literal::Text(digits)) => Self::Bytes(from_hex(&digits)?),
            ("string" | "bytes", ..) => refuse!("the `value` of a `{kind}` constant is a string"),
            ("int", _, value) => match numbers(value)?[..] {
                [number] => match number.whole() {
                    Some(value) if (i64::MIN.into()..=u64::MAX.into()).contains(&value) => Self::Int(value),
                    _ => refuse!("{number} is not an `int`, which is a whole number of up to 64 bits"),
                },
                _ => refuse!("an `int` is one number; give a vector a dtype, such as `i32`"),
            },
            (_, Some(dtype), value) => match numbers(value)? {
                numbers if numbers.is_empty() => refuse!("`value` is an empty list"),
                numbers => Self::Typed(dtype, dtype.encode(&numbers)?),
            },
            _ => {
                let kinds = Dtype::ALL.map(Dtype::name).join(", ");
                refuse!("unknown type `{}`; the choices are int, bytes, string, {kinds}", written.kind)
            }
        })
    }
}

fn numbers(literal: Literal) -> Result<Vec<Number>> {
    Ok(match literal {
        Literal::Number(number) => vec![number],
        Literal::Text(text) => vec![text.parse().map_err(Error::input)?],
        Literal::List(numbers) => numbers,
    })
}

fn from_hex(text: &str) -> Result<Vec<u8>> {
    let digits = text.trim().trim_start_matches("0x").chars().filter(|c| !c.is_whitespace() && *c != '_');
    let digit = |c: char| c.to_digit(16).ok_or_else(|| Error::input(format!("`{c}` is not a hex digit")));
    let digits = digits.map(digit).collect::<Result<Vec<_>>>()?;
    match digits.as_chunks() {
        (pairs @ [_, ..], []) => Ok(pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect()),
        _ => refuse!("`bytes` takes two hex digits for each byte, and there are {}", digits.len()),
    }
}
