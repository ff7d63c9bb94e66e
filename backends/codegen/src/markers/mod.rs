//! MarkerCount: a measure of progress that is the same in every build of a program.
//!
//! A [`Plan`] finds the sites in the program as written. Mid-end markers go in before anything is inlined, as the
//! spec's intrinsics, and then become calls of [`crate::primitive::COUNT`] or marker instructions. A back-end loop is only tagged;
//! [`insert_back_end`] marks those tagged loops that the optimiser has kept.

mod back_end;
mod emit;
mod loops;
mod options;
mod overrides;
mod plan;
#[cfg(test)]
mod tests;

pub use back_end::insert_back_end;
pub use options::Flags;
pub use plan::Plan;

/// Tells a marker's instruction from inline assembly in the source.
pub const INSTRUCTION: &str = "marker";
