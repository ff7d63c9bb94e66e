//! What all values have in common, and constants and globals.

use std::fmt;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::{Linkage, Type, c_string, collect, context, copy_text, take_message};

/// An instruction, a parameter, a constant or a global.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    pub fn bool(value: bool) -> Value {
        Type::int(1).constant(i64::from(value))
    }

    pub fn i32(value: i32) -> Value {
        Type::int(32).constant(i64::from(value))
    }

    pub fn u64(value: u64) -> Value {
        Type::int(64).constant(value as i64)
    }

    /// A vector of constants.
    pub fn vector(elements: &[Value]) -> Value {
        Value(ffi!(LLVMConstVector(elements.as_ptr().cast_mut().cast(), elements.len() as u32)))
    }

    /// A constant array of bytes.
    pub fn bytes(bytes: &[u8]) -> Value {
        Value(ffi!(LLVMConstStringInContext2(context(), bytes.as_ptr().cast(), bytes.len(), 1)))
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let name = ffi!(LLVMGetValueName2(self.0, &mut length));
        copy_text(name, length)
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn is_instruction(self) -> bool {
        !ffi!(LLVMIsAInstruction(self.0)).is_null()
    }

    /// Globals are constants too.
    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.0)) != 0
    }

    pub fn is_global_variable(self) -> bool {
        !ffi!(LLVMIsAGlobalVariable(self.0)).is_null()
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        ffi!(LLVMIsUndef(self.0)) != 0
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let fits = !ffi!(LLVMIsAConstantInt(self.0)).is_null() && self.ty().int_bits()? <= 64;
        fits.then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// An integer constant of up to 64 bits, zero-extended.
    pub fn as_uint(self) -> Option<u64> {
        self.as_int().map(|_| ffi!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// The operands of an instruction or a constant expression.
    pub fn operands(self) -> Vec<Value> {
        (0..ffi!(LLVMGetNumOperands(self.0)).max(0) as usize).map(|index| self.operand(index)).collect()
    }

    pub fn operand(self, index: usize) -> Value {
        Value(ffi!(LLVMGetOperand(self.0, index as u32)))
    }

    pub fn set_operand(self, index: usize, operand: Value) {
        ffi!(LLVMSetOperand(self.0, index as u32, operand.0));
    }

    /// Whatever has this value as an operand, once for each use.
    pub fn users(self) -> Vec<Value> {
        collect(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse).map(|used| Value(ffi!(LLVMGetUser(used)))).collect()
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_uses(self, with: Value) {
        ffi!(LLVMReplaceAllUsesWith(self.0, with.0));
    }

    /// Of a global, an `alloca` or a memory access; 0 if a global states none.
    pub fn alignment(self) -> u64 {
        u64::from(ffi!(LLVMGetAlignment(self.0)))
    }

    /// Sets [`Value::alignment`].
    pub fn aligned(self, bytes: u64) -> Value {
        ffi!(LLVMSetAlignment(self.0, bytes as u32));
        self
    }

    /// What a global holds, or a function's type.
    pub fn global_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    /// Whether a global or a function is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Of a global or a function.
    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.0, linkage));
    }

    /// Of a global.
    pub fn set_section(self, name: &str) {
        ffi!(LLVMSetSection(self.0, c_string(name).as_ptr()));
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(take_message(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}
