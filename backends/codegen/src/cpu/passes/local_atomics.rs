//! Makes atomics on local memory plain. One thread runs a whole work-group, so nothing can come between a load and
//! a store; this must wait until after vectorising and jamming, which would put other work-items there.

use crate::llvm::{AtomicOp, Builder, Function, IntPredicate, Opcode, Value};
use crate::spir;

/// Whether only one thread reaches what an atomic access does.
pub fn is_private_to_thread(instruction: Value) -> bool {
    let local = |address: Value| address.ty().address_space() == Some(spir::LOCAL) || instruction.is_single_thread();
    instruction.is_atomic() && instruction.address().is_some_and(local)
}

pub fn make_plain(function: Function) {
    for atomic in function.instructions().into_iter().filter(|&instruction| is_private_to_thread(instruction)) {
        if let Some(result) = plain_form(&Builder::before(atomic), atomic) {
            atomic.replace_uses(result);
            atomic.erase();
        }
    }
}

fn plain_form(build: &Builder, atomic: Value) -> Option<Value> {
    let address = atomic.address()?;
    match atomic.opcode()? {
        Opcode::LLVMLoad => Some(build.load(atomic.ty(), address)),
        Opcode::LLVMStore => Some(build.store(atomic.operand(0), address)),
        Opcode::LLVMAtomicCmpXchg => {
            let old = build.load(atomic.operand(1).ty(), address);
            let matches = build.compare(IntPredicate::LLVMIntEQ, old, atomic.operand(1));
            build.store(build.select(matches, atomic.operand(2), old), address);
            Some(build.compose(atomic.ty(), &mut [old, matches].into_iter()))
        }
        _ => {
            let old = build.load(atomic.ty(), address);
            build.store(updated(build, atomic.atomic_op(), old, atomic.operand(1))?, address);
            Some(old)
        }
    }
}

fn updated(build: &Builder, op: AtomicOp, old: Value, operand: Value) -> Option<Value> {
    use AtomicOp::*;
    let binary = |opcode| Some(build.binary(opcode, old, operand));
    let extreme = |name| Some(build.intrinsic(name, &[old.ty()], &[old, operand]));
    match op {
        LLVMAtomicRMWBinOpXchg => Some(operand),
        LLVMAtomicRMWBinOpAdd => binary(Opcode::LLVMAdd),
        LLVMAtomicRMWBinOpSub => binary(Opcode::LLVMSub),
        LLVMAtomicRMWBinOpAnd => binary(Opcode::LLVMAnd),
        LLVMAtomicRMWBinOpOr => binary(Opcode::LLVMOr),
        LLVMAtomicRMWBinOpXor => binary(Opcode::LLVMXor),
        LLVMAtomicRMWBinOpFAdd => binary(Opcode::LLVMFAdd),
        LLVMAtomicRMWBinOpMax => extreme("smax"),
        LLVMAtomicRMWBinOpMin => extreme("smin"),
        LLVMAtomicRMWBinOpUMax => extreme("umax"),
        LLVMAtomicRMWBinOpUMin => extreme("umin"),
        _ => None,
    }
}
