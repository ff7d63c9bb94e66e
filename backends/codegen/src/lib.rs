//! The kernel compiler: OpenCL C and SPIR-V to vectorised CPU code and PTX.
//!
//! `pipeline.rs` is the map. Plugins never link this crate: they run it as the program `kernmux-codegen`.

mod analysis;
mod builtins;
mod clang;
mod cpu;
mod flatten;
mod input;
mod llvm;
mod markers;
mod options;
mod pipeline;
mod primitive;
mod ptx;
mod serve;
mod signature;
mod snapshots;
mod spir;
mod spirv;
mod tools;
mod variant;

pub use pipeline::compile;
pub use serve::main;
