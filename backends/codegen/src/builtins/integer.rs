//! Integer builtins.

use super::Call;
use super::types::BOOL;
use super::value::Value;

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    if !call.arguments.iter().all(|argument| argument.ty.is_integer()) {
        return None;
    }
    let never_poison = call.body.integer(BOOL, 0);
    Some(match (call.name, call.broadcast().as_slice()) {
        ("abs", &[x]) if x.ty.is_signed() => x.apply("abs", &[never_poison]),
        ("abs", &[x]) => x,
        ("abs_diff", &[x, y]) => x.max(y) - x.min(y),
        ("add_sat", &[x, y]) => x.apply(x.ty.spelling("sadd.sat", "uadd.sat", ""), &[y]),
        ("sub_sat", &[x, y]) => x.apply(x.ty.spelling("ssub.sat", "usub.sat", ""), &[y]),
        ("hadd", &[x, y]) => (x & y) + ((x ^ y) >> x.int(1)),
        ("rhadd", &[x, y]) => (x | y) - ((x ^ y) >> x.int(1)),
        ("max", &[x, y]) => x.max(y),
        ("min", &[x, y]) => x.min(y),
        ("clamp", &[x, least, most]) => x.max(least).min(most),
        ("clz", &[x]) => x.apply("ctlz", &[never_poison]),
        ("ctz", &[x]) => x.apply("cttz", &[never_poison]),
        ("popcount", &[x]) => x.apply("ctpop", &[]),
        ("rotate", &[x, count]) => x.apply("fshl", &[x, count]),
        ("mul24", &[x, y]) => x * y,
        ("mad24", &[x, y, z]) => x * y + z,
        ("mul_hi", &[x, y]) => high_half(x, y),
        ("mad_hi", &[x, y, z]) => high_half(x, y) + z,
        ("mad_sat", &[x, y, z]) => {
            let (exact, (least, most)) = (widen(x) * widen(y) + widen(z), x.ty.range());
            exact.max(exact.int(least)).min(exact.int(most)).to(x.ty)
        }
        ("upsample", &[high, low]) => {
            let wide = widen(high);
            (wide << wide.int(high.ty.bits())) | widen(low)
        }
        _ => return None,
    })
}

fn widen(x: Value<'_>) -> Value<'_> {
    x.to(x.ty.with_bits(2 * x.ty.bits()))
}

fn high_half<'a>(x: Value<'a>, y: Value<'a>) -> Value<'a> {
    let product = widen(x) * widen(y);
    (product >> product.int(x.ty.bits())).to(x.ty)
}
