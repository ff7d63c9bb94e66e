//! What a compiler offers, is asked, and answers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Machine, More, Shape, Signature};

/// The names of what compilers read and write. A vendor may add its own: a file whose extension is such a name has
/// that format.
pub mod format {
    /// OpenCL C source.
    pub const OPENCL_C: &str = "opencl-c";
    /// A SPIR-V module.
    pub const SPIRV: &str = "spirv";
    /// LLVM bitcode for `spir64`.
    pub const LLVM: &str = "llvm";
    /// C for Metal source.
    pub const CM: &str = "cm";
    /// CUDA C++ source.
    pub const CUDA: &str = "cuda";
    /// PTX text.
    pub const PTX: &str = "ptx";
    /// What the target's runtime loads.
    pub const BINARY: &str = "binary";
}

/// One compiler. A cross compiler is one whose `machine` no device runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompilerInfo {
    /// What users type for it, such as `cpu:aarch64`.
    pub target: String,
    /// One line for listings.
    pub description: String,
    /// What its binaries need.
    pub machine: Machine,
    /// The [`format`](mod@format)s that it reads. The host finds another compiler to get there from others.
    pub inputs: Vec<String>,
    /// The [`format`](mod@format)s that it writes.
    pub outputs: Vec<String>,
    /// If it can specialise: the format, among both its inputs and its outputs, in which a program waits for shapes.
    pub deferred_format: Option<String>,
    /// Those of its inputs that it cannot bring to that format. They go straight to a binary.
    pub undeferred_inputs: Vec<String>,
    /// It runs several work-items on SIMD lanes.
    pub vectorizable: bool,
    /// It can turn copies into DMA.
    pub dma_optimizable: bool,
    /// It can use vectors whose length is known only at run time.
    pub scalable_vectors: bool,
    /// The options that it adds to OpenCL's.
    pub options: Vec<Described>,
    /// The stages at which it can take a snapshot, in order. As another's front end, it is asked only for the first.
    pub stages: Vec<Described>,
    /// Changes whenever the same request could give another result. Without one, nothing is cached.
    pub fingerprint: Option<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// An option or a stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Described {
    /// As typed. An option that takes a value ends in `=`.
    pub name: String,
    /// One line about it.
    pub help: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

impl Described {
    /// A name with its line.
    pub fn new(name: impl Into<String>, help: impl Into<String>) -> Described {
        Described { name: name.into(), help: help.into(), _more: More }
    }
}

/// One input of a compilation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InputInfo {
    /// Its name in messages.
    pub name: String,
    /// Its [`format`](mod@format).
    pub format: String,
    /// Where `#include "..."` looks first.
    pub folder: Option<PathBuf>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

impl InputInfo {
    /// An input that has no folder.
    pub fn new(name: impl Into<String>, format: impl Into<String>) -> InputInfo {
        InputInfo { name: name.into(), format: format.into(), folder: None, _more: More }
    }
}

/// One compilation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompileRequest {
    /// The compiler's `target`.
    pub target: String,
    /// What to compile and link.
    pub inputs: Vec<InputInfo>,
    /// The [`format`](mod@format) wanted.
    pub output: String,
    /// Options, one word each. Every step of a chain gets them all.
    pub options: Vec<String>,
    /// The folder against which paths in options resolve, and which an artifact named there may not leave.
    pub folder: Option<PathBuf>,
    /// The variants that a binary should hold. With none, it holds every kernel, unspecialised, under its own name.
    pub shapes: Vec<Shape>,
    /// The stages to take snapshots at.
    pub snapshots: Vec<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// What a compiler says about its product.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompileReport {
    /// The kernels of the program, if the compiler knows them.
    pub signatures: Option<Vec<Signature>>,
    /// The program has variables that outlast a launch, so a device must run all of it from one binary.
    pub stateful: bool,
    /// For each shape of the request, the name under which the binary holds that variant.
    pub variants: Vec<String>,
    /// Warnings.
    pub log: String,
    /// How each kernel was optimised, or why not.
    pub remarks: Vec<Remark>,
    /// The other files that the result depends on: those read, and those whose absence mattered.
    pub dependencies: Vec<PathBuf>,
    /// The compiler cannot tell all of its dependencies, so the result must not be cached.
    pub uncacheable: bool,
    /// The text of each snapshot, by stage.
    pub snapshots: BTreeMap<String, String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// A note on one kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remark {
    /// The kernel's name.
    pub kernel: String,
    /// The source line that it is about, if any.
    pub line: Option<u32>,
    /// The note.
    pub message: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}
