//! Notes on calls, branches and loops; inline assembly; and declarations made on demand.

use llvm_sys::LLVMInlineAsmDialect;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;

use super::function::attribute;
use super::{Builder, Function, Place, Type, Value, c_string, context};

fn loop_kind() -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), c"llvm.loop".as_ptr(), c"llvm.loop".count_bytes() as u32))
}

fn node(operands: &mut [LLVMMetadataRef]) -> LLVMMetadataRef {
    ffi!(LLVMMDNodeInContext2(context(), operands.as_mut_ptr(), operands.len()))
}

fn inline_assembly(ty: Type, text: &str, constraints: &str, has_effects: bool) -> Value {
    let dialect = LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
    let [(text, text_length), (rules, rules_length)] =
        [text, constraints].map(|text| (text.as_ptr().cast(), text.len()));
    Value(ffi!(LLVMGetInlineAsm(ty.0, text, text_length, rules, rules_length, has_effects.into(), 0, dialect, 0)))
}

impl Value {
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

    /// The way that a conditional branch nearly always goes, if it is known to.
    pub fn likely_outcome(self) -> Option<bool> {
        let kind = ffi!(LLVMGetMDKindIDInContext(context(), c"prof".as_ptr(), 4));
        let weights = self.condition().and_then(|_| Value::new(ffi!(LLVMGetMetadata(self.0, kind))))?.operands();
        let [.., then, otherwise] = weights[..] else { return None };
        let (then, otherwise) = (then.as_uint()?, otherwise.as_uint()?);
        (then.max(otherwise) >= 16 * then.min(otherwise)).then_some(then > otherwise)
    }

    /// Whether it is a branch with `!llvm.loop`.
    pub fn describes_loop(self) -> bool {
        !ffi!(LLVMGetMetadata(self.0, loop_kind())).is_null()
    }

    /// The operands of a branch's `!llvm.loop`, without the first, which is the node itself.
    fn loop_operands(self) -> Vec<Value> {
        let id = Value::new(ffi!(LLVMGetMetadata(self.0, loop_kind())));
        id.iter().flat_map(|id| id.operands().into_iter().skip(1)).filter(|operand| !operand.0.is_null()).collect()
    }

    fn is_metadata_of(self, kind: LLVMMetadataKind) -> bool {
        ffi!(LLVMGetMetadataKind(LLVMValueAsMetadata(self.0))) as u32 == kind as u32
    }

    /// The number in a `!{!"name", i32 N}`.
    fn as_property(self, name: &str) -> Option<i32> {
        match self.is_metadata_of(LLVMMetadataKind::LLVMMDTupleMetadataKind).then(|| self.operands())?[..] {
            [key, value] if key.as_metadata_text()? == name => value.as_int().map(|number| number as i32),
            _ => None,
        }
    }

    /// The line on which the loop that this branch repeats begins.
    pub fn loop_line(self) -> Option<u32> {
        let mut operands = self.loop_operands().into_iter();
        let start = operands.find(|operand| operand.is_metadata_of(LLVMMetadataKind::LLVMDILocationMetadataKind))?;
        Some(ffi!(LLVMDILocationGetLine(LLVMValueAsMetadata(start.0))))
    }

    /// A numeric property of the loop that this branch repeats.
    pub fn loop_property(self, name: &str) -> Option<i32> {
        self.loop_operands().into_iter().find_map(|operand| operand.as_property(name))
    }

    /// Whether the loop that this branch repeats has a property whose name starts with `prefix`.
    pub fn has_loop_property_under(self, prefix: &str) -> bool {
        let is_tuple = |operand: &Value| operand.is_metadata_of(LLVMMetadataKind::LLVMMDTupleMetadataKind);
        let name = |property: Value| property.operands().first()?.as_metadata_text();
        self.loop_operands().into_iter().filter(is_tuple).filter_map(name).any(|name| name.starts_with(prefix))
    }

    /// Sets a numeric property of the loop that `latches` repeat, and keeps its others.
    pub fn set_loop_property(latches: &[Value], name: &str, value: i32) {
        let Some(described) = latches.iter().find(|latch| latch.describes_loop()).or(latches.first()) else { return };
        let key = ffi!(LLVMMDStringInContext2(context(), name.as_ptr().cast(), name.len()));
        let itself = ffi!(LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
        let kept = described.loop_operands().into_iter().filter(|operand| operand.as_property(name).is_none());
        let mut operands = vec![itself];
        operands.extend(kept.map(|operand| ffi!(LLVMValueAsMetadata(operand.0))));
        operands.push(node(&mut [key, ffi!(LLVMValueAsMetadata(Value::i32(value).0))]));
        let id = node(&mut operands);
        ffi!(LLVMMetadataReplaceAllUsesWith(itself, id));
        for latch in latches {
            ffi!(LLVMSetMetadata(latch.0, loop_kind(), LLVMMetadataAsValue(context(), id)));
        }
    }
}

impl Function {
    /// The function `name` of the same module, declared if it is not there.
    pub fn sibling(self, name: &str, ty: Type) -> Function {
        let module = ffi!(LLVMGetGlobalParent(self.0.0));
        let found = Value::new(ffi!(LLVMGetNamedFunction(module, c_string(name).as_ptr())));
        Function(found.unwrap_or_else(|| Value(ffi!(LLVMAddFunction(module, c_string(name).as_ptr(), ty.0)))))
    }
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
