//! The CPU backend: runs kernels in the host's process, on a pool of threads.
//!
//! A command list is a sequence of `step`s, each a number of independent units that the `pool` shares out. All that
//! can be worked out in advance is, so running a list takes no allocation, look-up or system call.

mod builtin;
mod commands;
mod compiler;
mod cycles;
mod device;
mod executable;
mod float_mode;
mod image;
mod launch;
mod machine;
mod mapping;
mod markers;
mod memory;
mod pool;
mod profiler;
mod queue;
mod sgemm;
mod step;
mod transfer;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use compiler::CpuCompiler;
pub use device::{CpuBackend, CpuDevice};

kernmux_sdk::plugin!(name = "cpu", backend = CpuBackend, compiler = CpuCompiler);

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
