//! Settings that come from the caller and not from the documents.

use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use crate::document::Mode;
use crate::{Error, Result};

/// Whose command line a job came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// A misspelt key is an error, and [`Options::iterations`] leaves validate-mode executions alone.
    #[default]
    Kernmux,
    /// As `xrt-runner`: a misspelt key only warns, and [`Options::iterations`] overrides every execution.
    XrtRunner,
}

/// How finely a job is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Whole iterations.
    #[default]
    Graph,
    /// Each run as well.
    Layer,
    /// Compilation, transfers and the backend's own events as well.
    Event,
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "graph" => Ok(Self::Graph),
            "layer" => Ok(Self::Layer),
            "event" => Ok(Self::Event),
            _ => Err(format!("`{text}` is not a level; use graph, layer or event")),
        }
    }
}

/// What becomes of the marker flags among the compile options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MarkerUse {
    /// They stay.
    #[default]
    AsWritten,
    /// They are removed, for a build to time.
    Off,
    /// Mid-end markers are asked for, unless a flag already chooses markers; and they are counters.
    MidEnd,
}

impl MarkerUse {
    pub(crate) fn apply(self, options: &mut Vec<String>) {
        // The name of the flag, if it is one of the markers'.
        fn marker_flag(word: &str) -> Option<&str> {
            let (name, _) = word.split_once('=')?;
            let plain = name.starts_with('-') && name.bytes().all(|byte| byte == b'-' || byte.is_ascii_lowercase());
            (plain && name.contains("marker-count")).then_some(name)
        }
        match self {
            Self::AsWritten => {}
            Self::Off => options.retain(|word| marker_flag(word).is_none()),
            Self::MidEnd => {
                options.retain(|word| marker_flag(word).is_none_or(|name| !name.ends_with("-form")));
                if !options.iter().filter_map(|word| marker_flag(word)).any(|name| name.ends_with("marker-count")) {
                    options.insert(0, "-fmarker-count=me".to_owned());
                }
            }
        }
    }
}

/// Splits compile options into words as a shell would, with no expansion.
pub fn split_options(text: &str) -> Result<Vec<String>> {
    shlex::split(text)
        .ok_or_else(|| Error::input(format!("the options `{text}` have an unclosed quote or end in a backslash")))
}

/// Settings for one job. The default runs the documents as they are written.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `BACKEND[:INDEX or part of the name]`. By default, the backend that claims the recipe's binaries, else the CPU.
    pub device: Option<String>,
    /// Added after the recipe's compile options, and split as a shell would.
    pub compile_options: String,
    /// Replaces the iteration count of the executions.
    pub iterations: Option<u64>,
    /// Keeps only the `executions` of this mode.
    pub mode: Option<Mode>,
    /// See [`Dialect`].
    pub dialect: Dialect,
    /// How finely to measure.
    pub level: Level,
    /// Keeps a timeline in [`Report::events`](crate::Report::events), as fine as `level`.
    pub record_events: bool,
    /// Limits the timeline to the work between two marker counts.
    pub marker_span: Option<Range<u64>>,
    /// The longest wait for one iteration. A kernel on the CPU cannot be stopped, so a process that must survive a
    /// hanging kernel runs the job in a child instead.
    pub timeout: Option<Duration>,
    /// Compiles each kernel for any launch, and not for the launches of this recipe.
    pub no_specialise: bool,
    /// Which stages of compilation to show to the caller.
    pub snapshots: Option<kernmux_runtime::Snapshots>,
    /// See [`MarkerUse`].
    pub markers: MarkerUse,
    /// Replaces the local size of the runs that have as many dimensions.
    pub local_size: Option<Vec<u64>>,
    /// Limits `local_size` to the runs with this name or this kernel.
    pub local_size_run: Option<String>,
    /// Ignores `init.mmap`.
    pub no_mmap: bool,
    /// Ignores `poll`.
    pub no_poll: bool,
    /// Checks no binding, and so opens no reference device.
    pub no_validation: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marker_flags_are_touched() {
        let applied = |markers: MarkerUse, line: &str| {
            let mut words = split_options(line).unwrap();
            markers.apply(&mut words);
            words.join(" ")
        };
        let others = "-Imarker-count -DFLAG=-fmarker-count=be";
        assert_eq!(applied(MarkerUse::Off, &format!("-loop-marker-count=me {others}")), others);
        assert_eq!(applied(MarkerUse::MidEnd, others), format!("-fmarker-count=me {others}"));
        assert_eq!(applied(MarkerUse::MidEnd, "-fmarker-count=be -fmarker-count-form=opcodes"), "-fmarker-count=be");
    }
}
