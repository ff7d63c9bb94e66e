//! Kernel-flavour SPIR-V, in and out.
//!
//! [`translate`] turns a module into the LLVM IR that clang would have made from the same source for `spir64`, so
//! that everything after the front end serves both. [`emit`] is the `spirv` target.

mod binary;
mod error;
mod reader;
mod writer;

pub use reader::translate;
pub use writer::emit;

/// OpenCL C numbers an image's channel orders and types from these, and SPIR-V from zero.
const CLK_R: u32 = 0x10b0;
const CLK_SNORM_INT8: u32 = 0x10d0;
