//! The command line of `xrt-runner`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};
use kernmux_runner::internal::Shard;

use super::flags::{ModeFilter, mode};
use super::values;

/// Run a job with xrt-runner's flags. Every failure exits 1
#[derive(Parser)]
#[command(
    name = "kernmux",
    args_override_self = true,
    after_help = "For kernmux's own commands, see `kernmux --help`."
)]
pub struct XrtRunner {
    /// The recipe
    #[arg(long, value_name = "FILE", required_unless_present_any = ["script", "replay"], requires = "profile")]
    pub recipe: Option<PathBuf>,
    /// The profile
    #[arg(short, long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    /// The folder of programs and data, and the root of a script's paths
    #[arg(short, long, default_value = ".")]
    pub dir: PathBuf,
    /// A list of jobs, in place of a recipe and a profile
    #[arg(short = 'f', long, value_name = "FILE", conflicts_with_all = ["recipe", "profile"])]
    pub script: Option<PathBuf>,
    /// How many of a script's jobs run at once; 0 is one for each job, up to 16
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    pub threads: usize,
    /// How many more are prepared ahead; 0 is as many as run at once
    #[arg(short = 'l', long, value_name = "N", default_value_t = 0)]
    pub queue_limit: usize,
    /// Run only share I of N of a script's jobs, counting from 0
    #[arg(long, value_name = "I/N", requires = "script")]
    pub shard: Option<Shard>,
    /// Replace every iteration count; 0 keeps them
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    pub iterations: u64,
    /// Keep only the executions of this mode
    #[arg(short, long, value_parser = mode(), ignore_case = true, default_value = "all")]
    pub mode: ModeFilter,
    /// Write the JSON report; with no FILE, to stdout
    #[arg(short, long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    pub report: Option<PathBuf>,
    /// XRT's log level: 3 errors, 4 warnings, 6 information, 7 debugging
    #[arg(short, long, value_name = "N")]
    pub verbose: Option<u32>,
    /// The same as --verbose 6
    #[arg(long)]
    pub progress: bool,
    /// Ignore every `mmap`
    #[arg(long)]
    pub nommap: bool,
    /// Ignore every `poll`
    #[arg(long)]
    pub nopoll: bool,
    /// Not supported
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// BACKEND[:INDEX or part of the name]; by default the backend of the recipe's binaries, or else cpu
    #[arg(long)]
    pub device: Option<String>,
    /// Stop a job that takes longer than this to prepare, or to run
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub timeout: Option<Duration>,
}

impl XrtRunner {
    /// Parses as `xrt-runner` does: an unknown flag and its value only draw a warning, and a usage error exits 1.
    pub fn parse_leniently(mut words: Vec<OsString>) -> Self {
        words.iter_mut().filter(|word| *word == "-help").for_each(|word| *word = "--help".into());
        loop {
            let error = match Self::try_parse_from(&words) {
                Ok(flags) => return flags,
                Err(error) => error,
            };
            if error.kind() != ErrorKind::UnknownArgument || !drop_unknown_flag(&mut words, &error) {
                let _ = error.print();
                std::process::exit(error.use_stderr().into());
            }
        }
    }
}

fn drop_unknown_flag(words: &mut Vec<OsString>, error: &clap::Error) -> bool {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).filter(|flag| flag.starts_with('-'));
    let Some(flag) = flag else { return false };
    // A value may be joined to its flag, as in `--colour=red` and `-Ored`.
    let joined = if flag.starts_with("--") { format!("{flag}=") } else { flag.clone() };
    let is_it = |word: &OsString| *word == *flag || word.as_encoded_bytes().starts_with(joined.as_bytes());
    let Some(at) = words.iter().position(is_it) else { return false };
    let has_value =
        words[at] == *flag && words.get(at + 1).is_some_and(|next| !next.as_encoded_bytes().starts_with(b"-"));
    let dropped: Vec<OsString> = words.drain(at..=at + usize::from(has_value)).collect();
    log::warn!("ignoring the unknown option `{}`", dropped.join(" ".as_ref()).display());
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> XrtRunner {
        XrtRunner::parse_leniently(line.split(' ').map(Into::into).collect())
    }

    #[test]
    fn a_bare_report_leaves_the_next_flag_alone() {
        let flags = parse("kernmux --recipe r -p p --report -i 6");
        assert_eq!((flags.report, flags.iterations), (Some("-".into()), 6));
    }

    #[test]
    fn an_unknown_flag_takes_its_value_but_no_other_flag() {
        let flags = parse("kernmux --colour red --recipe r --quick -Ofast --size=2 -p p");
        assert_eq!((flags.recipe, flags.profile), (Some("r".into()), Some("p".into())));
    }
}
