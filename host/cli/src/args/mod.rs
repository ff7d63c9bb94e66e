//! The command line. Doc comments in this module are the text of `--help` and of the man page.

mod flags;
mod values;
mod xrt_runner;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};

pub use flags::{Check, Compare, Compile, Init, Run, StudyFlags, Sweep};
pub use xrt_runner::XrtRunner;

pub const EXIT_CODES: [(&str, &str); 4] = [
    ("0", "ran, and every check passed"),
    ("1", "a check failed"),
    ("2", "the input is wrong"),
    ("3", "execution failed"),
];

pub const VARIABLES: [(&str, &str); 6] = [
    ("KERNMUX_PLUGIN_PATH", "folders to search first for plugins, colon-separated"),
    ("KERNMUX_CACHE_DIR", "where compiled kernels are kept"),
    ("KERNMUX_CACHE_MIB", "the size of that cache"),
    ("KERNMUX_CPU_THREADS", "the number of threads of the CPU backend"),
    ("KERNMUX_CODEGEN", "the kernel compiler"),
    ("KERNMUX_LOG", "error, warn, info, debug or trace"),
];

fn after_help() -> String {
    let codes: String = EXIT_CODES.iter().map(|(code, meaning)| format!("\n  {code}  {meaning}")).collect();
    let variables: String = VARIABLES.iter().map(|(name, meaning)| format!("\n  {name:19}  {meaning}")).collect();
    format!(
        "With no command, kernmux takes xrt-runner's flags: see `kernmux -help`.\n\n\
         Exit codes:{codes}\n\nEnvironment:{variables}"
    )
}

/// Run, check, time and compare compute kernels on any device
#[derive(Parser)]
#[command(name = "kernmux", version, after_help = after_help(), args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(args_override_self = true)]
pub enum Command {
    /// List the devices, compilers and plugins
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Give up on a plugin that takes longer to load, or to list its devices [default: 10]
        #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
        timeout: Option<std::time::Duration>,
    },
    /// Run a recipe, a kernel file or a script of jobs
    Run(Box<Run>),
    /// Write a recipe and a profile that run a kernel file
    Init(Init),
    /// Check a recipe and a profile, with no device and no artifact
    Check(Check),
    /// Compile a source file or a recipe ahead of time
    Compile(Compile),
    /// Time two builds of a job against each other
    Compare(Box<Compare>),
    /// Rank local sizes and macro values by speed
    Sweep(Box<Sweep>),
    /// Merge the reports of a script's shards
    Merge(Merge),
    /// Run the conformance suite on a device
    Conform(Conform),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Print the JSON Schema of a kind of document
    Schema {
        /// The kind
        document: Document,
    },
    /// Load one plugin and exit
    #[command(hide = true)]
    TryPlugin {
        path: PathBuf,
        #[arg(long)]
        compilers: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Document {
    Recipe,
    Profile,
    Script,
}

#[derive(Args)]
pub struct Conform {
    /// BACKEND[:INDEX or part of the name]
    #[arg(long, required_unless_present = "write_kernels")]
    pub device: Option<String>,
    /// Run only the cases whose name holds this text; repeatable
    #[arg(long, value_name = "TEXT")]
    pub only: Vec<String>,
    /// Fail a case that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, default_value = "120")]
    pub timeout: std::time::Duration,
    /// Take the suite's kernels from this .kmx or native binary, and not from the device's compiler
    #[arg(long, value_name = "FILE")]
    pub kernels: Option<PathBuf>,
    /// Run nothing, and compile the suite's kernels into this .kmx for --kernels
    #[arg(long, value_name = "FILE", requires = "targets", conflicts_with_all = ["device", "kernels", "only"])]
    pub write_kernels: Option<PathBuf>,
    /// A target for --write-kernels; repeatable
    #[arg(long = "target", value_name = "TARGET", requires = "write_kernels", conflicts_with = "device")]
    pub targets: Vec<String>,
}

#[derive(Args)]
pub struct Merge {
    /// The report of each shard
    #[arg(required = true, value_name = "REPORT")]
    pub reports: Vec<PathBuf>,
    /// Where to write the merged report; `-` is stdout
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Merge even if a shard is missing
    #[arg(long)]
    pub partial: bool,
}

/// Which of the two command lines was used.
pub enum Invocation {
    Kernmux(Command),
    XrtRunner(Box<XrtRunner>),
}

/// Parses the whole command line. Exits after help or a usage error.
pub fn parse(words: Vec<OsString>) -> Invocation {
    match words.get(1).and_then(|word| word.to_str()) {
        Some(first) if first.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&first) => {
            Invocation::XrtRunner(Box::new(XrtRunner::parse_leniently(words)))
        }
        Some(first) if first.contains('.') && Path::new(first).is_file() => {
            let hint = format!("`{first}` is a file, not a command; did you mean `kernmux run {first}`?");
            Cli::command().error(ErrorKind::InvalidSubcommand, hint).exit()
        }
        _ => Invocation::Kernmux(Cli::parse_from(words).command),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_consistent() {
        Cli::command().debug_assert();
        XrtRunner::command().debug_assert();
    }
}
