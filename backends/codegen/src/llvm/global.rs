//! The methods of values that are global variables or functions.

use llvm_sys::core::*;

use super::{Linkage, Type, Value, c_string};

impl Value {
    /// What a global holds, or a function's type.
    pub fn global_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    /// Whether a global or a function is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Of a global or a function.
    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.0))
    }

    /// Of a global or a function.
    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.0, linkage));
    }

    /// Of a global.
    pub fn set_section(self, name: &str) {
        ffi!(LLVMSetSection(self.0, c_string(name).as_ptr()));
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

    /// Deletes a global that nothing uses.
    pub fn erase_global(self) {
        ffi!(LLVMDeleteGlobal(self.0));
    }
}
