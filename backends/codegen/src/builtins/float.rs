//! Maths and common builtins. The short ones are written here; the rest call the library, lane by lane.

use std::f64::consts::PI;

use super::Call;
use super::types::{Element, INT, Type};
use super::value::Value;
use crate::spir;

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let arguments = call.broadcast();
    let first = *arguments.first()?;
    if call.name == "nan" && first.ty.is_integer() && first.ty.bits() >= 16 {
        let ty = Type { element: Element::Float(first.ty.bits()), ..first.ty };
        return Some((first | Value { ty, ..first }.real(f64::NAN).to_bits()).reinterpret(ty));
    }
    if !first.ty.is_float() {
        return None;
    }
    exact(call.name, &arguments).or_else(|| {
        let promoted: Vec<_> = arguments.iter().map(|argument| argument.promoted()).collect();
        let result = compute(call, call.name, &promoted)?;
        Some(if result.ty.is_float() { result.to(first.ty) } else { result })
    })
}

/// The builtin `name` of `float` or `double` arguments: the target's own, or else ours.
pub fn compute<'a>(call: &Call<'a>, name: &str, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    let symbol = format!("__kmx_{name}_{}", arguments[0].ty.with_lanes(1));
    if call.target.provides(&symbol) {
        return Some(per_lane(call, &symbol, name, arguments));
    }
    match name.strip_prefix("native_").or_else(|| name.strip_prefix("half_")) {
        Some(accurate) => compute(call, accurate, arguments),
        None => short(name, arguments),
    }
}

/// Those that must be computed in the type itself, even if that is `half`.
fn exact<'a>(name: &str, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    Some(match (name, arguments) {
        ("fabs", &[x]) => x.fabs(),
        ("copysign", &[x, y]) => x.apply(name, &[y]),
        ("fma", &[x, y, z]) => x.apply(name, &[y, z]),
        ("mad", &[x, y, z]) => x.mad(y, z),
        ("nextafter", &[x, toward]) => next_after(x, toward),
        ("fract", &[x, out]) => {
            let (whole, below_one) = (x.apply("floor", &[]), 1.0 - 0.5f64.powi(x.ty.precision() as i32));
            out.store(whole);
            let rest = x - whole;
            let rest = rest.greater(x.real(below_one)).pick(x.real(below_one), rest);
            x.equals(whole).pick(zero_of_whole(x), rest)
        }
        ("modf", &[x, out]) => {
            let whole = x.apply("trunc", &[]);
            out.store(whole);
            x.equals(whole).pick(x.real(0.0), x - whole).apply("copysign", &[x])
        }
        _ => return None,
    })
}

/// The fraction of a whole number: zeros and infinities keep their sign.
fn zero_of_whole(x: Value<'_>) -> Value<'_> {
    x.equals(x + x).pick(x.real(0.0).apply("copysign", &[x]), x.real(0.0))
}

fn next_after<'a>(x: Value<'a>, toward: Value<'a>) -> Value<'a> {
    let bits = x.to_bits();
    let stepped = bits + (x.less(toward) ^ x.sign_bit()).pick(bits.int(1), bits.int(-1));
    let smallest = bits.int(1).reinterpret(x.ty).apply("copysign", &[toward]);
    let moved = x.equals(x.real(0.0)).pick(smallest, stepped.reinterpret(x.ty));
    x.compare("uno", toward).pick(x + toward, x.equals(toward).pick(toward, moved))
}

fn short<'a>(name: &str, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    let (zero, one) = (arguments[0].real(0.0), arguments[0].real(1.0));
    Some(match (name, arguments) {
        ("floor" | "ceil" | "trunc" | "rint" | "round" | "sqrt", &[x]) => x.apply(name, &[]),
        // The flag lets a target estimate the pair.
        ("rsqrt", &[x]) => x.body.emit(x.ty, format_args!("fdiv afn {one}, {}", x.apply("sqrt", &[]).bare())),
        ("recip", &[x]) => one / x,
        ("divide", &[x, y]) => x / y,
        ("fmax", &[x, y]) => x.max(y),
        ("fmin", &[x, y]) => x.min(y),
        // These two are undefined for NaN, which makes each a single instruction.
        ("max", &[x, y]) => x.less(y).pick(y, x),
        ("min", &[x, y]) => y.less(x).pick(y, x),
        ("clamp", &[x, least, most]) => x.max(least).min(most),
        ("maxmag", &[x, y]) => x.fabs().greater(y.fabs()).pick(x, y.fabs().greater(x.fabs()).pick(y, x.max(y))),
        ("minmag", &[x, y]) => x.fabs().less(y.fabs()).pick(x, y.fabs().less(x.fabs()).pick(y, x.min(y))),
        ("fdim", &[x, y]) => x.compare("ugt", y).pick(x - y, zero),
        ("degrees", &[x]) => x * x.real(180.0 / PI),
        ("radians", &[x]) => x * x.real(PI / 180.0),
        ("mix", &[x, y, share]) => (y - x).mad(share, x),
        ("step", &[edge, x]) => x.less(edge).pick(zero, one),
        ("smoothstep", &[start, end, x]) => {
            let share = ((x - start) / (end - start)).max(zero).min(one);
            share * share * share.mad(x.real(-2.0), x.real(3.0))
        }
        ("sign", &[x]) => x.is_nan().pick(zero, x.equals(zero).pick(x, one.apply("copysign", &[x]))),
        _ => return None,
    })
}

/// Calls the scalar function `symbol` for each lane. It leaves any second result in private memory.
fn per_lane<'a>(call: &Call<'a>, symbol: &str, name: &str, arguments: &[Value<'a>]) -> Value<'a> {
    let (body, lanes) = (call.body, arguments[0].ty.lanes);
    let result = if name == "ilogb" { INT } else { arguments[0].ty.with_lanes(1) };
    let second = call.parameters.last().and_then(|last| last.pointee).map(|pointee| {
        let ty = pointee.with_lanes(1);
        (ty, body.emit(Type::scalar(Element::Pointer(spir::PRIVATE)), format_args!("alloca {}", ty.promoted())))
    });
    let mut seconds = Vec::new();
    let firsts = body.per_lane(lanes, |lane| {
        let mut scalars: Vec<_> = arguments.iter().map(|argument| argument.lane(lane)).collect();
        if let Some((_, slot)) = second {
            scalars[arguments.len() - 1] = slot;
        }
        let first = body.call(result, symbol, &scalars, "");
        seconds.extend(second.map(|(ty, slot)| slot.load(ty.promoted()).to(ty)));
        first
    });
    if second.is_some() {
        arguments[arguments.len() - 1].store(body.per_lane(lanes, |lane| seconds[lane as usize]));
    }
    firsts
}
