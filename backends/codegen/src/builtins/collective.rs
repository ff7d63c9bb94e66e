//! Work-group and sub-group collectives, through one array in local memory and barriers.
//!
//! Sums run in work-item order, so floating-point results are the same on every target.

use super::Call;
use super::types::{Element, INT, SIZE, Type};
use super::value::Value;
use super::work_item::{barrier, group_size, linear, local_index, marked_barrier};
use crate::{primitive, spir};

/// Marks the barrier at which a shuffle waits for the values of the other work-items.
pub const SHUFFLE: &str = "shuffle";

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let name = call.name.strip_prefix("work_group_").or_else(|| call.name.strip_prefix("sub_group_"))?;
    let (&value, position) = call.arguments.split_first().filter(|(value, _)| value.ty.lanes == 1)?;
    let truth = || (!value.equals(value.int(0))).to(INT);
    match name {
        "broadcast" => Some(broadcast(call, value, position)),
        "all" => scan(call, truth(), "reduce", "min"),
        "any" => scan(call, truth(), "reduce", "max"),
        _ if name.starts_with("shuffle") => shuffle(call, value, name, position.first()?.to(SIZE)),
        _ => name.rsplit_once('_').and_then(|(form, operation)| scan(call, value, form, operation)),
    }
}

/// The shared array, which has room for any scalar from each work-item.
fn slots<'a>(call: &Call<'a>) -> Value<'a> {
    let (space, length) = (spir::LOCAL, call.target.max_work_group_size);
    call.body
        .declare(format!("@__kmx_collective = internal addrspace({space}) global [{length} x i64] undef, align 8"));
    let ty = Type::scalar(Element::Pointer(space));
    call.body.emit(ty, format_args!("getelementptr i8, {ty} @__kmx_collective, i64 0"))
}

fn broadcast<'a>(call: &Call<'a>, value: Value<'a>, position: &[Value<'a>]) -> Value<'a> {
    let (body, slot) = (call.body, slots(call));
    body.when(local_index(body).equals(linear(body, position, primitive::LOCAL_SIZE)), || slot.store(value));
    barrier(body);
    let result = slot.load(value.ty);
    barrier(body);
    result
}

fn shuffle<'a>(call: &Call<'a>, value: Value<'a>, name: &str, operand: Value<'a>) -> Option<Value<'a>> {
    let (body, ty, slots, index) = (call.body, value.ty, slots(call), local_index(call.body));
    let source = match name {
        "shuffle" => operand,
        "shuffle_xor" => index ^ operand,
        "shuffle_up" => index - operand,
        "shuffle_down" => index + operand,
        _ => return None,
    };
    slots.offset(ty, index).store(value);
    let wait = || marked_barrier(body, &format!("\"{SHUFFLE}\""));
    wait();
    // From beyond the group the result is undefined, and a work-item gets its own value.
    let result = slots.offset(ty, source.less(group_size(body)).pick(source, index)).load(ty);
    wait();
    Some(result)
}

fn scan<'a>(call: &Call<'a>, value: Value<'a>, form: &str, operation: &str) -> Option<Value<'a>> {
    let (body, ty, slots) = (call.body, value.ty, slots(call));
    let bound = |float: f64, integer: i128| if ty.is_float() { value.real(float) } else { value.int(integer) };
    let (combine, identity): (fn(Value<'a>, Value<'a>) -> Value<'a>, _) = match operation {
        "add" => (|sum, next| sum + next, bound(0.0, 0)),
        "min" => (Value::min, bound(f64::INFINITY, ty.range().1)),
        "max" => (Value::max, bound(f64::NEG_INFINITY, ty.range().0)),
        _ => return None,
    };
    let (index, size, one) = (local_index(body), group_size(body), body.integer(SIZE, 1));
    let (at, first) = (|index| slots.offset(ty, index), index.equals(index.int(0)));
    let wanted = match form {
        "reduce" => size - one,
        "scan_inclusive" => index,
        "scan_exclusive" => index.max(one) - one,
        _ => return None,
    };
    at(index).store(value);
    barrier(body);
    let accumulate = |next| at(next).store(combine(at(next - one).load(ty), at(next).load(ty)));
    body.when(first, || body.for_range([one, size, one], accumulate));
    barrier(body);
    let result = at(wanted).load(ty);
    barrier(body);
    Some(if form == "scan_exclusive" { first.pick(identity, result) } else { result })
}
