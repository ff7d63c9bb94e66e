//! From source to something that a device runs: compilers, their chaining, `.kmx` files and programs.

mod compiler;
mod find;
mod kmx;
mod module;
mod program;
mod source;
mod step;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use compiler::Compiler;
use kernmux_abi::json::{ExecutableOptions, More};
pub use kmx::Kmx;
pub use module::{Binary, Module, Variant};
pub use program::Program;
pub use source::{KMX_FORMAT, Source};

/// How to compile and load a program.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// Compile options, one word each.
    pub options: Vec<String>,
    /// The folder against which paths in the options resolve.
    pub folder: Option<PathBuf>,
    /// Runs every kernel in its general form, and not in one made for its launch.
    pub no_specialise: bool,
    /// Which snapshots to take. A compilation that takes any does not come from the cache.
    pub snapshots: Option<Snapshots>,
    /// For loading the result.
    pub executable: ExecutableOptions,
    #[doc(hidden)]
    pub _more: More,
}

/// A request to see a program in mid-compilation.
#[derive(Clone)]
pub struct Snapshots {
    stages: Vec<String>,
    callback: Arc<SnapshotFn>,
}

type SnapshotFn = dyn Fn(&str, &str) + Send + Sync;

impl Snapshots {
    /// Calls `callback` with a stage's name and the program's text each time a compilation passes one of `stages`,
    /// which are among [`Compiler::stages`].
    pub fn new(stages: Vec<String>, callback: impl Fn(&str, &str) + Send + Sync + 'static) -> Self {
        Self { stages, callback: Arc::new(callback) }
    }
}

impl fmt::Debug for Snapshots {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Snapshots").field(&self.stages).finish()
    }
}
