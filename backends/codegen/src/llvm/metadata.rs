//! What the front end reads about kernels and constants: metadata, calling conventions, places and strings.

use llvm_sys::LLVMCallConv;
use llvm_sys::core::*;
use llvm_sys::target::LLVMSetModuleDataLayout;

use super::{Function, Linkage, Module, Type, Value, context, copy_text};

pub(super) fn kind_id(kind: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), kind.as_ptr().cast(), kind.len() as u32))
}

impl Module {
    pub fn triple(&self) -> String {
        ffi!(std::ffi::CStr::from_ptr(LLVMGetTarget(self.0))).to_string_lossy().into_owned()
    }

    /// Takes the triple and the data layout of `other`.
    pub fn retarget_like(&self, other: &Module) {
        ffi!(LLVMSetTarget(self.0, LLVMGetTarget(other.0)));
        ffi!(LLVMSetModuleDataLayout(self.0, other.layout().0));
    }
}

impl Function {
    /// Whether it is a kernel with a body.
    pub fn is_kernel(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.0.0)) == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
            && !self.0.is_declaration()
    }

    /// Gives it and its calls C's calling convention.
    pub fn use_c_convention(self) {
        ffi!(LLVMSetFunctionCallConv(self.0.0, LLVMCallConv::LLVMCCallConv as u32));
        for call in self.calls() {
            ffi!(LLVMSetInstructionCallConv(call.0, LLVMCallConv::LLVMCCallConv as u32));
        }
    }

    /// The instructions that call it.
    pub fn calls(self) -> Vec<Value> {
        self.0.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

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
    /// The text of a metadata string.
    pub fn as_metadata_text(self) -> Option<String> {
        let mut length = 0;
        let text = ffi!(LLVMGetMDString(self.0, &mut length));
        (!text.is_null()).then(|| copy_text(text, length as usize))
    }

    /// `FILE:LINE` of an instruction, if the module has line information.
    pub fn place(self) -> Option<String> {
        let (line, mut length) = (self.line()?, 0);
        let file = ffi!(LLVMGetDebugLocFilename(self.0, &mut length));
        Some(format!("{}:{line}", copy_text(file, length as usize)))
    }

    /// Removes an instruction's metadata of one kind.
    pub fn drop_metadata(self, kind: &str) {
        ffi!(LLVMSetMetadata(self.0, kind_id(kind), std::ptr::null_mut()));
    }

    /// Removes a function attribute from a call.
    pub fn remove_call_attribute(self, name: &str) {
        let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, llvm_sys::LLVMAttributeFunctionIndex, kind));
    }

    /// Deletes a global that nothing uses.
    pub fn erase_global(self) {
        ffi!(LLVMDeleteGlobal(self.0));
    }

    /// Of a global or a function.
    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.0))
    }

    /// Whether a global is marked constant.
    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    /// The bytes of a global that is a constant array of them.
    pub fn constant_bytes(self) -> Option<Vec<u8>> {
        let is_known = self.is_global_variable() && self.is_read_only();
        let contents = Value::new(is_known.then(|| ffi!(LLVMGetInitializer(self.0)))?)?;
        let byte = |at| Value::new(ffi!(LLVMGetAggregateElement(contents.0, at as u32)))?.as_uint()?.try_into().ok();
        (0..contents.ty().members()?.len()).map(byte).collect()
    }
}

impl Type {
    /// Whether it is, or holds, a `target(...)` type.
    pub fn has_target_type(self) -> bool {
        let fields = if self.is_struct() { self.members().unwrap_or_default() } else { Vec::new() };
        ffi!(LLVMGetTypeKind(self.0)) == llvm_sys::LLVMTypeKind::LLVMTargetExtTypeKind
            || (self.element() != self && self.element().has_target_type())
            || fields.into_iter().any(Type::has_target_type)
    }

    /// The result of a function type.
    pub fn result(self) -> Type {
        Type(ffi!(LLVMGetReturnType(self.0)))
    }
}
