//! Runs a recipe with a profile: text -> documents -> a checked plan -> execution -> report.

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
