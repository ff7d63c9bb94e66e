//! Gives a value to the fourth lane of a three-lane vector that is reinterpreted, as in `as_uint(uchar3)`.
//!
//! The language leaves only those bits undefined, but to LLVM they would spoil the whole number that they become part of.

use crate::llvm::{Builder, Module, Opcode};

pub fn define(module: &Module) {
    for cast in module.instructions().into_iter().filter(|cast| cast.is(Opcode::LLVMBitCast)) {
        let padded = cast.operand(0);
        if padded.is_instruction() && padded.is(Opcode::LLVMShuffleVector) && padded.shuffle_mask().contains(&None) {
            cast.set_operand(0, Builder::before(cast).freeze(padded));
        }
    }
}
