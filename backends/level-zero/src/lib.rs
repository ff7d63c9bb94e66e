//! The `level-zero` backend: CM and OpenCL C kernels on Intel GPUs.
//!
//! The runtime half loads native binaries and SPIR-V through the Level Zero loader. The compiler half runs `ocloc`,
//! which needs no GPU.

mod commands;
mod compiler;
mod context;
mod device;
mod discovery;
mod driver;
mod error;
mod executable;
mod hazards;
mod image;
mod launch;
mod machine;
mod memory;
mod package;
mod profiler;

kernmux_sdk::plugin!(name = "level-zero", backend = device::LevelZero, compiler = compiler::IntelCompiler);
