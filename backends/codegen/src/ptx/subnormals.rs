//! `-cl-denorms-are-zero`: flushes subnormal floats to zero.

use crate::llvm::Function;

/// Has LLVM write the flushing form of each instruction.
pub fn flush(entry: Function) {
    entry.add_setting("denormal-fp-math-f32", "preserve-sign,preserve-sign");
}

/// LLVM then flushes halves too, which OpenCL does not allow.
pub fn keep_halves(ptx: &str) -> String {
    ptx.replace(".ftz.f16", ".f16")
}
