//! Safe traits and one export macro for writing a kernmux plugin.
//!
//! A backend implements [`Backend`], [`Device`] and [`Commands`]; a compiler implements [`Compiler`]. The host has
//! validated every argument and keeps objects alive while they are in use, so an implementation can stay thin.
//! [`plugin!`] turns the implementations into an entry function, and [`export!`] exports that from a `cdylib`.
//!
//! A plugin written against this crate keeps compiling. The traits gain only methods with defaults, and the types that
//! mirror the ABI's tables, such as [`Command`] and [`Argument`], are as frozen as those are.

mod backend;
mod command;
mod compiler;
mod error;
mod host;
mod plugin;
mod profiler;
#[doc(hidden)]
pub mod shim;

pub mod vendor;

pub use backend::*;
pub use command::*;
pub use compiler::*;
pub use error::*;
pub use host::host_info;
pub use kernmux_abi as abi;
pub use kernmux_abi::{Direction, ImageDesc, MemoryKind, NdRange, Sampler, Span, Status, json};
pub use profiler::*;
