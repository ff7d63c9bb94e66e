//! Rewrites each `printf` to a call of `__kmx_print`, with a plain C format and its arguments packed in memory.
//!
//! The client crate's `print` module describes the layout.

use super::Refusal;
use crate::llvm::{Builder, Linkage, Module, Opcode, Type, Value};
use crate::{primitive, spir};

pub const NAME: &str = "printf";

/// One conversion of a format.
#[derive(Debug, PartialEq)]
struct Conversion<'a> {
    /// Flags, width and precision.
    style: &'a [u8],
    lanes: usize,
    /// What the length modifier says.
    bits: Option<u32>,
    letter: u8,
}

pub fn lower(module: &Module) -> Result<(), Refusal> {
    let Some(printf) = module.function(NAME).filter(|printf| printf.value().is_declaration()) else {
        return Ok(());
    };
    let parameters = [Type::pointer(spir::CONSTANT), Type::pointer(spir::PRIVATE)];
    let print = module.add_function(primitive::PRINT, Type::function(Type::int(32), &parameters));
    for call in printf.calls() {
        let builder = Builder::before(call);
        let (format, fields) =
            rewrite(&builder, &call.arguments()).map_err(|cause| Refusal::at(call, format!("printf: {cause}")))?;
        let format = module.add_constant_in("format", Value::bytes(&format), spir::CONSTANT);
        format.set_linkage(Linkage::LLVMPrivateLinkage);
        let packed = builder.variable(Type::int(64).array(fields.len().max(1) as u64));
        let mut offset = 0u64;
        for field in fields {
            let size = module.layout().size(field.ty());
            offset = offset.next_multiple_of(size);
            builder.store(field, builder.offset(packed, Value::u64(offset)));
            offset += size;
        }
        call.replace_uses(builder.call(print, &[format, packed]));
        call.erase();
    }
    Ok(())
}

/// The plain format with its final 0, and a value for each of its conversions.
fn rewrite(builder: &Builder, arguments: &[Value]) -> Result<(Vec<u8>, Vec<Value>), String> {
    let mut arguments = arguments.iter().copied();
    let format = arguments.next().and_then(literal).ok_or("the format must be a string literal")?;
    let (mut plain, mut fields, mut rest) = (Vec::new(), Vec::new(), format.as_slice());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' || rest.starts_with(b"%") {
            plain.push(byte);
            plain.extend(if byte == b'%' { rest.split_off_first() } else { None });
            continue;
        }
        let start = rest;
        let conversion = parse(&mut rest);
        let spelled = format!("%{}", start[..start.len() - rest.len()].escape_ascii());
        let conversion = conversion.ok_or_else(|| format!("{spelled} is not a conversion of OpenCL C"))?;
        let argument = arguments.next().ok_or_else(|| format!("there is no argument for {spelled}"))?;
        fields.extend(
            convert(builder, &conversion, argument).ok_or_else(|| format!("the argument does not suit {spelled}"))?,
        );
        let length: &[u8] = if b"diouxX".contains(&conversion.letter) { b"ll" } else { b"" };
        plain.extend(
            vec![[b"%", conversion.style, length, &[conversion.letter]].concat(); conversion.lanes].join(&b','),
        );
    }
    plain.push(0);
    Ok((plain, fields))
}

/// The text at `pointer`, if that is the start of a constant string.
fn literal(mut pointer: Value) -> Option<Vec<u8>> {
    let is_same_address = |value: Value| match value.opcode() {
        Some(Opcode::LLVMGetElementPtr) => value.operands()[1..].iter().all(|index| index.as_int() == Some(0)),
        opcode => opcode == Some(Opcode::LLVMAddrSpaceCast),
    };
    while is_same_address(pointer) {
        pointer = pointer.operand(0);
    }
    Some(pointer.constant_bytes()?.into_iter().take_while(|&byte| byte != 0).collect())
}

/// Reads what follows a `%`.
fn parse<'a>(rest: &mut &'a [u8]) -> Option<Conversion<'a>> {
    let start = *rest;
    let mut take = |allowed: &[u8]| rest.split_off(..rest.iter().take_while(|byte| allowed.contains(byte)).count());
    let (flags, width, dot) = (take(b"-+ #0")?, take(b"0123456789")?, take(b".")?);
    let style = &start[..flags.len() + width.len() + dot.len() + take(b"0123456789")?.len()];
    let (vector, count, length) = (take(b"v")?, take(b"0123456789")?, take(b"hlzjt")?);
    let letter = *rest.split_off_first()?;
    let lanes = match (vector, count) {
        (b"", _) => 1,
        (b"v", b"2" | b"3" | b"4" | b"8" | b"16") => str::from_utf8(count).ok()?.parse().ok()?,
        _ => return None,
    };
    let bits = match length {
        b"" => None,
        b"hh" => Some(8),
        b"h" => Some(16),
        b"hl" => Some(32),
        b"l" | b"ll" | b"z" | b"j" | b"t" => Some(64),
        _ => return None,
    };
    (dot.len() <= 1 && b"diouxXfFeEgGaAcsp".contains(&letter)).then_some(Conversion { style, lanes, bits, letter })
}

/// The fields that print `argument`.
fn convert(builder: &Builder, conversion: &Conversion, argument: Value) -> Option<Vec<Value>> {
    let (ty, long) = (argument.ty().element(), Type::int(64));
    let signed = b"di".contains(&conversion.letter);
    let field = |lane: Value| match conversion.letter {
        b's' | b'p' if ty.address_space() == Some(spir::GENERIC) => Some(lane),
        b's' | b'p' => {
            ty.address_space().map(|_| builder.cast(Opcode::LLVMAddrSpaceCast, lane, Type::pointer(spir::GENERIC)))
        }
        b'c' => ty.int_bits().map(|_| builder.resize(lane, Type::int(32), false)),
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
            let own_bits = ty.int_bits()?;
            let bits = conversion.bits.unwrap_or(if conversion.lanes == 1 { 32 } else { own_bits });
            Some(builder.resize(builder.resize(lane, Type::int(bits), signed), long, signed))
        }
        _ if ty == Type::double() => Some(lane),
        _ => ty.is_float().then(|| builder.cast(Opcode::LLVMFPExt, lane, Type::double())),
    };
    let lanes = builder.leaves(argument);
    (lanes.len() == conversion.lanes).then(|| lanes.into_iter().map(field).collect())?
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_conversion_is_taken_apart() {
        let mut rest = b"-08.3v4hlf|".as_slice();
        assert_eq!(parse(&mut rest), Some(Conversion { style: b"-08.3", lanes: 4, bits: Some(32), letter: b'f' }));
        assert_eq!(rest, b"|");
        for wrong in ["*d", "n", "v5d", "hhhd", "1..2f", ""] {
            assert_eq!(parse(&mut wrong.as_bytes()), None, "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// The style goes to `snprintf`, so it must never ask for another argument.
        #[test]
        fn a_style_is_only_flags_and_numbers(text in "[-+ #0-9.*$vhlndfs]{0,6}") {
            if let Some(conversion) = parse(&mut text.as_bytes()) {
                prop_assert!(conversion.style.iter().all(|byte| b"-+ #.0123456789".contains(byte)));
            }
        }
    }
}
