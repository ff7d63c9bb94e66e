//! Work-item queries, barriers and fences, on the few primitives that each target implements.
//!
//! A sub-group is the whole work-group, which lets its collectives stand wherever the language allows them.

use super::Call;
use super::body::Body;
use super::types::{SIZE, UINT, VOID};
use super::value::Value;
use crate::primitive::{
    BARRIER, GLOBAL_ID, GLOBAL_OFFSET, GLOBAL_SIZE, GROUP_ID, LOCAL_ID, LOCAL_SIZE, NUM_GROUPS, WORK_DIM,
};

const QUERY_ATTRIBUTES: &str = "memory(none) speculatable nounwind willreturn nosync nofree";

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let body = call.body;
    let along = |primitive, dimension: Value<'a>, beyond: u32| {
        let pick = |rest, axis: u32| dimension.equals(dimension.int(axis)).pick(query(body, primitive, axis), rest);
        (0..3).fold(body.integer(SIZE, beyond), pick)
    };
    Some(match (call.name.strip_prefix("get_").unwrap_or(call.name), call.arguments) {
        ("global_id", &[dimension]) => along(GLOBAL_ID, dimension, 0),
        ("local_id", &[dimension]) => along(LOCAL_ID, dimension, 0),
        ("group_id", &[dimension]) => along(GROUP_ID, dimension, 0),
        ("global_offset", &[dimension]) => along(GLOBAL_OFFSET, dimension, 0),
        ("global_size", &[dimension]) => along(GLOBAL_SIZE, dimension, 1),
        ("local_size" | "enqueued_local_size", &[dimension]) => along(LOCAL_SIZE, dimension, 1),
        ("num_groups", &[dimension]) => along(NUM_GROUPS, dimension, 1),
        ("work_dim", []) => body.call(UINT, WORK_DIM, &[], QUERY_ATTRIBUTES),
        ("local_linear_id", []) => local_index(body),
        ("global_linear_id", []) => {
            let position = [0, 1, 2].map(|axis| query(body, GLOBAL_ID, axis) - query(body, GLOBAL_OFFSET, axis));
            linear(body, &position, GLOBAL_SIZE)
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
    body.call(SIZE, primitive, &[body.integer(UINT, axis)], QUERY_ATTRIBUTES)
}

/// The index of `position` in a range whose sizes the primitive `size` gives.
pub fn linear<'a>(body: &'a Body, position: &[Value<'a>], size: &str) -> Value<'a> {
    let step =
        |outer: Value<'a>, (axis, &at): (usize, &Value<'a>)| outer * query(body, size, axis as u32) + at.to(SIZE);
    position.iter().enumerate().rev().fold(body.integer(SIZE, 0), step)
}

/// The work-item's index in its group.
pub fn local_index(body: &Body) -> Value<'_> {
    linear(body, &[0, 1, 2].map(|axis| query(body, LOCAL_ID, axis)), LOCAL_SIZE)
}

/// The work-items in a group.
pub fn group_size(body: &Body) -> Value<'_> {
    query(body, LOCAL_SIZE, 0) * query(body, LOCAL_SIZE, 1) * query(body, LOCAL_SIZE, 2)
}

pub fn barrier(body: &Body) -> Value<'_> {
    marked_barrier(body, "")
}

/// A barrier whose call has these attributes.
pub fn marked_barrier<'a>(body: &'a Body, marks: &str) -> Value<'a> {
    body.declare(format!("declare void @{BARRIER}() convergent nounwind"));
    body.emit(VOID, format_args!("call void @{BARRIER}() {marks}"))
}
