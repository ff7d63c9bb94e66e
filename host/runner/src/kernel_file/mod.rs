//! Jobs that start from a kernel file alone: run with arguments from the command line, or written out as documents.

mod arguments;
mod draft;
mod headers;
mod init;

use std::path::{Path, PathBuf};

use kernmux_runtime::json::Signature;
use kernmux_runtime::{KMX_FORMAT, Kmx, Registry, Source};

pub use init::init;

use crate::document::{self, Execution, Mode, Profile, Recipe, Validate};
use crate::error::refuse;
use crate::job::{default_device, units};
use crate::options::split_options;
use crate::{Artifacts, Dialect, Documents, Error, Options, Result, json, spelling};

/// Whether the name is a program's, and so not a recipe's. `targets` may have languages of their own.
pub fn is_kernel_file(file: &Path, targets: &[String]) -> bool {
    let source = Source::new(file.to_string_lossy(), []);
    let mut compilers = targets.iter().filter_map(|target| Registry::global().compiler(target).ok());
    !source.is_native() || compilers.any(|compiler| !compiler.plugin().recognise(&source).is_native())
}

/// One run of one kernel, with no recipe and no profile.
#[derive(Clone, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "internal")]
pub struct KernelJob {
    /// The source file, or a `.kmx`.
    pub file: PathBuf,
    /// The folder of the files that compile options name. By default, that of `file`.
    pub folder: Option<PathBuf>,
    /// The kernel, if the file has several.
    pub kernel: Option<String>,
    /// The number of work-items, in 1 to 3 dimensions.
    pub global: Vec<u64>,
    /// The size of a work-group. By default the backend chooses.
    pub local: Option<Vec<u64>>,
    /// Each parameter's name or index, with its value: a number, `A,B,...` for a vector, `bytes:HEX`, a file,
    /// `zeros:COUNT`, `random:COUNT`, `local:BYTES` or `null`.
    pub arguments: Vec<(String, String)>,
    /// Parameters, with the files that they should equal afterwards.
    pub expected: Vec<(String, PathBuf)>,
    /// The absolute tolerance of those checks.
    pub atol: Option<f64>,
    /// Their relative tolerance.
    pub rtol: Option<f64>,
    /// Their tolerance in representable values.
    pub ulp: Option<u64>,
    /// The mode in which to time it. This is not [`Options::mode`], which would leave the checks out.
    pub mode: Option<Mode>,
}

impl KernelJob {
    /// The equivalent documents, in which each buffer has its parameter's name. This compiles the file, for its
    /// signatures, and runs nothing.
    pub fn documents(&self, options: &Options) -> Result<(Documents, Artifacts)> {
        let file = KernelFile::open(&self.file, self.folder.as_deref(), options)?;
        let shown = self.file.display().to_string();
        let signature = file.kernel(self.kernel.as_deref()).map_err(|error| error.about(&shown))?;
        let mut given = arguments::Given::new(signature, file.artifacts.clone());
        given.take_all(&self.arguments)?;
        for (name, golden) in &self.expected {
            let (atol, rtol, ulp) = (self.atol.unwrap_or(0.0), self.rtol.unwrap_or(0.0), self.ulp.unwrap_or(0));
            let taken = given.expect(name, golden, Validate { atol, rtol, ulp, ..Validate::default() });
            taken.map_err(|error| error.about(format_args!("--expect {name}")))?;
        }
        let arguments::Given { buffers, bindings, run, artifacts, .. } = given;
        let program = document::Program { file: file.name.clone(), ..Default::default() };
        let kernels = vec![document::Kernel { name: signature.name.clone(), ..Default::default() }];
        let (kernel, global, local) = (Some(signature.name.clone()), Some(self.global.clone()), self.local.clone());
        let recipe = Recipe {
            header: Some(document::Header { program: Some(program), ..Default::default() }),
            resources: document::Resources { buffers, kernels, ..Default::default() },
            execution: document::Graph { runs: vec![document::Run { kernel, global, local, ..run }] },
            ..Default::default()
        };
        let profile = Profile { bindings, executions: self.executions(options), ..Default::default() };
        let source = json::Source::unwritten(shown);
        Ok((Documents::checked((recipe, source.clone()), (profile, source), Dialect::Kernmux)?, artifacts))
    }

    /// The check comes first, on fresh data. The kernel runs again only if timing was asked for.
    fn executions(&self, options: &Options) -> Vec<Execution> {
        let checked = (!self.expected.is_empty()).then_some(Mode::Validate);
        let timed = self.mode.or((checked.is_none() || options.iterations.is_some()).then_some(Mode::Latency));
        let modes = checked.into_iter().chain(timed.filter(|&mode| Some(mode) != checked));
        modes.map(|mode| Execution { mode, ..Default::default() }).collect()
    }
}

/// A program, and the kernels in it.
struct KernelFile {
    /// Its name among `artifacts`.
    name: String,
    artifacts: Artifacts,
    source: Source,
    signatures: Vec<Signature>,
}

impl KernelFile {
    fn open(path: &Path, folder: Option<&Path>, options: &Options) -> Result<Self> {
        let name = path.display().to_string();
        let artifacts = Artifacts::folder(folder.or(path.parent()).unwrap_or(path)).with_file(&name, path);
        let mut source = units::read(&artifacts, &name)?;
        if let Some(device) = options.device.as_deref().filter(|_| source.is_native()) {
            source = Registry::global().device(device)?.plugin().recognise(&source);
        }
        let signatures = if source.format == KMX_FORMAT {
            let kmx = Kmx::from_bytes(&source.bytes).map_err(|error| Error::from(error).about(&name))?;
            let first = kmx.binaries.first().map(|binary| binary.target.clone());
            let own = kmx.binaries.into_iter().filter(|binary| Some(&binary.target) == first.as_ref());
            own.map(|binary| binary.signatures).collect::<Option<Vec<_>>>().map(|all| all.concat())
        } else if source.is_native() {
            refuse!("{name}: it is neither source nor a .kmx file, and a device's own binary needs a recipe")
        } else {
            let mut build = units::build_options(split_options(&options.compile_options)?, &artifacts, options);
            let compiler = default_device(&source, options.device.as_deref())?.compiler(&source.format)?;
            units::fit_markers(&mut build, &compiler, options);
            compiler.compile(std::slice::from_ref(&source), &build)?.signatures().map(<[_]>::to_vec)
        };
        match signatures {
            None => refuse!("{name}: the parameters of its kernels are not known, so it needs a recipe"),
            Some(signatures) if signatures.is_empty() => refuse!("{name}: it has no kernels"),
            Some(signatures) => Ok(Self { name, artifacts, source, signatures }),
        }
    }

    fn kernel(&self, name: Option<&str>) -> Result<&Signature> {
        let names = || self.signatures.iter().map(|signature| signature.name.as_str());
        match (name, self.signatures.as_slice()) {
            (None, [only]) => Ok(only),
            (None, _) => refuse!("choose a kernel with --kernel; {}", spelling::choices("", names())),
            (Some(name), all) => (all.iter().find(|signature| signature.name == name)).ok_or_else(|| {
                Error::input(format!("there is no kernel `{name}`; {}", spelling::choices(name, names())))
            }),
        }
    }
}

/// What documents call a parameter: its name, or else its index.
fn parameter_name(signature: &Signature, index: usize) -> String {
    Some(signature.parameters[index].name.clone()).filter(|name| !name.is_empty()).unwrap_or_else(|| index.to_string())
}
