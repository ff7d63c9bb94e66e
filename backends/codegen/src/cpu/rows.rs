//! How many lanes pay where each goes through a row of memory of its own. A vector such as `float4` is a short row.
//!
//! Every lane is then a stream for the prefetcher, a line in the cache, and a register while its elements are sorted.

use super::passes::merge_accesses::row_walk;
use super::vectorise::Access;
use crate::analysis::{Divergence, Spread};
use crate::llvm::{Block, Layout, Opcode, Sum, Value};

/// Addresses this far apart share a set of the first-level cache, which holds at least [`WAYS`] lines.
const SET_PERIOD: u64 = 4096;
const WAYS: u64 = 8;
/// The bytes of the smallest vector that counts as a row.
const SHORT_ROW: u64 = 16;
/// The bytes of such vectors that still leave registers for more lanes.
const MOST_SHORT_ROWS: u64 = 32;
/// As many rows as can be read side by side; of elements under 32 bits, twice as many.
const STREAMS: u64 = 16;

/// `None` unless such rows set the region's pace. `one_register` is the number of 32-bit lanes in one.
pub fn most_lanes(lanes: &Divergence, layout: Layout, one_register: u64) -> Option<u64> {
    let depth = |block: Block| lanes.flow.loops_around(lanes.flow.number(block)).count();
    let deepest = lanes.flow.blocks.iter().copied().map(depth).max()?;
    let hot: Vec<Block> = lanes.flow.blocks.iter().copied().filter(|&block| depth(block) == deepest).collect();
    let short = (short_rows(&hot, lanes, layout) > MOST_SHORT_ROWS).then_some(one_register);
    let long = (deepest > 0).then(|| long_rows(&hot, lanes, layout, one_register)).flatten();
    short.into_iter().chain(long).min()
}

/// The bytes that each work-item moves in them.
fn short_rows(blocks: &[Block], lanes: &Divergence, layout: Layout) -> u64 {
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    let own = instructions.filter(|access| access.address().is_some_and(|at| lanes.spread(at) != Spread::Uniform));
    own.map(|access| layout.size(access.accessed_type())).filter(|&bytes| bytes >= SHORT_ROW).sum()
}

/// Judges by the accesses that move with the loops of `blocks`.
fn long_rows(blocks: &[Block], lanes: &Divergence, layout: Layout, one_register: u64) -> Option<u64> {
    let moves = |address: &Value| address.is_instruction() && blocks.contains(&address.block());
    let mut limits = Vec::new();
    for &block in blocks {
        let unrolled = merged_walks(block, lanes, layout);
        for access in block.instructions() {
            let Some(spread) = access.address().filter(moves).map(|address| lanes.spread(address)) else { continue };
            let (is_unrolled, is_store) = (unrolled.contains(&access), access.is(Opcode::LLVMStore));
            let bytes = layout.size(access.accessed_type());
            limits.push(match Access::of(access, spread, layout) {
                // A true gather takes long, and more lanes hide that.
                _ if spread == Spread::Varying && !is_unrolled => return None,
                Access::Single | Access::Block { .. } => continue,
                Access::Scattered if bytes < 4 => 2 * STREAMS,
                Access::Scattered if bytes == 4 && !is_store => STREAMS,
                Access::Scattered => one_register,
            });
            limits.extend(spread.linear().filter(|_| is_store && !is_unrolled).map(|form| lines_kept(form.stride)));
        }
    }
    limits.into_iter().min()
}

/// The accesses that unrolling will turn into rows. One whose index may wrap round stays a gather or a scatter.
fn merged_walks(block: Block, lanes: &Divergence, layout: Layout) -> Vec<Value> {
    let (mut accesses, counters) = (row_walk(block, lanes, layout).unwrap_or_default().1, block.phis());
    accesses.retain(|access| {
        let (sum, _) = Sum::of_address(access.address().expect("an access"), layout);
        sum.terms().map(|(term, _)| term).chain([sum.root()]).any(|term| counters.contains(&term))
    });
    accesses
}

/// How many lines `stride` apart the cache can hold. One that is written piece by piece has to stay until it is whole.
fn lines_kept(stride: i64) -> u64 {
    (WAYS * SET_PERIOD) >> (stride.unsigned_abs() | SET_PERIOD).trailing_zeros()
}
