//! Gives one exit to a loop of plain arithmetic that has two, as `for (...) { if (far) break; ... }` does.
//!
//! Lanes then need one test and one merge a round. The work after the first exit is done once too often, and dropped.

use crate::analysis::is_idempotent;
use crate::llvm::{Block, Builder, Function, Opcode, Value};

/// The most instructions that are run in vain.
const MOST_INSTRUCTIONS: usize = 32;

/// Returns whether anything changed. `simplifycfg` then joins each loop's two blocks.
pub fn merge(function: Function) -> bool {
    function.blocks().into_iter().filter_map(merge_loop).count() > 0
}

fn merge_loop(header: Block) -> Option<()> {
    let [one, other] = two_ways(header)?;
    let (latch, exit) = if one.successors().contains(&header) { (one, other) } else { (other, one) };
    let ways = two_ways(latch)?;
    let body = latch.instructions();
    let is_simple = ways.contains(&header) && ways.contains(&exit) && latch != header && exit != header;
    if !is_simple || latch.predecessors().len() != 1 || body.len() > MOST_INSTRUCTIONS {
        return None;
    }
    let (&end, work) = body.split_last()?;
    work.iter().all(|&instruction| is_harmless(instruction)).then_some(())?;

    let (build, early) = (Builder::before(end), header.terminator());
    let holds = |branch: Value, condition, wanted: Block| match branch.block().successors()[0] == wanted {
        true => condition,
        false => build.not(condition),
    };
    let goes_on = holds(early, early.condition()?, latch);
    let repeats = build.both(goes_on, holds(end, end.condition()?, header));
    for phi in exit.phis() {
        let incoming = phi.incoming();
        let from = |block| incoming.iter().find(|(_, from)| *from == block).expect("both blocks lead here").0;
        let merged = Builder::before(phi).phi(phi.ty());
        merged.add_incoming(build.select(goes_on, from(latch), from(header)), latch);
        let others = incoming.iter().filter(|(_, from)| ![header, latch].contains(from));
        others.for_each(|&(value, from)| merged.add_incoming(value, from));
        phi.replace_uses(merged);
        phi.erase();
    }
    build.branch(repeats, header, exit).describe_loop_like(end);
    Builder::before(early).jump(latch);
    [end, early].into_iter().for_each(Value::erase);
    Some(())
}

fn two_ways(block: Block) -> Option<[Block; 2]> {
    block.terminator().condition()?;
    block.successors().try_into().ok().filter(|[one, other]: &[Block; 2]| one != other)
}

fn is_harmless(instruction: Value) -> bool {
    let is_placed =
        instruction.is(Opcode::LLVMPHI) || instruction.is(Opcode::LLVMFence) || instruction.address().is_some();
    is_idempotent(instruction) && !instruction.is_division() && !is_placed
}
