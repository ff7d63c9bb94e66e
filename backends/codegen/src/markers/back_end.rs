//! Back-end loop markers. Until they go in, a loop carries a tag, which hinders no optimisation.

use super::emit::{Form, Kind};
use super::loops::{self, Loop};
use crate::llvm::{Builder, Function, Value};

const TAG: &str = "kernmux.marker";

/// Says which marker the loop is to get, if it survives.
pub fn tag(latches: &[Value], form: Form) {
    Value::set_loop_property(latches, TAG, form.encode());
}

/// The marker that a loop is to get.
pub fn tag_of(found: &Loop) -> Option<Form> {
    found.latches.iter().find_map(|latch| latch.loop_property(TAG)).map(Form::decode)
}

/// Marks the header of each tagged loop. A target calls this once, when it has optimised a kernel as one work-item's
/// code and before it takes the loops apart.
pub fn insert_back_end(kernel: Function) {
    for found in loops::find(kernel) {
        if let Some(form) = tag_of(&found) {
            form.emit(&Builder::at_start(found.header), Kind::Loop);
        }
    }
}
