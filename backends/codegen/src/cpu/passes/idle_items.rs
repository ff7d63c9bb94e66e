//! Finds the work-items that have nothing to do in a barrier region, as in a reduction's `if (lid < n)`, and tells the
//! loop around the region where to stop.

use crate::analysis::{Agreement, Divergence, Spread, Sum, closure, is_idempotent};
use crate::cpu::frame::{Frame, Role};
use crate::llvm::{Block, Builder, Function, IntPredicate, Opcode, Type, Value};

/// Has `region` leave in [`Role::Limit`] a number from which on the ids along `dimension` do nothing. `lanes` tells
/// how its values differ along that dimension.
pub fn leave_limit(region: Function, frame: &Frame, dimension: usize, lanes: &Divergence) {
    let id = frame.get(region, Role::Id(dimension));
    // The first work-item always runs, and leaves the group's values for all.
    let has_effect = |instruction: &Value| match instruction.is(Opcode::LLVMStore) {
        true => Sum::of_address(instruction.operand(1), region.layout()).0.root() != frame.get(region, Role::Keeping),
        false => !is_idempotent(*instruction),
    };
    let acts = |block: &Block| block.instructions().iter().any(has_effect);
    let flow = &lanes.flow;
    let acting: Vec<Block> = flow.blocks.iter().copied().filter(acts).collect();
    let (after_effects, before_effects) =
        (closure(acting.clone(), Block::successors), closure(acting, Block::predecessors));
    for (number, block) in flow.blocks.iter().enumerate() {
        let is_reached_alike = flow.level(number).is_none() && lanes.reaching(number) == Agreement::Always;
        let condition = block.terminator().condition().filter(|_| is_reached_alike && !after_effects.contains(block));
        let Some(condition) = condition else { continue };
        let build = Builder::before(block.terminator());
        for (idle, outcome) in block.successors().into_iter().zip([false, true]) {
            let does_nothing = !before_effects.contains(&idle);
            if let Some(limit) = does_nothing.then(|| limit(&build, condition, outcome, id, lanes)).flatten() {
                build.store(limit, frame.get(region, Role::Limit));
            }
        }
    }
}

/// A number that `id` is below whenever `condition` has that `outcome`.
fn limit(build: &Builder, condition: Value, outcome: bool, id: Value, lanes: &Divergence) -> Option<Value> {
    use IntPredicate::*;
    if let Some(parts) = condition.conjuncts(outcome) {
        return parts.into_iter().find_map(|part| limit(build, part, outcome, id, lanes));
    }
    condition.is(Opcode::LLVMICmp).then_some(())?;
    let side = (0..2).find(|&side| is_id(condition.operand(side), id))?;
    let bound = Some(condition.operand(1 - side)).filter(|&bound| lanes.spread(bound) == Spread::Uniform)?;
    let signed = matches!(condition.predicate(), LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE);
    let (says_less, includes) = match condition.predicate() {
        LLVMIntEQ | LLVMIntNE => ((condition.predicate() == LLVMIntEQ) == outcome, true),
        LLVMIntULT | LLVMIntSLT => ((side == 0) == outcome, !outcome),
        LLVMIntULE | LLVMIntSLE => ((side == 0) == outcome, outcome),
        LLVMIntUGT | LLVMIntSGT => ((side == 1) == outcome, !outcome),
        LLVMIntUGE | LLVMIntSGE => ((side == 1) == outcome, outcome),
    };
    // A negative bound becomes a huge one, which only skips nothing.
    let (word, one) = (Type::int(64), Value::u64(u64::from(includes)));
    says_less.then(|| build.intrinsic("uadd.sat", &[word], &[build.resize(build.freeze(bound), word, signed), one]))
}

/// Whether `value` is `id`, in a type that holds any local id.
fn is_id(value: Value, id: Value) -> bool {
    let converts = [Opcode::LLVMTrunc, Opcode::LLVMSExt, Opcode::LLVMZExt].iter().any(|&opcode| value.is(opcode));
    value == id || (converts && value.ty().int_bits() >= Some(16) && is_id(value.operand(0), id))
}
