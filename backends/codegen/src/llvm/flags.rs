//! What an instruction promises about overflow and rounding.

use llvm_sys::core::*;

use super::{Opcode, Value};

impl Value {
    fn can_wrap(self) -> bool {
        [Opcode::LLVMAdd, Opcode::LLVMSub, Opcode::LLVMMul, Opcode::LLVMShl, Opcode::LLVMTrunc]
            .iter()
            .any(|&opcode| self.is(opcode))
    }

    /// Whether it is marked `nsw`.
    pub fn no_signed_wrap(self) -> bool {
        self.can_wrap() && ffi!(LLVMGetNSW(self.0)) != 0
    }

    /// Whether it is marked `nuw`.
    pub fn no_unsigned_wrap(self) -> bool {
        self.can_wrap() && ffi!(LLVMGetNUW(self.0)) != 0
    }

    /// Sets `nsw` and `nuw`, if this value can have them.
    pub fn without_wrap(self, signed: bool, unsigned: bool) -> Value {
        if self.can_wrap() {
            ffi!(LLVMSetNSW(self.0, signed.into()));
            ffi!(LLVMSetNUW(self.0, unsigned.into()));
        }
        self
    }

    /// Whether it is an `or disjoint`, which is an addition.
    pub fn is_disjoint_or(self) -> bool {
        self.is(Opcode::LLVMOr) && ffi!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// Whether it is a `zext nneg`, which is a `sext` too.
    pub fn is_non_negative_extension(self) -> bool {
        self.is(Opcode::LLVMZExt) && ffi!(LLVMGetNNeg(self.0)) != 0
    }

    fn has_fast_math(self) -> bool {
        self.is_instruction() && ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0
    }

    /// Whether it is marked `afn`.
    pub fn is_approximate(self) -> bool {
        self.has_fast_math() && ffi!(LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathApproxFunc != 0
    }

    /// Takes the wrap and fast-math flags of `original`, where both can have them.
    pub fn with_flags_of(self, original: Value) -> Value {
        if self.has_fast_math() && original.has_fast_math() {
            ffi!(LLVMSetFastMathFlags(self.0, LLVMGetFastMathFlags(original.0)));
        }
        self.without_wrap(original.no_signed_wrap(), original.no_unsigned_wrap())
    }
}
