//! Replaces the LLVM operations that would become calls of the C library with OpenCL's builtins.
//!
//! They come from `__builtin_sinf` and its like, and from bitcode.

use crate::llvm::{Builder, Module, Opcode, Type, Value};

const INTRINSICS: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "log", "log10", "log2", "pow",
    "sin", "sinh", "tan", "tanh",
];

pub fn call_builtins(module: &Module) {
    for instruction in module.instructions() {
        let name = match instruction.intrinsic() {
            _ if instruction.is(Opcode::LLVMFRem) => "fmod".to_owned(),
            Some(name) if name == "powi" => "pown".to_owned(),
            Some(name) if INTRINSICS.contains(&name.as_str()) => name,
            _ => continue,
        };
        replace(module, instruction, &name);
    }
}

fn replace(module: &Module, instruction: Value, name: &str) {
    let arguments = instruction.arguments();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let symbol = format!("_Z{}{name}{}", name.len(), types.iter().map(|&ty| mangle(module, ty)).collect::<String>());
    let builtin = module
        .function(&symbol)
        .unwrap_or_else(|| module.add_function(&symbol, Type::function(instruction.ty(), &types)));
    instruction.replace_uses(Builder::before(instruction).call(builtin, &arguments));
    instruction.erase();
}

fn mangle(module: &Module, ty: Type) -> String {
    let element = match module.layout().bits(ty.element()) {
        _ if !ty.element().is_float() => "i",
        16 => "Dh",
        32 => "f",
        _ => "d",
    };
    ty.vector_length().map_or(element.to_owned(), |lanes| format!("Dv{lanes}_{element}"))
}
