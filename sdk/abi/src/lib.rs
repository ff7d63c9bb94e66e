//! The contract between kernmux and its plugins: C tables, and the JSON that they carry.
//!
//! A plugin exports one symbol, [`ENTRY_SYMBOL`], which returns a [`PluginV1`]. Everything else is a table fetched
//! from it by [`InterfaceId`]. A published table never changes: growth is a new id. Facts that are open-ended travel
//! as the JSON of the [`json`] module, whose readers ignore unknown keys and default missing ones.
//!
//! Rules for every function:
//! - Pointer arguments are borrowed for the call, unless the function says otherwise.
//! - A failure returns a [`Status`] other than `OK`, after writing its cause to the call's `error` [`Sink`].
//! - The host has validated the arguments, and destroys an object only after everything made from it.
//! - Any thread may call, several at once, except that calls on one command list never overlap.
//! - A null entry in a table means "not offered"; each entry says whether that is allowed.

mod base;
mod command;
mod compiler;
mod function;
mod image;
pub mod json;
mod plugin;
mod profiler;
mod runtime;

pub use base::*;
pub use command::*;
pub use compiler::*;
pub use function::*;
pub use image::*;
pub use plugin::*;
pub use profiler::*;
pub use runtime::*;
