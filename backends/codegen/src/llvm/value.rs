//! What all values have in common, and constants.

use std::fmt;

use indexmap::IndexSet;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::{Opcode, Type, collect, context, copy_text, take_message};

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

    /// Of a vector.
    pub fn length(self) -> usize {
        self.ty().vector_length().expect("a vector")
    }

    /// What all elements of a vector are, if it is a constant or a broadcast of one value.
    pub fn splatted(self) -> Option<Value> {
        if self.is_constant() {
            let element = |index| Value::new(ffi!(LLVMGetAggregateElement(self.0, index as u32)));
            return element(0)
                .filter(|&first| (1..self.ty().vector_length().unwrap_or(0)).all(|at| element(at) == Some(first)));
        }
        let from_first = self.is(Opcode::LLVMShuffleVector) && self.shuffle_mask().iter().all(|&pick| pick == Some(0));
        let inserted = from_first.then(|| self.operand(0)).filter(|source| source.is(Opcode::LLVMInsertElement))?;
        (inserted.is_instruction() && inserted.operand(2).as_uint() == Some(0)).then(|| inserted.operand(1))
    }

    /// Each instruction that uses this value, with the index of the operand.
    pub fn uses(self) -> Vec<(Value, usize)> {
        let mut seen = IndexSet::new();
        let places = |user: Value| {
            let operands = user.operands().into_iter().enumerate();
            operands.filter(move |&(_, operand)| operand == self).map(move |(index, _)| (user, index))
        };
        self.users().into_iter().filter(|&user| seen.insert(user)).flat_map(places).collect()
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(take_message(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}
