//! Vector loads and stores, and copies by a whole work-group.

use super::Call;
use super::convert::{split_rounding, to_float};
use super::types::{Element, FLOAT, HALF, SIZE, Type};
use super::value::Value;
use super::work_item::{group_size, local_index};
use crate::spir;

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let pointee = call.parameters.iter().find_map(|parameter| parameter.pointee)?;
    let (name, rounding) = split_rounding(call.name);
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let lanes = name[stem.len()..].parse().ok().filter(|lanes| (2..=16).contains(lanes)).unwrap_or(1);
    let stride = if stem.ends_with("a_half") { u32::next_power_of_two(lanes) } else { lanes };
    let at = |base: Value<'a>, index: Value<'a>| base.offset(pointee, index * index.int(stride));
    Some(match (stem, call.arguments) {
        ("vload", &[index, base]) => at(base, index).load(pointee.with_lanes(lanes)),
        ("vload_half" | "vloada_half", &[index, base]) => at(base, index).load(HALF.with_lanes(lanes)).to(FLOAT),
        ("vstore", &[value, index, base]) => at(base, index).store(value),
        ("vstore_half" | "vstorea_half", &[value, index, base]) => {
            at(base, index).store(to_float(value, HALF, rounding))
        }
        ("async_work_group_copy", &[to, from, count, event]) => {
            copy(pointee, to, from, count, call.body.integer(SIZE, 1));
            event
        }
        ("async_work_group_strided_copy", &[to, from, count, stride, event]) => {
            copy(pointee, to, from, count, stride);
            event
        }
        ("prefetch", _) => call.body.nothing(),
        _ => return None,
    })
}

/// Each work-item copies its share at once, so waiting is a barrier. `stride` is that of the side that is not local.
fn copy<'a>(element: Type, to: Value<'a>, from: Value<'a>, count: Value<'a>, stride: Value<'a>) {
    let body = to.body;
    let element = element.with_lanes(element.lanes.next_power_of_two());
    body.for_range([local_index(body), count, group_size(body)], |index| {
        let at = |base: Value<'a>| {
            base.offset(element, if base.ty.element == Element::Pointer(spir::LOCAL) { index } else { index * stride })
        };
        at(to).store(at(from).load(element))
    });
}
