//! Runs a recipe with a profile.
//!
//! Data flows one way: text ([`json`]) -> [`Documents`], which hold the checked plan -> a [`Job`], which holds compiled
//! kernels, filled buffers and recorded commands -> a [`Report`]. Nothing is parsed, looked up, allocated or compiled
//! in the timed loop, and nothing here prints.
//!
//! ```no_run
//! use std::{path::Path, sync::Arc};
//! use kernmux_runner::{Artifacts, Dialect, Documents, Job, Options, Quiet, Status};
//!
//! let documents = Documents::load(Path::new("recipe.json"), Some(Path::new("profile.json")), Dialect::Kernmux)?;
//! // SAFETY: the recipe's kernels stay inside their buffers.
//! let mut job = unsafe { Job::prepare(&documents, &Artifacts::folder("."), &Options::default(), Arc::new(Quiet)) }?;
//! assert_eq!(job.run()?.validation.status, Status::Passed);
//! # Ok::<(), kernmux_runner::Error>(())
//! ```
//!
//! An application that owns its buffers starts from [`Setup`], as `examples/embed.rs` does.

mod artifacts;
mod data;
mod document;
mod error;
mod files;
mod job;
pub mod json;
mod kernel_file;
pub mod limits;
mod observer;
mod options;
mod plan;
mod precompile;
mod report;
pub mod schema;
pub mod script;
mod spelling;

pub use artifacts::Artifacts;
pub use data::{Dtype, Number};
pub use document::{Documents, Mode};
pub use error::{Error, ErrorKind, Result};
pub use files::write_atomically;
pub use job::{Job, Sample, Setup};
pub use kernel_file::{KernelJob, init};
pub use kernmux_runtime as runtime;
pub use observer::{Activity, Observer, Quiet, RunLabel};
pub use options::{Dialect, Level, MarkerUse, Options, split_options};
pub use precompile::compile_recipe;
pub use report::*;
