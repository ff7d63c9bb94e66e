//! The profile: a recipe's data, checks and iterations.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::{Dtype, Number};
use crate::{Error, Result, spelling};

/// The data, checks and iterations of a recipe.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Profile {
    /// Not read.
    pub version: Option<String>,
    /// Settings for the backend's contexts, such as `gops` and `priority`.
    pub qos: BTreeMap<String, u32>,
    /// How buffers are filled and checked.
    pub bindings: Vec<Binding>,
    /// Firmware trace scripts.
    pub dtrace: Vec<Trace>,
    /// The legacy form, which runs only if `executions` is empty.
    pub execution: Option<Execution>,
    /// Ways to run the recipe, in order and on the same buffers.
    pub executions: Vec<Execution>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Trace {
    /// The name of the runs to trace.
    pub name: String,
    /// The script.
    pub file: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Binding {
    /// A buffer of the recipe.
    pub name: String,
    /// In bytes. By default that of the `init` file, or of the recipe's buffer.
    pub size: Option<u64>,
    /// The type in which elements are made and compared. By default that of a `.npy` file, or else bytes.
    pub dtype: Option<Dtype>,
    /// The number of elements, in place of `size`.
    pub count: Option<u64>,
    /// Its first contents. By default, zeros.
    pub init: Option<Init>,
    /// What it should hold afterwards.
    pub validate: Option<Validate>,
    /// Fill it again in iterations that have `init`.
    #[serde(default)]
    pub reinit: bool,
    /// Send it to the device again in iterations that have `bind`.
    #[serde(default, alias = "bind")]
    pub rebind: bool,
    /// An obsolete spelling of `init.file`.
    #[schemars(skip)]
    pub file: Option<String>,
}

/// Has one of `file`, `stride`, `random` and `values`, or only `pointers`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Init {
    /// Raw bytes or a `.npy` array, repeated to fill.
    pub file: Option<String>,
    /// Bytes of the file's data to pass over.
    pub skip: u64,
    /// Map the file and do not copy it, where the device can.
    pub mmap: bool,
    /// Write the 8 little-endian bytes of `value` at every multiple of this many bytes.
    pub stride: Option<u64>,
    /// What `stride` writes.
    pub value: Option<Number>,
    /// Random data, the same on every run.
    pub random: bool,
    /// For `random`. By default it is derived from the binding's name.
    pub seed: Option<u64>,
    /// The least random value.
    pub min: Option<Number>,
    /// Random values stay below this.
    pub max: Option<Number>,
    /// Elements, repeated to fill.
    pub values: Option<Vec<Number>>,
    /// The first byte to fill.
    pub begin: u64,
    /// The byte after the last to fill.
    pub end: Option<u64>,
    /// Addresses of shared buffers, stored afterwards.
    pub pointers: Vec<Pointer>,
    /// Not supported: `--save` writes a buffer to a file.
    #[schemars(skip)]
    pub debug: bool,
    /// Obsolete: text whose bytes are repeated.
    #[schemars(skip)]
    pub pattern: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct Pointer {
    /// The byte at which the 8-byte address is stored.
    pub at: u64,
    /// The shared buffer that it points into.
    pub name: String,
    /// The byte of that buffer that it points at.
    #[serde(default)]
    pub offset: u64,
}

/// Has one of `name`, `file`, `values` and `device`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Validate {
    /// Another buffer, over the same range.
    pub name: Option<String>,
    /// Raw bytes or a `.npy` array, which covers the range.
    pub file: Option<String>,
    /// Bytes of the file's data to pass over.
    pub skip: u64,
    /// Elements, repeated over the range.
    pub values: Option<Vec<Number>>,
    /// The same job's result on this device.
    pub device: Option<String>,
    /// The first byte to check.
    #[serde(alias = "offset")]
    pub begin: u64,
    /// The byte after the last to check.
    pub end: Option<u64>,
    /// An element passes if `|got - want| <= atol + rtol * |want|`.
    pub atol: f64,
    /// See `atol`.
    pub rtol: f64,
    /// An element also passes if it is within this many representable values.
    pub ulp: u64,
    /// How many elements may fail.
    pub max_mismatches: u64,
    /// Obsolete: the length of the range, or 0 for all.
    #[schemars(skip)]
    pub size: u64,
    /// `file` may hold nothing beyond the range. Only `--expect` asks for that.
    #[serde(skip)]
    pub whole_file: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Execution {
    /// Its label. By default, the mode.
    pub name: Option<String>,
    /// What is measured.
    pub mode: Mode,
    /// How many times each instance runs. By default, once.
    pub iterations: Option<u64>,
    /// Iterations that run first, and are not timed or counted.
    pub warmup: u64,
    /// The instances in flight in throughput mode. By default, 2.
    pub depth: Option<u32>,
    /// Check the bindings after the last iteration. Validate mode always does.
    pub validate: bool,
    /// Print the figures. By default, true.
    pub verbose: Option<bool>,
    /// Spin while waiting.
    pub poll: bool,
    /// Send this many consecutive runs or more as one batch; 0 is never.
    pub runlist_threshold: Option<u64>,
    /// What happens around each iteration. Ignored in latency and throughput modes.
    pub iteration: Iteration,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Iteration {
    /// Before it, send the bindings that have `rebind` to the device again.
    pub bind: bool,
    /// Before it, refill the bindings that have `reinit`.
    pub init: bool,
    /// Wait for it before sleeping. An iteration always ends before the next starts.
    pub wait: bool,
    /// After it, sleep this many milliseconds.
    pub sleep: u64,
    /// After it, check the bindings.
    pub validate: bool,
}

/// What an execution is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Iterations one after another, with what `iteration` asks for between them.
    #[default]
    Default,
    /// Iterations one after another, with nothing between them.
    Latency,
    /// Several instances in flight.
    Throughput,
    /// As `default`, and the bindings are checked at the end.
    Validate,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Default => "default",
            Self::Latency => "latency",
            Self::Throughput => "throughput",
            Self::Validate => "validate",
        })
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        spelling::choose("mode", text, &[Self::Default, Self::Latency, Self::Throughput, Self::Validate])
    }
}
