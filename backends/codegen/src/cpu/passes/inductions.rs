//! Rewrites a pointer that a loop advances as its start plus a multiple of the round's number, and likewise an index
//! in a loop with barriers.
//!
//! Only the number, which work-items share, then has to outlast a barrier, and the address keeps its stride. Kernels
//! are often written with such pointers, and LLVM's SPIR-V writer makes them of every index.

use crate::llvm::{Block, Builder, Function, Opcode, Type, Value};
use crate::primitive::BARRIER;

/// A phi whose value in the next round is made from itself.
struct Induction {
    phi: Value,
    start: Value,
    before: Block,
    next: Value,
    latch: Block,
}

/// Returns whether anything changed.
pub fn count_rounds(function: Function) -> bool {
    let mut changed = false;
    for header in function.blocks() {
        let inductions: Vec<_> = header.phis().into_iter().filter_map(Induction::of).collect();
        let Some(&Induction { before, latch, .. }) = inductions.first() else { continue };
        let round = Builder::before(header.instructions()[0]).phi(Type::int(64));
        round.add_incoming(Value::u64(0), before);
        round.add_incoming(
            Builder::before(latch.terminator()).add(round, Value::u64(1)).without_wrap(true, true),
            latch,
        );
        inductions.into_iter().for_each(|induction| induction.rewrite(round));
        changed = true;
    }
    changed
}

impl Induction {
    fn of(phi: Value) -> Option<Induction> {
        let advances = |next: Value| {
            next.is_instruction()
                && (next.is(Opcode::LLVMGetElementPtr) || next.is(Opcode::LLVMAdd))
                && next.operands().contains(&phi)
        };
        let [one, other] = phi.incoming().try_into().ok()?;
        let ((start, before), (next, latch)) = if advances(one.0) { (other, one) } else { (one, other) };
        let is_pointer = phi.ty().address_space().is_some();
        if !advances(next) || !(is_pointer || (phi.ty().int_bits().is_some() && !start.is_constant())) {
            return None;
        }
        let onward = |block: Block| block.reachable(|it| it != before).into_iter().filter(|&it| it != before);
        let later: Vec<Block> = onward(phi.block()).collect();
        let varies = |operand: &Value| operand.is_instruction() && later.contains(&operand.block());
        let has_barrier = |block: &&Block| block.instructions().iter().any(|instruction| instruction.calls(BARRIER));
        let waits = || later.iter().filter(has_barrier).any(|&block| onward(block).any(|it| it == latch));
        let steps_evenly = next.operands().into_iter().filter(varies).eq([phi]);
        (steps_evenly && (is_pointer || waits())).then_some(Induction { phi, start, before, next, latch })
    }

    fn rewrite(self, round: Value) {
        let Induction { phi, start, next, .. } = self;
        let (build, word) = (Builder::at_start(phi.block()), round.ty());
        let value = if next.is(Opcode::LLVMAdd) {
            let step = next.operand(usize::from(next.operand(0) == phi));
            build.add(start, build.mul(build.resize(round, phi.ty(), false), step))
        } else {
            let offsets = phi.block().function().layout().offsets(next);
            let add =
                |sum, (index, scale)| build.add(sum, build.mul(build.resize(index, word, true), word.constant(scale)));
            let step = offsets.scaled.into_iter().fold(word.constant(offsets.constant), add);
            build.offset(start, build.mul(round, step))
        };
        phi.replace_uses(value);
        phi.erase();
    }
}
