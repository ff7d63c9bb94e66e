//! The dialect of LLVM IR that every input is brought to: `spir64`, with images, samplers and events as plain types.

use crate::llvm::{Module, Opcode};

/// The address spaces.
pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const GENERIC: u32 = 4;

/// What clang puts before a kernel's name to name its body, which the kernel itself only calls.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// The first lines of a module's text.
pub const HEADER: &str = "\
target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1\"
target triple = \"spir64-unknown-unknown\"
";

/// What each of clang's opaque types becomes.
const PLAIN_TYPES: [(&str, &str); 3] = [
    ("target(\"spirv.Image\"", "ptr addrspace(1)"),
    ("target(\"spirv.Sampler\"", "i32"),
    ("target(\"spirv.Event\"", "ptr"),
];

/// Whether kernels can leave something for later launches in a variable of the program.
pub fn has_state(module: &Module) -> bool {
    module.globals().into_iter().any(|global| global.ty().address_space() == Some(GLOBAL) && !global.is_read_only())
}

/// `module` with an image as a pointer to its descriptor, a sampler as its bits, and an event as a pointer.
pub fn with_plain_types(module: Module) -> Result<Module, String> {
    if !uses_opaque_types(&module) {
        return Ok(module);
    }
    // LLVM's C API cannot change the type of a value, but its text can.
    let mut text = module.text();
    for (opaque, plain) in PLAIN_TYPES {
        let mut pieces = text.split(opaque);
        let first = pieces.next().unwrap_or_default();
        let rest = pieces.flat_map(|piece| [plain, piece.split_once(')').map_or(piece, |(_, after)| after)]);
        text = [first].into_iter().chain(rest).collect();
    }
    Module::parse("module", text.as_bytes())
}

fn uses_opaque_types(module: &Module) -> bool {
    module.functions().into_iter().any(|function| {
        let variables = function.instructions().into_iter().filter(|value| value.is(Opcode::LLVMAlloca));
        let parameters = function.parameters().into_iter().map(|parameter| parameter.ty());
        let mut types = parameters.chain(variables.map(|variable| variable.allocated_type()));
        function.value().global_type().result().has_target_type() || types.any(|ty| ty.has_target_type())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opaque_types_become_plain_and_strings_stay() {
        let text = r#"@text = constant [23 x i8] c"target(\22spirv.Sampler\22)"
            declare void @f(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"), target("spirv.Event"))"#;
        let plain = with_plain_types(Module::parse("test", text.as_bytes()).unwrap()).unwrap().text();
        assert!(plain.contains("@f(ptr addrspace(1), i32, ptr)") && plain.contains(r"\22spirv.Sampler\22"), "{plain}");
    }
}
