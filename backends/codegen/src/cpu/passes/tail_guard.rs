//! Makes a function do nothing for ids beyond the end of a row. To the vectoriser that is an ordinary branch, so a
//! row's last, partial group of lanes needs no mechanism of its own.

use crate::llvm::{Builder, Function, IntPredicate, Opcode, Value};

pub fn insert(function: Function, id: Value, extent: Value) {
    let (body, beyond) = (function.entry(), function.append_block("beyond"));
    Builder::at_end(beyond).finish();
    let build = Builder::at_end(body.insert_before("guard"));
    // LLVM keeps in registers only the variables of the first block.
    body.instructions().into_iter().filter(|value| value.is(Opcode::LLVMAlloca)).for_each(|alloca| build.take(alloca));
    build.branch(build.compare(IntPredicate::LLVMIntULT, id, extent), body, beyond);
}
