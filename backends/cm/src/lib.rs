//! What the `opencl` and `level-zero` backends share for Intel GPUs and C for Metal (CM).
//!
//! Intel's drivers check almost nothing, and its compiler ends the process on some bad input. So this crate checks
//! SPIR-V and options before they reach the compiler, and a launch against what the binary says of its kernel.
//!
//! It serves those two backends alone, and is no part of the released interface.

mod input;
mod options;
mod rules;
mod spirv;
mod typedefs;
pub mod zebin;

pub use input::{Input, explain_log, missing_front_end};
pub use options::{Language, described_options, is_vector_option, option_string};
pub use rules::{Surface, check_launch};
pub use spirv::{check_spirv, is_spirv};
pub use typedefs::resolve_typedefs;
