//! Settings that come from the caller and not from the documents.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use crate::overrides::Overrides;
use crate::{Error, Mode, Result, spelling};

/// How strictly documents are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// A misspelt or repeated key is an error.
    #[default]
    Kernmux,
    /// It only warns, so that what `xrt-runner` takes is taken.
    XrtRunner,
}

/// How finely a job is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// Whole iterations.
    #[default]
    Graph,
    /// Each run as well.
    Layer,
    /// Compilation, transfers and the backend's own events as well.
    Event,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Graph => "graph",
            Self::Layer => "layer",
            Self::Event => "event",
        })
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        spelling::choose("level", text, &[Self::Graph, Self::Layer, Self::Event])
    }
}

/// Splits compile options into words as a shell would, with no expansion.
pub(crate) fn split_options(text: &str) -> Result<Vec<String>> {
    shlex::split(text)
        .ok_or_else(|| Error::input(format!("the options `{text}` have an unclosed quote or end in a backslash")))
}

/// Settings for one job. The default runs the documents as they are written.
///
/// ```
/// let mut options = kernmux_runner::Options::default();
/// options.iterations = Some(100);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `BACKEND[:INDEX or part of the name]`. By default, the backend that claims the recipe's binaries, else the CPU.
    pub device: Option<String>,
    /// Added after the recipe's compile options, and split as a shell would.
    pub compile_options: String,
    /// Compiles each kernel for any launch, and not for the launches of this recipe.
    pub no_specialise: bool,
    /// Replaces the iteration count of the executions that are not in validate mode.
    pub iterations: Option<u64>,
    /// Keeps only the `executions` of this mode.
    pub mode: Option<Mode>,
    /// Checks no binding, and so opens no reference device.
    pub no_validation: bool,
    /// How finely to measure.
    pub level: Level,
    /// Keeps a timeline in [`Report::events`](crate::Report::events), as fine as `level`.
    pub record_events: bool,
    /// Limits the timeline to the work between two marker counts.
    pub marker_span: Option<Range<u64>>,
    /// The longest wait for one iteration. A kernel on the CPU cannot be stopped, so a process that must survive a
    /// hanging kernel runs the job in a child instead.
    pub timeout: Option<Duration>,
    #[doc(hidden)]
    pub overrides: Overrides,
}
