//! OpenCL C's builtin functions.
//!
//! There are some ten thousand overloads, so each is written as IR when a program calls it, from its mangled name.
//! Long maths and image access are scalar functions of a library that `build.rs` compiles. A target may replace any
//! of the maths. What is left after inlining is LLVM's intrinsics and the `__kmx_*` primitives.

mod atomic;
mod body;
mod collective;
mod convert;
mod demangle;
mod float;
mod geometric;
mod image;
mod integer;
mod memory;
mod relational;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod work_item;

use std::collections::BTreeSet;

use body::Body;
pub use collective::SHUFFLE;
use demangle::Parameter;
pub use demangle::plain_name;
use value::Value;

use crate::llvm::Module;
use crate::{primitive, spir};

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.bc"));
static LIBRARY_EXPORTS: &str = include_str!(concat!(env!("OUT_DIR"), "/library-exports.txt"));

/// Turns the bits of a constant sampler into a sampler.
const SAMPLER_INITIALIZER: &str = "__translate_sampler_initializer";

/// What builtins need to know about the target.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// IR text that defines scalar functions named like `__kmx_exp_float`, to be used in place of ours.
    pub overrides: &'a str,
    /// The most work-items in a work-group.
    pub max_work_group_size: u64,
}

const ANY_TARGET: Target = Target { overrides: "", max_work_group_size: 0 };

impl Target<'_> {
    /// Whether the overrides or the library define `symbol`.
    fn provides(&self, symbol: &str) -> bool {
        let head = format!("@{symbol}(");
        LIBRARY_EXPORTS.lines().any(|export| export == symbol)
            || self.overrides.lines().any(|line| line.starts_with("define") && line.contains(&head))
    }
}

/// One overload that is being defined.
struct Call<'a> {
    name: &'a str,
    parameters: &'a [Parameter<'a>],
    arguments: &'a [Value<'a>],
    body: &'a Body,
    target: Target<'a>,
}

impl<'a> Call<'a> {
    /// The arguments, with each scalar number repeated to the length of the vectors.
    fn broadcast(&self) -> Vec<Value<'a>> {
        let lanes = self.arguments.iter().map(|argument| argument.ty.lanes).max().unwrap_or(1);
        let widen = |(&argument, parameter): (&Value<'a>, &Parameter)| match parameter.pointee {
            Some(_) => argument,
            None => argument.broadcast(lanes),
        };
        self.arguments.iter().zip(self.parameters).map(widen).collect()
    }
}

/// Each writes the body of the builtins of its kind, and returns the result; for any other, it returns `None`.
const FAMILIES: [for<'a> fn(&Call<'a>) -> Option<Value<'a>>; 10] = [
    work_item::define,
    convert::define,
    memory::define,
    atomic::define,
    image::define,
    collective::define,
    relational::define,
    geometric::define,
    integer::define,
    float::define,
];

/// Defines the builtins that `module` calls. Functions that are not builtins stay declarations.
pub fn link(module: &Module, target: Target) -> Result<(), String> {
    let functions = module.functions().into_iter().map(|function| function.value());
    let called = functions.filter(|function| function.is_declaration() && function.is_used());
    link_symbols(module, &Vec::from_iter(called.map(|function| function.name())), target)
}

/// Defines these builtins alone. They must be the same on every target.
pub fn link_only(module: &Module, symbols: &[String]) -> Result<(), String> {
    link_symbols(module, symbols, ANY_TARGET)
}

/// Whether [`link`] would define `symbol`.
pub fn is_builtin(symbol: &str) -> bool {
    define(symbol, ANY_TARGET, &mut BTreeSet::new()).is_some()
}

fn link_symbols(module: &Module, symbols: &[String], target: Target) -> Result<(), String> {
    let mut declarations = BTreeSet::new();
    let definitions: String = symbols.iter().filter_map(|symbol| define(symbol, target, &mut declarations)).collect();
    let needs_library = declarations.iter().any(|line| target.provides(symbol_of(line)));
    let declarations = Vec::from_iter(declarations).join("\n");
    module.link(Module::parse("builtins", format!("{}{declarations}\n{definitions}", spir::HEADER).as_bytes())?)?;
    if needs_library {
        module.link(Module::parse("overrides", target.overrides.as_bytes())?)?;
        module.link(Module::open_lazily(LIBRARY)?)?;
    }
    Ok(())
}

fn symbol_of(declaration: &str) -> &str {
    declaration.split(['@', '(']).find(|part| part.starts_with(primitive::PREFIX)).unwrap_or_default()
}

/// The IR text of the builtin `symbol`.
fn define(symbol: &str, target: Target, declarations: &mut BTreeSet<String>) -> Option<String> {
    if symbol == SAMPLER_INITIALIZER {
        return Some(format!("define i32 @{symbol}(i32 %bits) {{\n  ret i32 %bits\n}}\n"));
    }
    let demangle::Prototype { name, parameters } = demangle::prototype(symbol)?;
    FAMILIES.iter().find_map(|family| {
        let body = Body::default();
        let arguments: Vec<_> = parameters.iter().map(|parameter| body.register(parameter.ty)).collect();
        let result = family(&Call { name, parameters: &parameters, arguments: &arguments, body: &body, target })?;
        Some(body.finish(symbol, &arguments, result, declarations))
    })
}
