//! The `opencl` backend: any OpenCL driver, through the ICD loader.
//!
//! A driver compiles only for its own devices, so here the compiler half uses the driver too. Its product is the
//! driver's program binary, which the runtime half loads.

mod commands;
mod compiler;
mod context;
mod device;
mod discovery;
mod driver;
mod error;
mod executable;
mod image;
mod launch;
mod memory;
mod oclgrind;
mod profiler;
mod program;
mod step;
mod svm;
mod transfer;

kernmux_sdk::plugin!(name = "opencl", backend = device::OpenClBackend, compiler = compiler::OpenClCompiler);
