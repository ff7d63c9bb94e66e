//! Work-item queries, barriers and fences, on the few primitives that each target implements.
//!
//! A sub-group is the whole work-group, which lets its collectives stand wherever the language allows them.

use super::Call;
use super::body::Body;
use super::types::{SIZE, UINT, VOID};
use super::value::Value;

const QUERY_ATTRIBUTES: &str = "memory(none) speculatable nounwind willreturn nosync nofree";

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let body = call.body;
    let along = |primitive, dimension: Value<'a>, beyond: u32| {
        let pick = |rest, axis: u32| dimension.equals(dimension.int(axis)).pick(query(body, primitive, axis), rest);
        (0..3).fold(body.integer(SIZE, beyond), pick)
    };
    Some(match (call.name.strip_prefix("get_").unwrap_or(call.name), call.arguments) {
        (name @ ("global_id" | "local_id" | "group_id" | "global_offset"), &[dimension]) => along(name, dimension, 0),
        (name @ ("global_size" | "local_size" | "num_groups"), &[dimension]) => along(name, dimension, 1),
        ("enqueued_local_size", &[dimension]) => along("local_size", dimension, 1),
        ("work_dim", []) => body.call(UINT, "__kmx_work_dim", &[], QUERY_ATTRIBUTES),
        ("local_linear_id", []) => local_index(body),
        ("global_linear_id", []) => {
            let position = [0, 1, 2].map(|axis| query(body, "global_id", axis) - query(body, "global_offset", axis));
            linear(body, &position, "global_size")
        }
        ("sub_group_size" | "max_sub_group_size", []) => group_size(body).to(UINT),
        ("num_sub_groups" | "enqueued_num_sub_groups", []) => body.integer(UINT, 1),
        ("sub_group_id", []) => body.integer(UINT, 0),
        ("sub_group_local_id", []) => local_index(body).to(UINT),
        ("barrier" | "work_group_barrier" | "sub_group_barrier" | "wait_group_events", _) => barrier(body),
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", _) => body.emit(VOID, "fence acq_rel"),
        _ => return None,
    })
}

fn query<'a>(body: &'a Body, primitive: &str, axis: u32) -> Value<'a> {
    body.call(SIZE, &format!("__kmx_{primitive}"), &[body.integer(UINT, axis)], QUERY_ATTRIBUTES)
}

/// The index of `position` in a range whose sizes the primitive `size` gives.
pub fn linear<'a>(body: &'a Body, position: &[Value<'a>], size: &str) -> Value<'a> {
    let step =
        |outer: Value<'a>, (axis, &at): (usize, &Value<'a>)| outer * query(body, size, axis as u32) + at.to(SIZE);
    position.iter().enumerate().rev().fold(body.integer(SIZE, 0), step)
}

/// The work-item's index in its group.
pub fn local_index(body: &Body) -> Value<'_> {
    linear(body, &[0, 1, 2].map(|axis| query(body, "local_id", axis)), "local_size")
}

/// The work-items in a group.
pub fn group_size(body: &Body) -> Value<'_> {
    query(body, "local_size", 0) * query(body, "local_size", 1) * query(body, "local_size", 2)
}

pub fn barrier(body: &Body) -> Value<'_> {
    body.call(VOID, "__kmx_barrier", &[], "convergent nounwind")
}
