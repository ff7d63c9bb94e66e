//! Modules: reading, writing, linking and running LLVM's passes.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMMemoryBufferRef, LLVMModuleRef};
use llvm_sys::transforms::pass_builder::*;

use super::{Function, Layout, TargetMachine, Type, Value, c_string, collect, context, take_message};

/// A module, which owns its functions and globals.
pub struct Module(pub(super) LLVMModuleRef);

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}

impl Clone for Module {
    fn clone(&self) -> Module {
        Module(ffi!(LLVMCloneModule(self.0)))
    }
}

thread_local!(static ERRORS: RefCell<String> = const { RefCell::new(String::new()) });

/// Runs `action`, and returns the errors that LLVM reported meanwhile. Left alone, it would exit on the first.
pub(super) fn catch_errors<T>(action: impl FnOnce() -> T) -> Result<T, String> {
    extern "C" fn record(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
        if ffi!(LLVMGetDiagInfoSeverity(info)) == llvm_sys::LLVMDiagnosticSeverity::LLVMDSError {
            let text = take_message(ffi!(LLVMGetDiagInfoDescription(info)));
            ERRORS.with_borrow_mut(|errors| errors.extend([text.as_str(), "\n"]));
        }
    }
    ffi!(LLVMContextSetDiagnosticHandler(context(), Some(record), null_mut()));
    let result = action();
    let errors = ERRORS.take();
    if errors.is_empty() { Ok(result) } else { Err(errors.trim_end().to_owned()) }
}

/// Takes over a buffer that LLVM allocated.
pub(super) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes =
        ffi!(kernmux_abi::borrowed_slice(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))).to_vec();
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    let message = ffi!(LLVMGetErrorMessage(error));
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeErrorMessage(message));
    Err(text)
}

impl Module {
    /// Reads bitcode or IR text. `name` appears in errors.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Module, String> {
        let name = c_string(name);
        let buffer = ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), name.as_ptr()));
        let (mut module, mut message) = (null_mut(), null_mut());
        let failed = catch_errors(|| ffi!(LLVMParseIRInContext2(context(), buffer, &mut module, &mut message)));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        if failed? != 0 { Err(take_message(message)) } else { Ok(Module(module)) }
    }

    /// Opens bitcode without reading function bodies, for a library of which [`Module::link`] takes little.
    pub fn open_lazily(bitcode: &'static [u8]) -> Result<Module, String> {
        let buffer =
            ffi!(LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr(), 0));
        let mut module = null_mut();
        let failed = catch_errors(|| ffi!(LLVMGetBitcodeModuleInContext2(context(), buffer, &mut module)))?;
        if failed != 0 { Err("the bitcode cannot be read".to_owned()) } else { Ok(Module(module)) }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        take_buffer(ffi!(LLVMWriteBitcodeToMemoryBuffer(self.0)))
    }

    pub fn text(&self) -> String {
        take_message(ffi!(LLVMPrintModuleToString(self.0)))
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let broken = ffi!(LLVMVerifyModule(self.0, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let message = take_message(message);
        if broken != 0 { Err(message) } else { Ok(()) }
    }

    /// Adds what `other` defines. Its `linkonce` functions come only if they are needed.
    pub fn link(&self, other: Module) -> Result<(), String> {
        let other = std::mem::ManuallyDrop::new(other);
        let failed = catch_errors(|| ffi!(LLVMLinkModules2(self.0, other.0)))?;
        if failed != 0 { Err("the modules cannot be linked".to_owned()) } else { Ok(()) }
    }

    /// Runs a pipeline written as for `opt -passes=`, tuned for `machine` if there is one.
    pub fn run_passes(&self, pipeline: &str, machine: Option<&TargetMachine>) -> Result<(), String> {
        let machine = machine.map_or(null_mut(), |machine| machine.0);
        with_pass_options(|options| ffi!(LLVMRunPasses(self.0, c_string(pipeline).as_ptr(), machine, options)))
    }

    pub fn strip_debug_info(&self) {
        ffi!(LLVMStripModuleDebugInfo(self.0));
    }

    /// Sizes and offsets under the module's data layout.
    pub fn layout(&self) -> Layout {
        Layout(ffi!(llvm_sys::target::LLVMGetModuleDataLayout(self.0)))
    }

    pub fn functions(&self) -> Vec<Function> {
        collect(ffi!(LLVMGetFirstFunction(self.0)), LLVMGetNextFunction).map(|raw| Function(Value(raw))).collect()
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> Vec<Function> {
        self.functions().into_iter().filter(|function| !function.value().is_declaration()).collect()
    }

    /// The kernels that have a body.
    pub fn kernels(&self) -> Vec<Function> {
        self.functions().into_iter().filter(|function| function.is_kernel()).collect()
    }

    /// Those of all its functions.
    pub fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Function::instructions).collect()
    }

    pub fn function(&self, name: &str) -> Option<Function> {
        Value::new(ffi!(LLVMGetNamedFunction(self.0, c_string(name).as_ptr()))).map(Function)
    }

    /// A new function with no body. A name that is taken gets a suffix.
    pub fn add_function(&self, name: &str, ty: Type) -> Function {
        Function(Value(ffi!(LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0))))
    }

    pub fn globals(&self) -> Vec<Value> {
        collect(ffi!(LLVMGetFirstGlobal(self.0)), LLVMGetNextGlobal).map(Value).collect()
    }

    /// A new constant global that no other module sees.
    pub fn add_private_constant(&self, contents: Value) -> Value {
        let global = self.add_constant("constant", contents);
        global.set_linkage(super::Linkage::LLVMPrivateLinkage);
        global
    }

    /// A new constant global.
    pub fn add_constant(&self, name: &str, contents: Value) -> Value {
        self.add_constant_in(name, contents, 0)
    }

    /// A new constant global in an address space.
    pub fn add_constant_in(&self, name: &str, contents: Value, space: u32) -> Value {
        let global = ffi!(LLVMAddGlobalInAddressSpace(self.0, contents.ty().0, c_string(name).as_ptr(), space));
        ffi!(LLVMSetInitializer(global, contents.0));
        ffi!(LLVMSetGlobalConstant(global, 1));
        Value(global)
    }

    pub fn triple(&self) -> String {
        ffi!(CStr::from_ptr(LLVMGetTarget(self.0))).to_string_lossy().into_owned()
    }

    /// Takes the triple and the data layout of `other`.
    pub fn retarget_like(&self, other: &Module) {
        ffi!(LLVMSetTarget(self.0, LLVMGetTarget(other.0)));
        ffi!(llvm_sys::target::LLVMSetModuleDataLayout(self.0, other.layout().0));
    }
}

impl Function {
    /// Runs a pipeline of function passes on this function alone.
    pub fn run_passes(self, pipeline: &str, machine: Option<&TargetMachine>) -> Result<(), String> {
        let (function, machine) = (self.value().0, machine.map_or(null_mut(), |machine| machine.0));
        let pipeline = c_string(pipeline);
        with_pass_options(|options| ffi!(LLVMRunPassesOnFunction(function, pipeline.as_ptr(), machine, options)))
    }

    /// [`Module::layout`] of the module that holds it.
    pub fn layout(self) -> Layout {
        Layout(ffi!(llvm_sys::target::LLVMGetModuleDataLayout(LLVMGetGlobalParent(self.value().0))))
    }
}

fn with_pass_options(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> LLVMErrorRef) -> Result<(), String> {
    let options = ffi!(LLVMCreatePassBuilderOptions());
    let outcome = catch_errors(|| check(run(options)));
    ffi!(LLVMDisposePassBuilderOptions(options));
    outcome?
}
