//! The passes between a kernel and its vectorisation, and those after. [`super::Kernel`] gives their order.

pub mod assumptions;
pub mod barriers;
pub mod block_moves;
pub mod columns;
mod copy;
pub mod counters;
pub mod flush_subnormals;
pub mod fold;
pub mod half_extremes;
pub mod idle_items;
pub mod inductions;
pub mod interior;
pub mod jam;
pub mod local_atomics;
pub mod merge_accesses;
pub mod merge_exits;
pub mod private_memory;
pub mod ragged_loops;
pub mod reciprocal_roots;
pub mod rematerialise;
pub mod specialise;
pub mod tail_guard;
pub mod tallies;
pub mod wrapping_indices;
