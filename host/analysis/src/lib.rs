//! Answers from measurements: is B slower than A, in which layer, and did the two do the same work?
//!
//! - [`compare`] times two builds against each other.
//! - [`baseline`] checks a report against an earlier one.
//! - [`trace`] and [`html`] present a run or a comparison.
//!
//! What this documentation shows is stable. Hidden items serve the `kernmux` command, and may change in any release.

#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

pub mod baseline;
pub mod compare;
pub mod html;
mod statistics;
mod sweep;
mod text;
pub mod trace;

pub use statistics::{Estimate, Verdict};

/// For the `kernmux` command alone. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::sweep::{Entry, Ranking, Score, Variant};
    pub use crate::text::{Table, summary};
}
