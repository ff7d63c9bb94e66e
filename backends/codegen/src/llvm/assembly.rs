//! Inline assembly.

use llvm_sys::LLVMInlineAsmDialect;
use llvm_sys::core::*;

use super::function::attribute;
use super::{Builder, Place, Type, Value};

fn inline_assembly(ty: Type, text: &str, constraints: &str, has_effects: bool) -> Value {
    let dialect = LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
    let [(text, text_length), (rules, rules_length)] =
        [text, constraints].map(|text| (text.as_ptr().cast(), text.len()));
    Value(ffi!(LLVMGetInlineAsm(ty.0, text, text_length, rules, rules_length, has_effects.into(), 0, dialect, 0)))
}

impl Builder {
    /// A line of assembly with no operands, which the optimiser must keep.
    pub fn assembly(&self, text: &str) -> Value {
        let ty = Type::function(Type::void(), &[]);
        self.call_pointer(ty, inline_assembly(ty, text, "", true), &[])
    }

    /// `value`, in a register that `constraint` names, with all that LLVM knew of it hidden.
    pub fn opaque(&self, value: Value, constraint: &str) -> Value {
        let ty = Type::function(value.ty(), &[value.ty()]);
        let call = self.call_pointer(ty, inline_assembly(ty, "", &format!("={constraint},0"), false), &[value]);
        for name in ["memory", "nounwind", "willreturn"] {
            ffi!(LLVMAddCallSiteAttribute(call.0, Place::Function.index(), attribute(name, 0)));
        }
        call
    }
}
