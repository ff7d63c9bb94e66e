//! `-cl-denorms-are-zero`: an entry sets the processor to flush subnormals, which many compute with very slowly.
//!
//! It runs after LLVM's passes, which would move arithmetic across the change of mode. RISC-V has no such mode.

use crate::llvm::{Builder, Function, Opcode, Type, Value};

/// MXCSR's "flush to zero" and "denormals are zero".
const X86_FLUSH: i64 = 0x8040;
/// FPCR's "flush to zero".
const ARM_FLUSH: i64 = 1 << 24;

pub fn flush_subnormals(entry: Function, architecture: &str) {
    let start = Builder::at_start(entry.entry());
    let (found, flush, set): (_, _, fn(&Builder, Value)) = match architecture {
        "x86_64" => (read_mxcsr(&start), X86_FLUSH, write_mxcsr),
        "aarch64" => (start.intrinsic("aarch64.get.fpcr", &[], &[]), ARM_FLUSH, write_fpcr),
        _ => return,
    };
    set(&start, start.binary(Opcode::LLVMOr, found, found.ty().constant(flush)));
    let returns = entry.instructions().into_iter().filter(|instruction| instruction.is(Opcode::LLVMRet));
    returns.for_each(|end| set(&Builder::before(end), found));
}

fn read_mxcsr(build: &Builder) -> Value {
    let slot = build.variable(Type::int(32));
    build.intrinsic("x86.sse.stmxcsr", &[], &[slot]);
    build.read(slot)
}

fn write_mxcsr(build: &Builder, mode: Value) {
    let slot = build.variable(Type::int(32));
    build.store(mode, slot);
    build.intrinsic("x86.sse.ldmxcsr", &[], &[slot]);
}

fn write_fpcr(build: &Builder, mode: Value) {
    build.intrinsic("aarch64.set.fpcr", &[], &[mode]);
}
