//! Builtins that test, select and shuffle lanes.

use super::Call;
use super::types::{INT, UINT};
use super::value::Value;

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    Some(match (call.name, call.arguments) {
        ("any", &[x]) => x.sign_bit().fold(|any, lane| any | lane).to(INT),
        ("all", &[x]) => x.sign_bit().fold(|all, lane| all & lane).to(INT),
        ("select", &[no, yes, mask]) if mask.ty.lanes == 1 => mask.equals(mask.int(0)).pick(no, yes),
        ("select", &[no, yes, mask]) => mask.sign_bit().pick(yes, no),
        ("bitselect", &[no, yes, mask]) => {
            let mask = mask.to_bits();
            ((no.to_bits() & !mask) | (yes.to_bits() & mask)).reinterpret(no.ty)
        }
        ("shuffle", &[x, mask]) => shuffle(x, mask),
        ("shuffle2", &[x, y, mask]) => {
            let second = mask & mask.int(x.ty.lanes);
            second.equals(second.int(0)).pick(shuffle(x, mask), shuffle(y, mask))
        }
        (name, arguments) => {
            let ty = arguments.first().filter(|first| first.ty.is_float())?.ty;
            let truth = test(name, arguments)?;
            // A vector's true is all ones.
            if ty.lanes == 1 { truth.to(INT) } else { truth.to_bits().to(ty.signed()) }
        }
    })
}

fn shuffle<'a>(x: Value<'a>, mask: Value<'a>) -> Value<'a> {
    let indices = (mask & mask.int(x.ty.lanes - 1)).to(UINT);
    x.body.per_lane(mask.ty.lanes, |lane| x.lane_at(indices.lane(lane)))
}

fn test<'a>(name: &str, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    let infinity = arguments[0].real(f64::INFINITY);
    Some(match (name, arguments) {
        ("isequal", &[x, y]) => x.equals(y),
        ("isnotequal", &[x, y]) => x.compare("une", y),
        ("isgreater", &[x, y]) => x.greater(y),
        ("isgreaterequal", &[x, y]) => x.compare("oge", y),
        ("isless", &[x, y]) => x.less(y),
        ("islessequal", &[x, y]) => x.compare("ole", y),
        ("islessgreater", &[x, y]) => x.compare("one", y),
        ("isordered", &[x, y]) => x.compare("ord", y),
        ("isunordered", &[x, y]) => x.compare("uno", y),
        ("isnan", &[x]) => x.is_nan(),
        ("isinf", &[x]) => x.fabs().equals(infinity),
        ("isfinite", &[x]) => x.fabs().less(infinity),
        ("isnormal", &[x]) => {
            let smallest = x.body.integer(x.ty.signed(), 1i64 << (x.ty.precision() - 1)).reinterpret(x.ty);
            x.fabs().compare("oge", smallest) & x.fabs().less(infinity)
        }
        ("signbit", &[x]) => x.sign_bit(),
        _ => return None,
    })
}
