//! The last passes before code generation: they spell out what the processor has no good instruction for.
//!
//! They come after LLVM's optimiser, which would undo them, or take their reads beyond an array as a licence.

mod access;
mod blocks;
mod gathers;
mod masks;
mod patterns;
mod tables;

use super::processor::Processor;
use super::spill::Spills;
use crate::llvm::Function;

pub fn lower(function: Function, processor: &Processor) -> Result<(), String> {
    let (simd, mut spills) = (processor.simd, Spills::default());
    patterns::shortcut(function);
    tables::look_up(function, simd);
    gathers::spell_out(function, simd, &mut spills);
    blocks::spell_out(function, simd, &mut spills);
    function.run_passes("adce", None)?;
    if let Some(register) = simd.mask_constraint {
        masks::widen(function, simd.register_bits, register);
        function.run_passes("adce", None)?;
    }
    Ok(())
}
