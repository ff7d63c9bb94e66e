//! Runs kernmux-codegen as a child process, and describes the binaries that it makes.
//!
//! Nothing here links LLVM, and only [`compile`] starts a process.

pub mod catalog;
pub mod cpu_binary;
pub mod cpu_machine;
pub mod image;
pub mod manifest;
mod memory_file;
pub mod print;
mod process;
pub mod protocol;
pub mod ptx_binary;

pub use memory_file::MemoryFile;
pub use process::{compile, fingerprint, program};
