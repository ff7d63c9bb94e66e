//! The `level-zero` backend: CM and OpenCL C kernels on Intel GPUs.
//!
//! The runtime half loads native binaries and SPIR-V through the Level Zero loader. The compiler half runs `ocloc`,
//! which needs no GPU.

mod binary;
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
mod memory;
mod profiler;
mod raw_list;
mod step;
mod targets;
mod transfer;

kernmux_sdk::plugin!(name = "level-zero", backend = device::LevelZeroBackend, compiler = compiler::LevelZeroCompiler);
