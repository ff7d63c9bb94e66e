//! Answers from measurements: is B slower than A, in which layer, and did the two do the same work?
//!
//! - [`compare`] times two builds against each other, and [`sweep`] ranks many.
//! - [`baseline`] checks a report against an earlier one.
//! - [`trace`] and [`html`] present a run or a comparison.

pub mod baseline;
pub mod compare;
pub mod html;
pub mod statistics;
pub mod sweep;
pub mod text;
pub mod trace;
