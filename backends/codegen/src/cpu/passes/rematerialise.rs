//! Recomputes cheap values after a barrier, in place of saving them for each work-item.
//!
//! That saves memory traffic, and matters more for addresses: one that is reloaded has lost its stride.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::{Divergence, Spread, is_cheap, live_into};
use crate::llvm::{Block, Builder, Function, Opcode, Value};

/// The most instructions that are repeated for one value.
const MOST_STEPS: usize = 24;
/// The longest chain among them.
const DEEPEST: usize = 8;

/// `resumptions` are the blocks that follow barriers; `group` tells what is the same in a whole work-group.
pub fn rematerialise(function: Function, resumptions: &[Block], group: &Divergence) {
    let live: IndexSet<Value> = live_into(function, resumptions).into_values().flatten().collect();
    let crossing = function.instructions().into_iter().filter(|value| live.contains(value));
    // Users first: copying them adds uses of their operands, which are then copied in turn.
    let recipes: Vec<_> = crossing.rev().filter_map(|value| Some((value, recipe(value, group)?))).collect();
    for (value, steps) in recipes {
        let mut copies: IndexMap<Block, Value> = IndexMap::new();
        for (user, index) in value.uses() {
            let block = user.block_of_use(index);
            if block != value.block() {
                let first_use = || {
                    block
                        .instructions()
                        .into_iter()
                        .find(|at| !at.is(Opcode::LLVMPHI) && (at.is_terminator() || at.operands().contains(&value)))
                };
                let copy = *copies.entry(block).or_insert_with(|| repeat(&steps, first_use().expect("a block ends")));
                user.set_operand(index, copy);
            }
        }
    }
}

/// The instructions that compute `value` from parameters and uniform values, in order.
fn recipe(value: Value, group: &Divergence) -> Option<Vec<Value>> {
    fn add(value: Value, group: &Divergence, steps: &mut Vec<Value>, depth: usize) -> Option<()> {
        if !value.is_instruction() || steps.contains(&value) {
            return Some(());
        }
        let before = steps.len();
        let operands = |steps: &mut Vec<Value>| {
            value.arguments().into_iter().try_for_each(|operand| add(operand, group, steps, depth + 1))
        };
        if is_cheap(value) && depth < DEEPEST && operands(steps).is_some() && steps.len() < MOST_STEPS {
            steps.push(value);
            return Some(());
        }
        steps.truncate(before);
        (group.spread(value) == Spread::Uniform).then_some(())
    }
    let mut steps = Vec::new();
    add(value, group, &mut steps, 0)?;
    (!steps.is_empty()).then_some(steps)
}

fn repeat(steps: &[Value], before: Value) -> Value {
    let (build, mut copies) = (Builder::before(before), IndexMap::new());
    for &step in steps {
        let operands = step.arguments().into_iter().map(|operand| copies.get(&operand).copied().unwrap_or(operand));
        copies.insert(step, build.copy_with(step, &Vec::from_iter(operands)));
    }
    copies[steps.last().expect("a recipe has steps")]
}
