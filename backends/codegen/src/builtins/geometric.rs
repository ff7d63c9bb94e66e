//! Geometric builtins.

use super::Call;
use super::float::compute;
use super::value::Value;

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    const NAMES: [&str; 8] =
        ["dot", "cross", "length", "distance", "normalize", "fast_length", "fast_distance", "fast_normalize"];
    let ty = call.arguments.first().filter(|first| first.ty.is_float() && NAMES.contains(&call.name))?.ty;
    let arguments: Vec<_> = call.arguments.iter().map(|argument| argument.promoted()).collect();
    let result = match (call.name, arguments.as_slice()) {
        ("dot", &[p, q]) => dot(p, q),
        ("cross", &[p, q]) => cross(p, q),
        ("length", &[p]) => length(p),
        ("distance", &[p, q]) => length(p - q),
        ("normalize", &[p]) => unit(call, "rsqrt", finite_direction(p * safe_scale(p).0.broadcast(ty.lanes)))?,
        ("fast_length", &[p]) => compute(call, "native_sqrt", &[dot(p, p)])?,
        ("fast_distance", &[p, q]) => compute(call, "native_sqrt", &[dot(p - q, p - q)])?,
        ("fast_normalize", &[p]) => unit(call, "native_rsqrt", p)?,
        _ => return None,
    };
    Some(result.to(ty))
}

fn dot<'a>(p: Value<'a>, q: Value<'a>) -> Value<'a> {
    (1..p.ty.lanes).fold(p.lane(0) * q.lane(0), |sum, lane| p.lane(lane).mad(q.lane(lane), sum))
}

fn cross<'a>(p: Value<'a>, q: Value<'a>) -> Value<'a> {
    p.body.per_lane(p.ty.lanes, |lane| {
        let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
        if lane < 3 { p.lane(next) * q.lane(last) - p.lane(last) * q.lane(next) } else { p.lane(0).real(0.0) }
    })
}

/// A power of two that brings the squares of `p` into range, and its inverse.
fn safe_scale(p: Value<'_>) -> (Value<'_>, Value<'_>) {
    let squares = dot(p, p);
    let reach = if p.ty.bits() == 32 { 100 } else { 600 };
    let (up, down) = (squares.real(2f64.powi(reach)), squares.real(2f64.powi(-reach)));
    let (small, large) = (squares.less(down), squares.greater(up));
    let choose = |if_small, if_large| small.pick(if_small, large.pick(if_large, squares.real(1.0)));
    (choose(up, down), choose(down, up))
}

fn length(p: Value<'_>) -> Value<'_> {
    if p.ty.lanes == 1 {
        return p.fabs();
    }
    let (scale, inverse) = safe_scale(p);
    let scaled = p * scale.broadcast(p.ty.lanes);
    dot(scaled, scaled).apply("sqrt", &[]) * inverse
}

/// If any lane is infinite, ones in the place of infinities and zeros elsewhere.
fn finite_direction(p: Value<'_>) -> Value<'_> {
    let infinite = p.fabs().equals(p.real(f64::INFINITY));
    let replaced = infinite.pick(p.real(1.0).apply("copysign", &[p]), p * p.real(0.0));
    infinite.fold(|any, lane| any | lane).pick(replaced, p)
}

/// `p` over its length, or `p` if that is 0.
fn unit<'a>(call: &Call<'a>, rsqrt: &str, p: Value<'a>) -> Option<Value<'a>> {
    let squares = dot(p, p);
    let factor = squares.equals(squares.real(0.0)).pick(squares.real(1.0), compute(call, rsqrt, &[squares])?);
    Some(p * factor.broadcast(p.ty.lanes))
}
