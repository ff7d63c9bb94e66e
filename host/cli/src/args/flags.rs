//! The flags of the commands that build or run a job.

use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kernmux_runner::internal::{Shard, mode_filter};
use kernmux_runner::{Level, Mode, Options};

use super::values::{self, Sizes};

#[derive(Args)]
pub struct Run {
    /// A recipe, or a kernel file to run with --global and --arg
    #[arg(value_name = "RECIPE|KERNEL_FILE", required_unless_present = "script")]
    pub file: Option<PathBuf>,
    /// The recipe's data, checks and iterations; with none it runs once
    #[arg(conflicts_with = "KernelFlags")]
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub job: JobFlags,
    /// Replace the iteration counts, except in validate mode
    #[arg(long, value_name = "N", value_parser = values::positive::<NonZeroU64>)]
    pub iterations: Option<NonZeroU64>,
    /// Keep only the executions of this mode
    #[arg(long, value_parser = mode(), ignore_case = true, default_value = "all")]
    pub mode: ModeFilter,
    /// Write the JSON report; `-` is stdout, which then holds nothing else
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write a buffer after the run: .npy, or else raw bytes
    #[arg(long, value_name = "NAME=FILE", value_parser = values::named_file)]
    pub save: Vec<(String, PathBuf)>,
    #[command(flatten, next_help_heading = "Profiling")]
    pub profiling: ProfilingFlags,
    #[command(flatten, next_help_heading = "Running a kernel file")]
    pub kernel: KernelFlags,
    #[command(flatten, next_help_heading = "Running a script")]
    pub script: ScriptFlags,
}

/// A mode, or `None` for all.
#[derive(Clone, Copy)]
pub struct ModeFilter(pub Option<Mode>);

/// Clap knows the choices, for help and for completions.
pub fn mode() -> impl TypedValueParser<Value = ModeFilter> {
    let names = PossibleValuesParser::new(["all", "default", "latency", "throughput", "validate"]);
    names.try_map(|name| mode_filter(&name).map(ModeFilter))
}

fn level() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(["graph", "layer", "event"]).try_map(|name| name.parse::<Level>())
}

#[derive(Args)]
pub struct JobFlags {
    /// BACKEND[:INDEX or part of the name]; by default the backend of the recipe's binaries, or else cpu
    #[arg(long)]
    pub device: Option<String>,
    /// The folder of programs and data; by default the recipe's
    #[arg(long)]
    pub dir: Option<PathBuf>,
    #[command(flatten)]
    pub build: BuildFlags,
    /// Stop a job that takes longer than this to prepare, or to run
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub timeout: Option<Duration>,
}

impl JobFlags {
    pub fn options(&self) -> Options {
        let mut options = self.build.options();
        options.device = self.device.clone();
        options
    }
}

#[derive(Args)]
pub struct BuildFlags {
    /// More compile options, split as a shell would
    #[arg(long, allow_hyphen_values = true)]
    options: Vec<String>,
    /// Compile each kernel for any launch, not for the recipe's own
    #[arg(long, alias = "no-specialize")]
    no_specialise: bool,
}

impl BuildFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.compile_options = self.options.join(" ");
        options.no_specialise = self.no_specialise;
        options
    }
}

#[derive(Args)]
pub struct ProfilingFlags {
    /// How finely to measure; by default the least that the other flags need
    #[arg(long, value_parser = level(), ignore_case = true)]
    pub level: Option<Level>,
    /// Write a timeline in Chrome's trace format, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write a self-contained page of the results
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Trace only the work between two marker counts
    #[arg(long, value_name = "A:B", value_parser = values::span)]
    pub marker_span: Option<Range<u64>>,
    /// Compare the times with an earlier report, and exit 1 on a regression
    #[arg(long, value_name = "REPORT")]
    pub baseline: Option<PathBuf>,
    /// How much slower than the baseline is still allowed
    #[arg(long, value_name = "PERCENT", value_parser = values::percent, default_value = "5", requires = "baseline")]
    pub max_regression: f64,
}

#[derive(Args)]
pub struct KernelFlags {
    /// Work-items in each dimension
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = values::sizes)]
    pub global: Option<Sizes>,
    /// Work-items in each group; by default the backend chooses
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = values::sizes, requires = "global")]
    pub local: Option<Sizes>,
    /// The kernel, if the file holds several
    #[arg(long, value_name = "NAME", requires = "global")]
    pub kernel: Option<String>,
    /// A parameter, by name or index: a number, A,B,... or bytes:HEX; a .npy or raw file, zeros:COUNT, random:COUNT or null; local:BYTES
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = values::assignment, requires = "global")]
    pub arguments: Vec<(String, String)>,
    /// What a buffer must hold afterwards
    #[arg(long = "expect", value_name = "NAME=FILE", value_parser = values::named_file, requires = "global")]
    pub expected: Vec<(String, PathBuf)>,
    /// The absolute tolerance of --expect
    #[arg(long, value_parser = values::non_negative, requires = "expected")]
    pub atol: Option<f64>,
    /// The relative tolerance of --expect
    #[arg(long, value_parser = values::non_negative, requires = "expected")]
    pub rtol: Option<f64>,
    /// The tolerance of --expect in units of the last place
    #[arg(long, requires = "expected")]
    pub ulp: Option<u64>,
}

