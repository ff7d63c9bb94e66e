//! Writes an address as an earlier one plus a constant, which the GPU's loads and stores add for free.
//!
//! LLVM loses sight of the constant behind 32-bit index arithmetic, and then keeps a 64-bit pointer for each copy of
//! an unrolled body.

use crate::llvm::{Block, Builder, Function, Sum, Value};

/// How many earlier addresses each is compared with, so that a long block takes linear time.
const MOST_CANDIDATES: usize = 64;

struct Anchor {
    address: Value,
    sum: Sum,
    constant: i64,
}

/// Comes after optimisation, which would undo it.
pub fn share_addresses(entry: Function) {
    entry.blocks().into_iter().for_each(share_within);
}

fn share_within(block: Block) {
    let (layout, mut anchors) = (block.function().layout(), Vec::<Anchor>::new());
    for access in block.instructions() {
        let Some(address) = access.address() else { continue };
        let (sum, constant) = Sum::of_address(address, layout);
        match anchors.iter().rev().take(MOST_CANDIDATES).find(|anchor| anchor.sum == sum) {
            Some(anchor) => {
                let distance = Value::u64(constant.wrapping_sub(anchor.constant) as u64);
                let shared = Builder::before(access).offset(anchor.address, distance);
                access.set_address(shared);
            }
            None => anchors.push(Anchor { address, sum, constant }),
        }
    }
}
