//! How often the vectoriser's guesses fail. That `i % 24` steps by one holds for every group of 8 lanes, for two
//! in three of 16, and for none of 32.

use indexmap::IndexMap;

use crate::analysis::digits::common_divisor;
use crate::analysis::{Divergence, Rule, Spread, closure};
use crate::llvm::{Opcode, Value};

/// For each value that rests on such a guess: the share of groups of `width` lanes in which it fails, if not 0.
pub fn shares(lanes: &Divergence, width: usize) -> IndexMap<Value, f64> {
    let mut sources: IndexMap<u64, Vec<Value>> = IndexMap::new();
    for instruction in lanes.flow.blocks.iter().flat_map(|block| block.instructions()) {
        period(instruction, lanes).inspect(|&period| sources.entry(period).or_default().push(instruction));
    }
    let is_guessed = |value: &Value| matches!(lanes.spread(*value), Spread::Linear(_));
    let mut shares = IndexMap::new();
    for (period, starts) in sources {
        let crossings = width as i128 - common_divisor(width as i128, period.into());
        let share = (crossings as f64 / period as f64).min(1.0);
        let starts = starts.into_iter().filter(|_| share > 0.0);
        for value in closure(starts, |value| value.users().into_iter().filter(is_guessed).collect()) {
            shares.entry(value).and_modify(|known| *known = share.max(*known)).or_insert(share);
        }
    }
    shares
}

/// After how many lanes the guess about `instruction` breaks.
fn period(instruction: Value, lanes: &Divergence) -> Option<u64> {
    use Opcode::*;
    let Spread::Linear(result) = lanes.spread(instruction) else { return None };
    (instruction.is_binary() && lanes.rule(instruction) != Rule::Plain).then_some(())?;
    let (stride, by) = (lanes.spread(instruction.operand(0)).linear()?.stride, instruction.operand(1).as_int()?);
    let length = match instruction.opcode()? {
        LLVMURem | LLVMSRem => by as u64,
        LLVMUDiv | LLVMSDiv if result.stride == 0 => by as u64,
        LLVMLShr | LLVMAShr if result.stride == 0 => 1 << by,
        LLVMAnd | LLVMOr | LLVMXor => {
            let moving = by >> stride.trailing_zeros();
            1u64.checked_shl(stride.trailing_zeros() + moving.trailing_zeros().max(moving.trailing_ones()))?
        }
        _ => return None,
    };
    Some(length.checked_div(stride.unsigned_abs())?.max(1))
}
