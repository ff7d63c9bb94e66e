//! Computes `fmin` and `fmax` of halves in `float`, on an x86 with no arithmetic on halves.
//!
//! The builtins are written so, but LLVM's optimiser narrows them, and its code generator then calls the C library.

use kernmux_abi::json::Machine;

use crate::llvm::{Builder, Function, Opcode, Type};

pub fn are_missing(machine: &Machine) -> bool {
    machine.architecture == "x86_64" && !machine.features.iter().any(|feature| feature == "avx512fp16")
}

/// Comes after optimisation, which would undo it.
pub fn promote(function: Function) {
    for call in function.instructions() {
        let Some(name) = call.intrinsic().filter(|name| name == "minnum" || name == "maxnum") else { continue };
        if function.layout().bits(call.ty().element()) != 16 {
            continue;
        }
        let build = Builder::before(call);
        let wide = call.ty().vector_length().map_or(Type::float(), |length| Type::float().vector(length));
        let operands = [0, 1].map(|index| build.cast(Opcode::LLVMFPExt, call.operand(index), wide));
        let extreme = build.intrinsic(&name, &[wide], &operands).with_flags_of(call);
        call.replace_uses(build.cast(Opcode::LLVMFPTrunc, extreme, call.ty()));
        call.erase();
    }
}
