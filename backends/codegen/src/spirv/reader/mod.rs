//! Reads SPIR-V into `spir64` LLVM IR text: clang's address spaces, kernel metadata and mangled builtin calls.
//!
//! The reader checks structure and never panics. It leaves the agreement of operand types to LLVM, which parses and
//! verifies the text.

mod body;
mod constants;
mod fold;
mod globals;
mod kernel;
mod mangle;
mod module;
mod output;
#[cfg(test)]
mod tests;
mod types;
mod value;

use super::binary::Binary;
use super::error::Error;
use globals::Globals;
use module::Module;
use output::Output;

/// Values for specialisation constants by `SpecId`, as a user types them: `true`, `-3`, `0x10`, `1.5`.
/// Of two values for one constant, the later wins.
pub type SpecConstants = [(u32, String)];

/// A module as LLVM IR.
#[derive(Debug)]
pub struct Translation {
    /// The IR, as text.
    pub ir: String,
    /// What the user should know about how the module was read.
    pub warnings: Vec<String>,
}

/// Translates a kernel-flavour module. Specialisation constants not in `spec_constants` keep their defaults.
pub fn translate(bytes: &[u8], spec_constants: &SpecConstants) -> Result<Translation, Error> {
    let binary = Binary::new(bytes)?;
    let module = Module::new(&binary)?;
    let mut output = Output::default();
    let globals = Globals::new(&module, spec_constants, &mut output)?;
    for function in &module.functions {
        body::translate(function, &module, &globals, &mut output)?;
    }
    for entry in &module.entry_points {
        kernel::define(entry, &module, &globals, &mut output)?;
    }
    Ok(output.finish())
}
