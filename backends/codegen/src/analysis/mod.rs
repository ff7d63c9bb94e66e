//! What the passes need to know about a function. Nothing here changes it.

mod bits;
pub mod digits;
mod divergence;
mod flow;
mod liveness;
pub mod pattern;
mod reach;
mod rounds;
mod spread;

pub use bits::significant_bits;
pub use divergence::{Agreement, Divergence};
pub use flow::{CANONICAL_FORM, Flow, Level, SINK};
pub use liveness::live_into;
pub use reach::closure;
pub use rounds::{counted_rounds, steps_by_round, steps_in_loop};
pub use spread::{Linear, MAX_WIDTH, Rule, Spread, is_cheap, is_idempotent, spread_of, trusted_flags};

pub use crate::llvm::Sum;
