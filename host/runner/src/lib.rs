//! Runs a recipe with a profile: text -> documents -> a checked plan -> execution -> report.
#![allow(dead_code, unused_imports)]

mod artifacts;
mod data;
mod document;
mod error;
mod files;
pub mod json;
pub mod limits;
mod observer;
mod options;
mod plan;
mod report;
pub mod schema;
mod spelling;

pub use artifacts::Artifacts;
pub use data::{Dtype, Number};
pub use document::{Documents, Mode};
pub use error::{Error, ErrorKind, Result};
pub use files::write_atomically;
pub use observer::{Activity, Observer, Quiet, RunLabel};
pub use options::{Dialect, Level, MarkerUse, Options, split_options};
pub use report::*;
