//! Gives atomics and fences the scope and the order that OpenCL promises.

use crate::llvm::{Builder, Function, Opcode, Ordering, Value};
use crate::spir;

/// LLVM's default is the whole system, host included, which is much slower and never needed.
fn scope(atomic: Value) -> &'static str {
    let is_local = atomic.address().is_some_and(|address| address.ty().address_space() == Some(spir::LOCAL));
    if is_local { "block" } else { "device" }
}

pub fn lower(entry: Function) {
    for atomic in entry.instructions().into_iter().filter(|value| value.is_atomic()) {
        atomic.set_scope(scope(atomic));
        // The NVPTX back end writes every read-modify-write as a relaxed one.
        if atomic.is(Opcode::LLVMAtomicRMW) && atomic.ordering() != Ordering::LLVMAtomicOrderingMonotonic {
            Builder::before(atomic).fence(atomic.ordering()).set_scope(scope(atomic));
            Builder::after(atomic).fence(Ordering::LLVMAtomicOrderingAcquireRelease).set_scope(scope(atomic));
        }
    }
}
