//! How many lanes pay where each goes through a row of memory of its own.
//!
//! Every lane is then a stream for the prefetcher, a line in the cache, and a register while its elements are sorted.

use super::passes::merge_accesses::row_walk;
use super::vectorise::Access;
use crate::analysis::{Divergence, Spread};
use crate::llvm::{Layout, Opcode, Value};

/// Addresses this far apart share a set of the first-level cache, which holds at least [`WAYS`] lines.
const SET_PERIOD: u64 = 4096;
const WAYS: u64 = 8;

/// `None` unless such rows set the pace of the region's deepest loops. `one_register` is the 32-bit lanes in one.
pub fn most_lanes(lanes: &Divergence, layout: Layout, one_register: u64) -> Option<u64> {
    let flow = &lanes.flow;
    let depth = |number: usize| flow.loops_around(number).count();
    let deepest = (0..flow.blocks.len()).map(depth).max().filter(|&most| most > 0)?;
    let moves = |address: &Value| address.is_instruction() && depth(flow.number(address.block())) == deepest;
    let mut limits = Vec::new();
    for (_, &block) in flow.blocks.iter().enumerate().filter(|&(number, _)| depth(number) == deepest) {
        let unrolled = row_walk(block, lanes, layout).map(|(_, accesses)| accesses).unwrap_or_default();
        for access in block.instructions() {
            let Some(spread) = access.address().filter(moves).map(|address| lanes.spread(address)) else { continue };
            let is_unrolled = unrolled.contains(&access);
            if spread == Spread::Varying && !is_unrolled {
                // A true gather takes long, and more lanes hide that.
                return None;
            }
            if Access::of(access, spread, layout) == Access::Scattered {
                limits.push(streams(access, layout, one_register));
                let is_piecemeal = access.is(Opcode::LLVMStore) && !is_unrolled;
                limits.extend(spread.linear().filter(|_| is_piecemeal).map(|form| lines_kept(form.stride)));
            }
        }
    }
    limits.into_iter().min()
}

fn streams(access: Value, layout: Layout, one_register: u64) -> u64 {
    match layout.size(access.accessed_type()) {
        ..4 => 32,
        4 if access.is(Opcode::LLVMLoad) => 16,
        _ => one_register,
    }
}

/// How many lines `stride` apart the cache can hold. One that is written piece by piece has to stay until it is whole.
fn lines_kept(stride: i64) -> u64 {
    (WAYS * SET_PERIOD) >> (stride.unsigned_abs() | SET_PERIOD).trailing_zeros()
}
