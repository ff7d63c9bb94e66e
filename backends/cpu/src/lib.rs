//! The CPU backend: runs kernels in the host's process, on a pool of threads.
//!
//! A command list is a sequence of `step`s, each a number of independent units that the `pool` shares out. All that
//! can be worked out in advance is, so running a list takes no allocation, look-up or system call.

mod bell;
mod binary;
mod builtin;
mod commands;
mod compiler;
mod cycles;
mod device;
mod discovery;
mod executable;
mod float_mode;
mod image;
mod launch;
mod markers;
mod memory;
mod pages;
mod pool;
mod profiler;
mod queue;
mod sgemm;
mod step;
#[cfg(test)]
mod tests;
mod transfer;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

kernmux_sdk::plugin!(name = "cpu", backend = device::CpuBackend, compiler = compiler::CpuCompiler);

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
