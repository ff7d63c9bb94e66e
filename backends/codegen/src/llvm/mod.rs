//! A thin wrapper over LLVM's C API, for passes that rewrite single instructions.
//!
//! Types, values and blocks are plain copyable handles into a context that belongs to the thread and is never
//! freed. The one rule, which the compiler cannot check and this crate's passes keep: a handle is not used after its
//! object is erased, its module is dropped, or [`Module::run_passes`] may have removed it, and a method documented
//! for one kind of value is called on that kind only. A lazy filter over [`Function::instructions`] breaks the rule if
//! one instruction's turn erases a later one. The end-to-end tests have a guard that finds such uses.

/// Calls LLVM.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: handles are live, of the right kind and of this thread's context, by the rule of this module;
        // slices and strings outlive the call.
        unsafe { $call }
    }};
}

mod access;
mod assembly;
mod builder;
mod call;
mod flags;
mod function;
mod global;
mod instruction;
mod loops;
mod metadata;
mod module;
mod sum;
mod target;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use builder::Builder;
pub use function::{Block, Function, Place};
use llvm_sys::core::{LLVMContextCreate, LLVMDisposeMessage};
use llvm_sys::prelude::LLVMContextRef;
pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode,
};
pub use module::Module;
pub use sum::Sum;
pub use target::{Layout, TargetMachine};
pub use types::Type;
pub use value::Value;

fn context() -> LLVMContextRef {
    thread_local!(static CONTEXT: LLVMContextRef = ffi!(LLVMContextCreate()));
    CONTEXT.with(|context| *context)
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("no NUL is left")
}

/// Takes over a string that LLVM allocated.
fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}

/// Copies a string that LLVM keeps.
fn copy_text(data: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(ffi!(kernmux_abi::borrowed_slice(data.cast(), length))).into_owned()
}

/// Collects one of LLVM's linked lists, so that the caller may change it while going through.
fn collect<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(ffi!(next(item)))).collect::<Vec<_>>().into_iter()
}
