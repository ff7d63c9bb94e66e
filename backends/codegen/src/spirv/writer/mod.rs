//! Writes SPIR-V with LLVM's back end, kept away from what it gets wrong and with its output put right.
//!
//! The IR is left almost as written. Drivers optimise it themselves, and the back end loses track of pointer types
//! in optimised code.

mod prepare;
mod repair;

use crate::builtins::plain_name;
use crate::llvm::{Module, TargetMachine};

/// Version 1.2 is the newest that every driver reads, and only an extension lets it say that an integer never wraps.
const TRIPLE: &str = "spirv64v1.2-unknown-unknown";
/// The first version with sub-group shuffles.
const TRIPLE_WITH_SHUFFLES: &str = "spirv64v1.3-unknown-unknown";
const EXTENSIONS: &str = "+SPV_KHR_no_integer_wrap_decoration";

/// The SPIR-V module for a program as the front end leaves it.
pub fn emit(module: Module) -> Result<Vec<u8>, String> {
    let notes = prepare::argument_notes(&module);
    prepare::prepare(&module)?;
    let shuffles = module.functions().iter().any(|each| plain_name(&each.name()).starts_with("sub_group_shuffle"));
    let machine = TargetMachine::for_spirv(if shuffles { TRIPLE_WITH_SHUFFLES } else { TRIPLE }, EXTENSIONS)?;
    machine.adopt(&module);
    repair::repair(&machine.object(module)?, &notes).map_err(|error| format!("LLVM wrote {error}"))
}
