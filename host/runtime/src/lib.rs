//! The plugin registry, safe devices and command buffers, compilers and the binary cache.
//!
//! Objects are handles that keep alive what they were made from, so they may be dropped in any order. Everything is
//! checked here, once, before a backend sees it. The API is safe apart from trusting native code: a plugin
//! ([`Registry::new`]) or a kernel ([`Program::load`], [`Device::create_executable`]).
//!
//! ```no_run
//! use kernmux_runtime::{Argument, BuildOptions, Launch, Program, Registry, Source, WorkRange};
//!
//! let device = Registry::global().device("cpu")?;
//! let source = Source::new("fill.cl", "kernel void fill(global uchar *out, uchar v) { out[get_global_id(0)] = v; }");
//! // SAFETY: the kernel stays inside its buffer.
//! let program = unsafe { Program::load(&device, &[source], &BuildOptions::default()) }?;
//!
//! let out = device.create_buffer(256)?;
//! let mut commands = device.create_command_buffer();
//! let arguments = [Argument::from(&out), Argument::from(7u8)];
//! commands.launch(Launch::new(&program.kernel("fill")?, WorkRange::linear(256)?, arguments))?;
//! commands.finalize()?;
//! commands.run()?;
//! assert_eq!(out.to_vec()?, [7; 256]);
//! # Ok::<(), kernmux_runtime::Error>(())
//! ```

mod cache;
mod call;
mod commands;
mod compile;
mod device;
mod error;
mod files;
mod folders;
mod group;
mod kernel;
mod memory;
mod plugin;
mod profiler;
mod queue;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cache::Cache;
pub use commands::{Clock, CommandBuffer, CommandOptions, Cost, ImageRegion, Launch, Strides, Timing, Update};
pub use compile::{Binary, BuildOptions, Compiler, KMX_FORMAT, Kmx, Module, Program, Snapshots, Source, Variant};
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use kernel::{Argument, Executable, Kernel, Known, WorkRange, launch_shape};
pub use kernmux_abi as abi;
pub use kernmux_abi::{ChannelOrder, ChannelType, ImageAccess, ImageDesc, ImageKind, Sampler, Span, json};
pub use memory::{Buffer, Image, Mapping, MappingMut, Placement};
pub use plugin::{Candidate, Config, Plugin, Probe, Purpose, Registry};
pub use profiler::Profiler;
pub use queue::{Dispatch, Fence, Queue, Semaphore};

/// For kernmux's own crates. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::files::read_bounded;

    /// The files that this process's compilations have read beside their sources, such as headers.
    pub fn included_files() -> Vec<std::path::PathBuf> {
        crate::Registry::global().dependencies().iter().filter(|file| file.is_file()).cloned().collect()
    }
}

/// Locks `mutex`. No lock in this crate guards state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
