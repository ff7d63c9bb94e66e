//! The methods of values that are loads, stores, atomic operations or fences.

use llvm_sys::core::*;

use super::{AtomicOp, Opcode, Ordering, Type, Value, context};

impl Value {
    /// The pointer that a load, a store or an atomic operation goes through.
    pub fn address(self) -> Option<Value> {
        match self.opcode()? {
            Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => Some(self.operand(0)),
            Opcode::LLVMStore => Some(self.operand(1)),
            _ => None,
        }
    }

    /// Sets [`Value::address`].
    pub fn set_address(self, address: Value) {
        self.set_operand(usize::from(self.is(Opcode::LLVMStore)), address);
    }

    /// What a load or a store moves.
    pub fn accessed_type(self) -> Type {
        if self.is(Opcode::LLVMStore) { self.operand(0).ty() } else { self.ty() }
    }

    /// Makes a load or a store volatile.
    pub fn volatile(self) -> Value {
        ffi!(LLVMSetVolatile(self.0, 1));
        self
    }

    /// Whether it is a volatile access.
    pub fn is_volatile(self) -> bool {
        (self.is(Opcode::LLVMLoad) || self.is(Opcode::LLVMStore)) && ffi!(LLVMGetVolatile(self.0)) != 0
    }

    /// Whether it is an atomic access or a fence.
    pub fn is_atomic(self) -> bool {
        self.is_instruction() && ffi!(LLVMIsAtomic(self.0)) != 0
    }

    /// Of an atomic access other than `cmpxchg`.
    pub fn ordering(self) -> Ordering {
        ffi!(LLVMGetOrdering(self.0))
    }

    /// Of an `atomicrmw`.
    pub fn atomic_op(self) -> AtomicOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.0))
    }

    /// Whether it is a relaxed atomic update whose result nobody looks at, so that it tells its thread nothing.
    pub fn is_blind_update(self) -> bool {
        self.is(Opcode::LLVMAtomicRMW) && !self.is_used() && self.ordering() == Ordering::LLVMAtomicOrderingMonotonic
    }

    /// Of an atomic instruction: whether it is atomic only with respect to the same thread.
    pub fn is_single_thread(self) -> bool {
        ffi!(LLVMIsAtomicSingleThread(self.0)) != 0
    }

    /// Makes [`Value::is_single_thread`] true.
    pub fn set_single_thread(self) {
        ffi!(LLVMSetAtomicSingleThread(self.0, 1));
    }

    /// Limits an atomic access or a fence to the threads of a scope that the target names.
    pub fn set_scope(self, name: &str) {
        let scope = ffi!(LLVMGetSyncScopeID(context(), name.as_ptr().cast(), name.len()));
        ffi!(LLVMSetAtomicSyncScopeID(self.0, scope));
    }
}
