//! Makes a function do nothing for ids beyond the end of a row. To the vectoriser that is an ordinary branch, so a
//! row's last, partial group of lanes needs no mechanism of its own.

use crate::llvm::{Builder, Function, IntPredicate, Value};

pub fn insert(function: Function, id: Value, extent: Value) {
    let (body, beyond) = (function.entry(), function.append_block("beyond"));
    Builder::at_end(beyond).finish();
    let build = Builder::at_end(body.insert_before("guard"));
    build.take_variables(body);
    build.branch(build.compare(IntPredicate::LLVMIntULT, id, extent), body, beyond);
}
