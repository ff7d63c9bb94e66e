//! Recognises a transposition: a region that walks along rows of one array and down columns of another. With several
//! rows of work-items jammed into one, each has a stretch of the second array, which it can move at once.

use super::jam::{Jam, Rows};
use crate::analysis::Divergence;
use crate::cpu::CACHE_LINE;
use crate::cpu::vectorise::{Access, is_widened};
use crate::llvm::{Function, Value};

const MOST_ROWS: u64 = 16;
const LEAST_ROWS: u64 = 4;
/// In a larger region the accesses matter less than the code that the rows would repeat.
const MOST_INSTRUCTIONS: usize = 100;

/// `across` and `down` tell how the values of `region` differ along a row and between the `rows`.
pub fn jam(region: Function, rows: Rows, across: &Divergence, down: &Divergence) -> Option<Jam> {
    let (layout, instructions) = (region.layout(), region.instructions());
    let has_loop = (0..across.flow.blocks.len()).any(|block| across.flow.is_header(block));
    let accesses = instructions.iter().copied().filter(|&access| access.address().is_some() && is_widened(access));
    let kind = |access: Value, lanes: &Divergence| {
        Access::of(access, lanes.spread(access.address().expect("an access")), layout)
    };
    let is_dense = |access, lanes| matches!(kind(access, lanes), Access::Block { step: 1 | -1 });
    accesses
        .clone()
        .find(|&access| is_dense(access, across) && !has_loop && instructions.len() <= MOST_INSTRUCTIONS)?;
    let column =
        accesses.clone().find(|&access| kind(access, across) == Access::Scattered && is_dense(access, down))?;
    let most = (CACHE_LINE / layout.size(column.accessed_type())).min(MOST_ROWS);
    let count =
        (LEAST_ROWS..=most).rev().find(|&count| count.is_power_of_two() && rows.extent.is_multiple_of(count))?;
    let mut jam = Jam::possible(region, rows)?;
    jam.count = count;
    Some(jam)
}
