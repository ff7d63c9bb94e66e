//! The methods of values that are calls.

use llvm_sys::core::*;

use super::function::attribute_kind;
use super::{Function, Opcode, Place, Value, context};

impl Value {
    /// The function that a call names; `None` for any other value.
    pub fn callee(self) -> Option<Function> {
        let called = self.is(Opcode::LLVMCall).then(|| ffi!(LLVMGetCalledValue(self.0)))?;
        Value::new(ffi!(LLVMIsAFunction(called))).map(Function)
    }

    /// Whether it is a call of the function with this name.
    pub fn calls(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name() == name)
    }

    /// The intrinsic that a call names, without `llvm.` or its types: `smin`, `uadd.sat`.
    pub fn intrinsic(self) -> Option<String> {
        self.callee()?.intrinsic()
    }

    /// The arguments of a call; of any other instruction, its operands.
    pub fn arguments(self) -> Vec<Value> {
        let mut operands = self.operands();
        if self.is(Opcode::LLVMCall) {
            operands.truncate(ffi!(LLVMGetNumArgOperands(self.0)) as usize);
        }
        operands
    }

    /// What a call promises about the alignment of a pointer argument.
    pub fn argument_alignment(self, index: usize) -> u64 {
        let found =
            ffi!(LLVMGetCallSiteEnumAttribute(self.0, Place::Parameter(index).index(), attribute_kind("align")));
        if found.is_null() { 1 } else { ffi!(LLVMGetEnumAttributeValue(found)) }
    }

    /// Drops what a call promises about its result. Any other value stays as it is.
    pub fn without_promises(self) -> Value {
        for name in ["noundef", "range"].into_iter().filter(|_| self.is(Opcode::LLVMCall)) {
            ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, llvm_sys::LLVMAttributeReturnIndex, attribute_kind(name)));
        }
        self
    }

    /// Removes a function attribute from a call.
    pub fn remove_call_attribute(self, name: &str) {
        ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, Place::Function.index(), attribute_kind(name)));
    }

    /// Leaves a note on a call, for a later pass.
    pub fn mark(self, note: &str) -> Value {
        let mark = ffi!(LLVMCreateStringAttribute(context(), note.as_ptr().cast(), note.len() as u32, c"".as_ptr(), 0));
        ffi!(LLVMAddCallSiteAttribute(self.0, Place::Function.index(), mark));
        self
    }

    /// Of a call.
    pub fn is_marked(self, note: &str) -> bool {
        let (place, length) = (Place::Function.index(), note.len() as u32);
        !ffi!(LLVMGetCallSiteStringAttribute(self.0, place, note.as_ptr().cast(), length)).is_null()
    }
}
