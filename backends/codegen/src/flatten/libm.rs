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
        let name = if instruction.is(Opcode::LLVMFRem) { Some("frem".into()) } else { instruction.intrinsic() };
        let Some(name) = name else { continue };
        let call = Call { module, build: Builder::before(instruction), instruction };
        let result = match name.as_str() {
            "frem" => call.plain("fmod"),
            "powi" => call.plain("pown"),
            "frexp" | "modf" | "sincos" => call.with_two_results(&name),
            "lrint" | "llrint" => call.to_integer("rint"),
            "lround" | "llround" => call.to_integer("round"),
            name if INTRINSICS.contains(&name) => call.plain(name),
            _ => continue,
        };
        instruction.replace_uses(result);
        instruction.erase();
    }
}

/// Builds what takes the place of `instruction`.
struct Call<'a> {
    module: &'a Module,
    build: Builder,
    instruction: Value,
}

impl Call<'_> {
    fn plain(&self, name: &str) -> Value {
        self.builtin(name, None)
    }

    fn to_integer(&self, rounding: &str) -> Value {
        self.build.cast(Opcode::LLVMFPToSI, self.plain(rounding), self.instruction.ty())
    }

    fn with_two_results(&self, name: &str) -> Value {
        let pair = self.instruction.ty();
        let second = self.build.variable(pair.members().expect("the intrinsic returns a pair")[1]);
        let first = self.build.with_member(pair.poison(), 0, self.builtin(name, Some(second)));
        self.build.with_member(first, 1, self.build.read(second))
    }

    /// The result has the first argument's type. A second one goes to the variable `second`.
    fn builtin(&self, name: &str, second: Option<Value>) -> Value {
        let (module, mut arguments) = (self.module, self.instruction.arguments());
        let mut symbol = format!("_Z{}{name}", name.len());
        symbol.extend(arguments.iter().map(|argument| mangle(module, argument.ty())));
        symbol.extend(second.map(|variable| format!("P{}", mangle(module, variable.allocated_type()))));
        arguments.extend(second);
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let declare = || module.add_function(&symbol, Type::function(types[0], &types));
        self.build.call(module.function(&symbol).unwrap_or_else(declare), &arguments)
    }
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
