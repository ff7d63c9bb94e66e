//! The options that only the `kernmux` command and `kernmux-analysis` set.

#![expect(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "internal")]

use kernmux_runtime::Snapshots;

/// The option that a compiler lists if it has markers.
pub(crate) const MARKER_OPTION: &str = "-fmarker-count=";

/// Changes to what the documents say. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// [`Options::iterations`](crate::Options::iterations) reaches validate-mode executions too, as in `xrt-runner`.
    pub all_iterations: bool,
    /// Ignores `init.mmap`.
    pub no_mmap: bool,
    /// Ignores `poll`.
    pub no_poll: bool,
    /// Replaces the local size of the runs that have as many dimensions.
    pub local_size: Option<Vec<u64>>,
    /// Limits `local_size` to the runs with this name or this kernel.
    pub local_size_run: Option<String>,
    /// See [`MarkerUse`].
    pub markers: MarkerUse,
    /// Which stages of compilation to show to the caller.
    pub snapshots: Option<Snapshots>,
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
                    options.insert(0, format!("{MARKER_OPTION}me"));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::split_options;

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
