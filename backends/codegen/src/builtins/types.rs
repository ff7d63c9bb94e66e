//! OpenCL C's types, as far as builtins need them. Unlike LLVM's, they know whether an integer is signed.

use std::fmt;

use kernmux_abi::json::Scalar;

/// What one lane holds. Numbers carry their width in bits, and a pointer its address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Void,
    Signed(u32),
    Unsigned(u32),
    Float(u32),
    Pointer(u32),
}

/// A scalar, which has one lane, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub element: Element,
    pub lanes: u32,
}

pub const VOID: Type = Type::scalar(Element::Void);
pub const BOOL: Type = Type::scalar(Element::Unsigned(1));
pub const INT: Type = Type::scalar(Element::Signed(32));
pub const UINT: Type = Type::scalar(Element::Unsigned(32));
pub const SIZE: Type = Type::scalar(Element::Unsigned(64));
pub const HALF: Type = Type::scalar(Element::Float(16));
pub const FLOAT: Type = Type::scalar(Element::Float(32));

impl Type {
    pub const fn scalar(element: Element) -> Type {
        Type { element, lanes: 1 }
    }

    /// The type that OpenCL C calls `name`, such as `uchar4`.
    pub fn named(name: &str) -> Option<Type> {
        let (scalar, lanes) = Scalar::from_opencl(name)?;
        let element = match scalar {
            _ if scalar.is_float() => Element::Float,
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Element::Signed,
            _ => Element::Unsigned,
        };
        Some(Type { element: element(scalar.bytes() as u32 * 8), lanes: lanes.unwrap_or(1) })
    }

    pub fn with_lanes(self, lanes: u32) -> Type {
        Type { lanes, ..self }
    }

    /// As many lanes of `element`'s element.
    pub fn of(self, element: Type) -> Type {
        element.with_lanes(self.lanes)
    }

    /// The same kind of number, in another width.
    pub fn with_bits(self, bits: u32) -> Type {
        let element = match self.element {
            Element::Signed(_) => Element::Signed(bits),
            Element::Float(_) => Element::Float(bits),
            _ => Element::Unsigned(bits),
        };
        Type { element, ..self }
    }

    /// Signed integers of the same width.
    pub fn signed(self) -> Type {
        Type { element: Element::Signed(self.bits()), ..self }
    }

    /// The width of one lane.
    pub fn bits(self) -> u32 {
        match self.element {
            Element::Signed(bits) | Element::Unsigned(bits) | Element::Float(bits) => bits,
            Element::Pointer(_) => 64,
            Element::Void => 0,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.element, Element::Float(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self.element, Element::Signed(_))
    }

    pub fn is_integer(self) -> bool {
        matches!(self.element, Element::Signed(_) | Element::Unsigned(_))
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let end = 1i128 << (self.bits() - u32::from(self.is_signed()));
        (if self.is_signed() { -end } else { 0 }, end - 1)
    }

    /// The significant bits of a floating-point type.
    pub fn precision(self) -> u32 {
        match self.bits() {
            16 => 11,
            32 => f32::MANTISSA_DIGITS,
            _ => f64::MANTISSA_DIGITS,
        }
    }

    /// The type that arithmetic on this one is done in: `float` for `half`.
    pub fn promoted(self) -> Type {
        if self.element == HALF.element { self.of(FLOAT) } else { self }
    }

    /// Of the three spellings of an operation, the one for this type.
    pub fn spelling<T>(self, signed: T, unsigned: T, float: T) -> T {
        match self.element {
            Element::Signed(_) => signed,
            Element::Float(_) => float,
            _ => unsigned,
        }
    }
}

/// As LLVM IR.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lanes > 1 {
            return write!(out, "<{} x {}>", self.lanes, self.with_lanes(1));
        }
        match self.element {
            Element::Void => out.write_str("void"),
            Element::Signed(bits) | Element::Unsigned(bits) => write!(out, "i{bits}"),
            Element::Float(16) => out.write_str("half"),
            Element::Float(32) => out.write_str("float"),
            Element::Float(_) => out.write_str("double"),
            Element::Pointer(space) => write!(out, "ptr addrspace({space})"),
        }
    }
}
