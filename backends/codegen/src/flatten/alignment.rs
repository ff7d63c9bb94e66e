//! Lets a kernel reach an array of scalars through a pointer to vectors. The language promises no such alignment, but
//! kernels rely on it, since GPUs' compilers happen to give it and CPUs' scalar instructions do not need it.

use crate::llvm::{Module, Opcode, Type, Value};

/// The widest access that a GPU makes.
const ARRAY_ALIGNMENT: u64 = 16;

/// Aligns the program's own arrays for vectors.
pub fn align_arrays(module: &Module) {
    let align = |variable: Value, ty: Type| {
        if ty.element() != ty && module.layout().size(ty) >= ARRAY_ALIGNMENT {
            variable.aligned(variable.alignment().max(module.layout().alignment(ty)).max(ARRAY_ALIGNMENT));
        }
    };
    module.globals().into_iter().for_each(|global| align(global, global.global_type()));
    let instructions = module.instructions().into_iter();
    instructions.filter(|value| value.is(Opcode::LLVMAlloca)).for_each(|local| align(local, local.allocated_type()));
}

/// Makes each access of a vector need only the alignment of one lane, which costs a CPU nothing.
pub fn allow_unaligned_vectors(module: &Module) {
    let instructions = module.instructions().into_iter();
    for access in instructions.filter(|value| value.is(Opcode::LLVMLoad) || value.is(Opcode::LLVMStore)) {
        let ty = access.accessed_type();
        if ty.vector_length().is_some() {
            access.aligned(access.alignment().min(module.layout().alignment(ty.element())));
        }
    }
}
