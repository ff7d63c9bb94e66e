//! Metadata: of kernels, of instructions, and of the way that a branch goes.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMMetadataRef;

use super::{Function, Value, context, copy_text};

const BRANCH_WEIGHTS: &str = "prof";

fn kind_id(kind: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), kind.as_ptr().cast(), kind.len() as u32))
}

pub(super) fn node(operands: &mut [LLVMMetadataRef]) -> LLVMMetadataRef {
    ffi!(LLVMMDNodeInContext2(context(), operands.as_mut_ptr(), operands.len()))
}

/// `!{!"name", i32 N, ...}`
pub(super) fn named_numbers(name: &str, numbers: &[i32]) -> LLVMMetadataRef {
    let mut operands = vec![ffi!(LLVMMDStringInContext2(context(), name.as_ptr().cast(), name.len()))];
    operands.extend(numbers.iter().map(|&number| Value::i32(number).as_metadata()));
    node(&mut operands)
}

impl Function {
    /// The operands of its metadata of one kind, such as `kernel_arg_name`.
    pub fn metadata(self, kind: &str) -> Option<Vec<Value>> {
        let id = kind_id(kind);
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(self.0.0, &mut count));
        let found = (0..count as u32).find(|&at| ffi!(LLVMValueMetadataEntriesGetKind(entries, at)) == id);
        let node =
            found.map(|at| ffi!(LLVMMetadataAsValue(context(), LLVMValueMetadataEntriesGetMetadata(entries, at))));
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        node.map(|node| Value(node).operands().into_iter().filter(|operand| !operand.0.is_null()).collect())
    }
}

impl Value {
    pub(super) fn as_metadata(self) -> LLVMMetadataRef {
        ffi!(LLVMValueAsMetadata(self.0))
    }

    /// The text of a metadata string.
    pub fn as_metadata_text(self) -> Option<String> {
        let mut length = 0;
        let text = ffi!(LLVMGetMDString(self.0, &mut length));
        (!text.is_null()).then(|| copy_text(text, length as usize))
    }

    /// An instruction's metadata of one kind, such as `fpmath`.
    pub fn metadata(self, kind: &str) -> Option<Value> {
        Value::new(ffi!(LLVMGetMetadata(self.0, kind_id(kind))))
    }

    pub(super) fn set_metadata(self, kind: &str, node: LLVMMetadataRef) {
        ffi!(LLVMSetMetadata(self.0, kind_id(kind), LLVMMetadataAsValue(context(), node)));
    }

    /// Removes an instruction's metadata of one kind.
    pub fn drop_metadata(self, kind: &str) {
        ffi!(LLVMSetMetadata(self.0, kind_id(kind), std::ptr::null_mut()));
    }

    /// Its source line, if the module has line information.
    pub fn line(self) -> Option<u32> {
        Some(ffi!(LLVMGetDebugLocLine(self.0))).filter(|&line| line != 0)
    }

    /// `FILE:LINE` of an instruction, if the module has line information.
    pub fn place(self) -> Option<String> {
        let (line, mut length) = (self.line()?, 0);
        let file = ffi!(LLVMGetDebugLocFilename(self.0, &mut length));
        Some(format!("{}:{line}", copy_text(file, length as usize)))
    }

    /// Says that a conditional branch seldom goes its second way.
    pub(super) fn expect_true(self) {
        self.set_metadata(BRANCH_WEIGHTS, named_numbers("branch_weights", &[100, 1]));
    }

    /// The way that a conditional branch nearly always goes, if it is known to.
    pub fn likely_outcome(self) -> Option<bool> {
        let weights = self.condition().and_then(|_| self.metadata(BRANCH_WEIGHTS))?.operands();
        let [.., then, otherwise] = weights[..] else { return None };
        let (then, otherwise) = (then.as_uint()?, otherwise.as_uint()?);
        (then.max(otherwise) >= 16 * then.min(otherwise)).then_some(then > otherwise)
    }
}
