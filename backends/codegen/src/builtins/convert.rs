//! `convert_TYPE[_sat][_ROUNDING]`, without changing the processor's rounding mode.

use super::Call;
use super::types::Type;
use super::value::Value;

/// Where a result that is not exact goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

/// `name` without its rounding suffix, and what that says.
pub fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    [("_rte", Rounding::Nearest), ("_rtz", Rounding::Zero), ("_rtp", Rounding::Up), ("_rtn", Rounding::Down)]
        .into_iter()
        .find_map(|(suffix, rounding)| Some((name.strip_suffix(suffix)?, Some(rounding))))
        .unwrap_or((name, None))
}

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let (name, rounding) = split_rounding(call.name.strip_prefix("convert_")?);
    let (ty, saturate) = (Type::named(name.trim_end_matches("_sat"))?, name.ends_with("_sat"));
    let &[x] = call.arguments else { return None };
    if ty.is_float() {
        return Some(to_float(x, ty, rounding));
    }
    if x.ty.is_integer() {
        return Some(if saturate { clamp_integer(x, ty) } else { x }.to(ty));
    }
    let x = x.promoted();
    let whole = match rounding {
        Some(Rounding::Nearest) => x.apply("rint", &[]),
        Some(Rounding::Up) => x.apply("ceil", &[]),
        Some(Rounding::Down) => x.apply("floor", &[]),
        Some(Rounding::Zero) | None => x,
    };
    Some(if saturate { saturate_float(whole, ty) } else { whole.to(ty) })
}

fn clamp_integer(mut x: Value<'_>, ty: Type) -> Value<'_> {
    let ((least, most), (least_now, most_now)) = (ty.range(), x.ty.range());
    if least > least_now {
        x = x.max(x.int(least));
    }
    if most < most_now { x.min(x.int(most)) } else { x }
}

/// LLVM's own saturating conversion goes lane by lane on x86.
fn saturate_float(x: Value<'_>, ty: Type) -> Value<'_> {
    let (least, most) = ty.range();
    let lost_bits = (128 - most.leading_zeros()).saturating_sub(x.ty.precision());
    let (low, high) = (x.real(least as f64), x.real((most >> lost_bits << lost_bits) as f64));
    let number = if ty.is_signed() { x.is_nan().pick(x.real(0.0), x) } else { x };
    let raised = number.greater(low).pick(number, low);
    let whole = raised.less(high).pick(raised, high).to(ty);
    if lost_bits == 0 { whole } else { x.greater(high).pick(whole.int(most), whole) }
}

/// Rounds to nearest, then steps to the neighbour if that went the wrong way.
pub fn to_float(x: Value<'_>, ty: Type, rounding: Option<Rounding>) -> Value<'_> {
    let nearest = x.to(ty);
    let always_exact = x.ty.bits() <= if x.ty.is_float() { ty.bits() } else { ty.precision() };
    let Some(rounding) = rounding.filter(|&rounding| rounding != Rounding::Nearest && !always_exact) else {
        return nearest;
    };
    let (too_high, too_low) = compare_exactly(nearest, x);
    let (bits, negative) = (nearest.to_bits(), nearest.sign_bit());
    let (inward, outward) = (bits - bits.int(1), bits + bits.int(1));
    let (wrong, corrected) = match rounding {
        Rounding::Up => (too_low, negative.pick(inward, outward)),
        Rounding::Down => (too_high, negative.pick(outward, inward)),
        _ => (negative.pick(too_low, too_high), inward),
    };
    wrong.pick(corrected, bits).reinterpret(nearest.ty)
}

/// Whether `rounded` is above `x`, and whether it is below.
fn compare_exactly<'a>(rounded: Value<'a>, x: Value<'a>) -> (Value<'a>, Value<'a>) {
    if x.ty.is_float() {
        let back = rounded.to(x.ty);
        return (back.greater(x), back.less(x));
    }
    let (rounded, (least, most)) = (rounded.promoted(), x.ty.range());
    let back = saturate_float(rounded, x.ty);
    let beyond = rounded.compare("oge", rounded.real((most + 1) as f64));
    (back.greater(x) | beyond, back.less(x) | rounded.less(rounded.real(least as f64)))
}
