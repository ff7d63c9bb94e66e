//! The CUDA backend: runs kernels on NVIDIA GPUs through the driver API, and compiles for them.
//!
//! NVIDIA's libraries are opened when first needed, so the backend builds, and cross-compiles OpenCL C and SPIR-V,
//! on a machine that has none of them.

mod binary;
mod commands;
mod compiler;
mod context;
mod device;
mod discovery;
mod driver;
mod error;
mod executable;
mod graph;
mod image;
mod launch;
mod memory;
mod mirror;
mod profiler;
mod staging;
mod step;
mod stream;
mod transfer;

kernmux_sdk::plugin!(name = "cuda", backend = device::CudaBackend, compiler = compiler::CudaCompiler);