#[derive(Args)]
#[group(conflicts_with_all = ["file", "KernelFlags"])]
pub struct ScriptFlags {
    /// A list of jobs, each with a process of its own; its id goes into the names of --save, --trace and --html files
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// How many jobs run at once [default: 1]
    #[arg(long, value_name = "N", value_parser = values::positive::<NonZeroUsize>, requires = "script")]
    pub threads: Option<NonZeroUsize>,
    /// How many more are prepared ahead [default: 0]
    #[arg(long, value_name = "N", requires = "script")]
    pub queue_limit: Option<usize>,
    /// Run only share I of N, counting from 0 [default: this task of a Slurm job array]
    #[arg(long, value_name = "I/N", requires = "script")]
    pub shard: Option<Shard>,
}

#[derive(Args)]
pub struct Init {
    /// The kernel's source
    pub kernel_file: PathBuf,
    /// Where to write recipe.json and profile.json
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    pub output: PathBuf,
    /// The device whose compiler reads the kernel's signature
    #[arg(long)]
    pub device: Option<String>,
    /// Compile options, which go into the recipe
    #[arg(long, allow_hyphen_values = true)]
    pub options: Vec<String>,
}

#[derive(Args)]
pub struct Check {
    /// A recipe; or a profile or a script, to check it alone
    pub recipe: PathBuf,
    /// The recipe's profile
    pub profile: Option<PathBuf>,
}

#[derive(Args)]
pub struct Compile {
    /// A recipe, or one or more source files to link
    #[arg(value_name = "SOURCE|RECIPE", required_unless_present_any = ["list_targets", "list_stages"])]
    pub inputs: Vec<PathBuf>,
    /// What to compile for; may be repeated
    #[arg(long = "target", value_name = "TARGET", required_unless_present_any = ["list_targets", "list_stages"])]
    pub targets: Vec<String>,
    /// The .kmx file, or the .spv file for `--target spirv` alone, or the snapshot; `-` is stdout
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["list_targets", "list_stages", "snapshot"])]
    pub output: Option<PathBuf>,
    /// The folder of a recipe's programs; by default the recipe's
    #[arg(long)]
    pub dir: Option<PathBuf>,
    #[command(flatten)]
    pub build: BuildFlags,
    /// Write the code as it is at this stage, in place of the binary
    #[arg(long, value_name = "STAGE")]
    pub snapshot: Option<String>,
    /// List the targets
    #[arg(long, exclusive = true)]
    pub list_targets: bool,
    /// List the snapshot stages, of the given targets or else of cpu:native
    #[arg(long, conflicts_with = "inputs")]
    pub list_stages: bool,
}

/// What `compare` and `sweep` share.
#[derive(Args)]
pub struct StudyFlags {
    /// The job
    pub recipe: PathBuf,
    /// Its data, and the tolerances within which outputs agree
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub job: JobFlags,
    /// Stop timing a pair of builds after this long, even if the answer is still open
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub time_limit: Option<Duration>,
    /// Time each build at least this often
    #[arg(long, value_name = "N", value_parser = values::positive::<NonZeroU64>)]
    pub iterations: Option<NonZeroU64>,
    /// Write the JSON report; `-` is stdout, which then holds nothing else
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

impl StudyFlags {
    pub fn documents(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.recipe].into_iter().chain(&self.profile)
    }
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    pub study: StudyFlags,
    /// A's device
    #[arg(long, value_name = "DEVICE")]
    pub a_device: Option<String>,
    /// B's device
    #[arg(long, value_name = "DEVICE")]
    pub b_device: Option<String>,
    /// More compile options for A
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub a_options: Vec<String>,
    /// More compile options for B
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub b_options: Vec<String>,
    /// Another recipe for B, run with the same profile
    #[arg(long, value_name = "FILE")]
    pub b_recipe: Option<PathBuf>,
    /// Exit 1 if B is slower than A by more than this
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub max_regression: Option<f64>,
    /// graph times only the whole job; layer times each run too; event, spans of work inside the runs as well
    #[arg(long, value_parser = level(), ignore_case = true, default_value = "event")]
    pub level: Level,
    /// Time only the spans of work between two marker counts
    #[arg(long, value_name = "A:B", value_parser = values::span)]
    pub marker_span: Option<Range<u64>>,
    /// Write a timeline of A and B in Chrome's trace format
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write a self-contained page of the results
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("axes").required(true).multiple(true))]
pub struct Sweep {
    #[command(flatten)]
    pub study: StudyFlags,
    /// Local sizes to try, such as 32,64,128 or 8x8,16x4
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = values::sizes, group = "axes")]
    pub local: Vec<Sizes>,
    /// A macro and the values to try, such as TILE=8,16,32; may be repeated
    #[arg(short = 'D', long, value_name = "NAME=VALUES", value_parser = values::assignment, group = "axes")]
    pub define: Vec<(String, String)>,
    /// Change the local size only of the runs with this name or kernel
    #[arg(long, value_name = "NAME", requires = "local")]
    pub run: Option<String>,
}
