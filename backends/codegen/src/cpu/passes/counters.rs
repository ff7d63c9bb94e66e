//! Turns markers into increments of the thread's own counters.
//!
//! As single-thread atomics they need nothing new: the vectoriser adds up the active lanes, and
//! [`super::local_atomics`] then leaves a plain addition, which LLVM keeps in a register.

use crate::cpu::frame::{Frame, Role};
use crate::llvm::{Builder, Function, Type, Value};
use crate::primitive;

pub fn lower(function: Function, frame: &Frame) {
    for call in function.instructions().into_iter().filter(|instruction| instruction.calls(primitive::COUNT)) {
        let build = Builder::before(call);
        let counter = build.element_address(Type::int(64), frame.get(function, Role::Counters), &[call.operand(0)]);
        build.add_relaxed(counter, Value::u64(1)).set_single_thread();
        call.erase();
    }
}
