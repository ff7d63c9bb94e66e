//! Reads the name and parameter types out of a builtin's symbol, in the part of Itanium mangling that OpenCL C uses.

use super::types::{BOOL, Element, HALF, INT, Type, UINT, VOID};
use crate::spir;

/// How many times a type may nest. Builtins reach four: a pointer to a qualified atomic of a vector.
const MAX_DEPTH: u32 = 8;

/// A function's name as written, and what it takes.
#[derive(Debug, PartialEq)]
pub struct Prototype<'a> {
    pub name: &'a str,
    pub parameters: Vec<Parameter<'a>>,
}

/// One parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter<'a> {
    /// How it is passed.
    pub ty: Type,
    /// What a pointer points at.
    pub pointee: Option<Type>,
    /// The name of an image, a sampler, an event or an enum, such as `ocl_image2d_ro`.
    pub opaque: Option<&'a str>,
    /// The address space that qualifies it, as a pointee.
    space: u32,
}

impl From<Type> for Parameter<'_> {
    fn from(ty: Type) -> Self {
        Parameter { ty, pointee: None, opaque: None, space: spir::PRIVATE }
    }
}

/// The name of the function behind `symbol`, which need not be mangled.
pub fn plain_name(symbol: &str) -> &str {
    symbol.strip_prefix("_Z").and_then(|rest| Reader { rest, seen: Vec::new() }.name()).unwrap_or(symbol)
}

/// The prototype of `symbol`, if it could be a builtin's.
pub fn prototype(symbol: &str) -> Option<Prototype<'_>> {
    let mut reader = Reader { rest: symbol.strip_prefix("_Z")?, seen: Vec::new() };
    let name = reader.name()?;
    let mut parameters: Vec<Parameter> = Vec::new();
    while !reader.rest.is_empty() && reader.rest != "v" {
        // Producers number substitutions differently after a private pointer. The only builtins that have one
        // there repeat their memory order.
        let repeated = parameters.last().filter(|last| last.opaque == Some("memory_order") && reader.skip("S"));
        parameters.push(match repeated {
            Some(&order) => reader.substitution_index().map(|_| order)?,
            None => reader.parameter(0)?,
        });
    }
    Some(Prototype { name, parameters })
}

struct Reader<'a> {
    rest: &'a str,
    /// The types that a substitution may refer to.
    seen: Vec<Parameter<'a>>,
}

impl<'a> Reader<'a> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn number(&mut self) -> Option<usize> {
        self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count())?.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        self.number().and_then(|length| self.take(length))
    }

    fn substitution_index(&mut self) -> Option<usize> {
        let digits;
        (digits, self.rest) = self.rest.split_once('_')?;
        if digits.is_empty() { Some(0) } else { usize::from_str_radix(digits, 36).ok()?.checked_add(1) }
    }

    fn parameter(&mut self, depth: u32) -> Option<Parameter<'a>> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.skip("S") {
            return self.substitution_index().and_then(|index| self.seen.get(index).copied());
        }
        if let Some(scalar) = self.scalar() {
            return Some(scalar.into());
        }
        let compound = self.compound(depth + 1)?;
        self.seen.push(compound);
        Some(compound)
    }

    fn compound(&mut self, depth: u32) -> Option<Parameter<'a>> {
        if self.skip("P") {
            let target = self.parameter(depth)?;
            return Some(Parameter { pointee: Some(target.ty), ..Type::scalar(Element::Pointer(target.space)).into() });
        }
        if self.skip("Dv") {
            let lanes = self.number().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes) && self.skip("_"))?;
            return Some(self.scalar().filter(|&element| element != VOID)?.with_lanes(lanes as u32).into());
        }
        if self.skip("U7_Atomic") {
            return self.parameter(depth);
        }
        if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            let space = if self.skip("U") { self.name()?.strip_prefix("AS")?.parse().ok()? } else { spir::PRIVATE };
            self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
            return Some(Parameter { space, ..self.parameter(depth)? });
        }
        let name = self.name()?;
        let ty = match name {
            "ocl_sampler" => UINT,
            "ocl_event" => Type::scalar(Element::Pointer(spir::PRIVATE)),
            "memory_order" | "memory_scope" => INT,
            _ if name.starts_with("ocl_image") => Type::scalar(Element::Pointer(spir::GLOBAL)),
            _ => return None,
        };
        Some(Parameter { opaque: Some(name), ..ty.into() })
    }

    fn scalar(&mut self) -> Option<Type> {
        if self.skip("Dh") || self.skip("DF16_") {
            return Some(HALF);
        }
        let element = match self.rest.bytes().next()? {
            b'v' => Element::Void,
            b'b' => BOOL.element,
            b'a' | b'c' => Element::Signed(8),
            b'h' => Element::Unsigned(8),
            b's' => Element::Signed(16),
            b't' => Element::Unsigned(16),
            b'i' => Element::Signed(32),
            b'j' => Element::Unsigned(32),
            b'l' => Element::Signed(64),
            b'm' => Element::Unsigned(64),
            b'f' => Element::Float(32),
            b'd' => Element::Float(64),
            _ => return None,
        };
        self.take(1).map(|_| Type::scalar(element))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn types(symbol: &str) -> Vec<String> {
        let describe = |parameter: &Parameter| match parameter.pointee {
            Some(pointee) => format!("{} to {pointee}", parameter.ty),
            None => parameter.ty.to_string(),
        };
        prototype(symbol).unwrap().parameters.iter().map(describe).collect()
    }

    #[test]
    fn substitutions_and_qualifiers_are_followed() {
        assert!(types("_Z12get_work_dimv").is_empty());
        assert_eq!(types("_Z5fractDv4_fPU3AS1S_"), ["<4 x float>", "ptr addrspace(1) to <4 x float>"]);
        assert_eq!(types("_Z12write_imagei14ocl_image3d_woDv4_iS0_"), ["ptr addrspace(1)", "<4 x i32>", "<4 x i32>"]);
        assert_eq!(
            types("_Z37atomic_compare_exchange_weak_explicitPU3AS3VU7_AtomicfPff12memory_orderS5_12memory_scope"),
            ["ptr addrspace(3) to float", "ptr addrspace(0) to float", "float", "i32", "i32", "i32"]
        );
    }

    #[test]
    fn any_symbol_has_a_plain_name() {
        assert_eq!(
            [plain_name("_Z3mixP5Thing"), plain_name("helper"), plain_name("_Z99x")],
            ["mix", "helper", "_Z99x"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_prototype_has_the_plain_name(symbol in "_Z[0-4]abs(P|U3AS[0-9]|K|Dv[0-9]_|S[0-9A]?_|[a-m]|é|9ocl_event){0,12}") {
            prop_assert!(prototype(&symbol).is_none_or(|prototype| prototype.name == plain_name(&symbol)));
        }
    }
}
