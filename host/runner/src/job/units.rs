//! Reads a context's programs, and groups those that are built together. This needs no device.

use kernmux_runtime::json::{ExecutableOptions, format};
use kernmux_runtime::{BuildOptions, Compiler, ErrorKind, KMX_FORMAT, Plugin, Source};

use crate::options::split_options;
use crate::overrides::{MARKER_OPTION, MarkerUse};
use crate::{Artifacts, Options, Result, plan};

/// Formats that are text, and so say whether an integer parameter is signed.
const SOURCE_CODE: [&str; 3] = [format::OPENCL_C, format::CM, format::CUDA];
/// Formats that become one LLVM module, and so can be linked with each other.
const LINKABLE: [&str; 3] = [format::OPENCL_C, format::SPIRV, format::LLVM];

/// Programs that are compiled and linked together.
pub(crate) struct Unit {
    pub sources: Vec<Source>,
    pub options: BuildOptions,
}

impl Unit {
    /// The units of `context` on a backend. Those made for that backend come first, so that their kernels win.
    pub fn all(context: &plan::Context, backend: &str, artifacts: &Artifacts, options: &Options) -> Result<Vec<Self>> {
        let own: Vec<_> =
            context.programs.iter().filter(|program| program.backend.as_deref() == Some(backend)).collect();
        // A backend's own programs stand in for an xclbin.
        let common = context
            .programs
            .iter()
            .filter(|program| program.backend.is_none() && (own.is_empty() || !context.is_xclbin));
        let (added, mut units) = (split_options(&options.compile_options)?, Vec::<Self>::new());
        for program in own.iter().copied().chain(common) {
            let source = read(artifacts, &program.file)?;
            let words = [program.options.as_slice(), &added].concat();
            let build = BuildOptions {
                executable: ExecutableOptions {
                    qos: context.qos.clone().unwrap_or_default(),
                    ..ExecutableOptions::default()
                },
                ..build_options(words, artifacts, options)
            };
            let joins = |unit: &&mut Self| unit.options.options == build.options && unit.links_with(&source);
            match units.iter_mut().find(joins) {
                Some(unit) => unit.sources.push(source),
                None => units.push(Self { sources: vec![source], options: build }),
            }
        }
        Ok(units)
    }

    /// Whether its signatures tell signed integers from unsigned ones.
    pub fn keeps_signs(&self) -> bool {
        self.sources.iter().all(is_source_code)
    }

    /// The first of its programs that is a binary to `plugin`. Then all of them are.
    pub fn binary(&self, plugin: &Plugin) -> Option<&Source> {
        self.sources.iter().find(|source| plugin.recognise(source).is_native() || source.format == KMX_FORMAT)
    }

    /// What `make` gives for all its programs together or, if they do not link, for each of its [`parts`](Self::parts).
    pub fn build<T>(
        &self,
        compiler: &Compiler,
        mut make: impl FnMut(&[Source]) -> kernmux_runtime::Result<T>,
    ) -> kernmux_runtime::Result<Vec<T>> {
        match make(&self.sources) {
            Err(cause) if cause.kind() == ErrorKind::CompileFailed && self.sources.len() > 1 => {
                self.parts(compiler)?.iter().map(|part| make(part)).collect()
            }
            whole => Ok(vec![whole?]),
        }
    }

    /// Groups that build and that hold every kernel, for programs that define the same name. Each is tried alone, with
    /// one other, with all others but one, and at last ahead of all others, which gives the error if it has one.
    fn parts(&self, compiler: &Compiler) -> kernmux_runtime::Result<Vec<Vec<Source>>> {
        let options = BuildOptions { snapshots: None, ..self.options.clone() };
        let (count, mut parts, mut placed) = (self.sources.len(), Vec::new(), Vec::new());
        for program in 0..count {
            if placed.contains(&program) {
                continue;
            }
            let others: Vec<_> = (0..count).filter(|&other| other != program).collect();
            let one = others.iter().map(|&other| vec![other]).filter(|_| count > 2);
            let all_but_one =
                (0..others.len()).map(|at| [&others[..at], &others[at + 1..]].concat()).filter(|_| count > 3);
            for partners in [Vec::new()].into_iter().chain(one).chain(all_but_one).chain([others.clone()]) {
                let members = [&[program], &partners[..]].concat();
                let sources: Vec<_> = members.iter().map(|&member| self.sources[member].clone()).collect();
                // Only a finished binary shows that no function is missing.
                let binary = match compiler.build(&sources, &options) {
                    Err(cause) if cause.kind() == ErrorKind::CompileFailed && members.len() < count => continue,
                    built => built?,
                };
                // Some drivers do not load a library of functions alone.
                if binary.signatures.is_none_or(|kernels| !kernels.is_empty()) {
                    parts.push(sources);
                }
                placed.extend(members);
                break;
            }
        }
        Ok(parts)
    }

    fn links_with(&self, other: &Source) -> bool {
        let formats = [&self.sources[0].format, &other.format];
        formats[0] == formats[1] || formats.iter().all(|format| LINKABLE.contains(&format.as_str()))
    }
}

pub(super) fn is_source_code(source: &Source) -> bool {
    SOURCE_CODE.contains(&source.format.as_str())
}

/// How to build with these option words.
pub(crate) fn build_options(mut words: Vec<String>, artifacts: &Artifacts, options: &Options) -> BuildOptions {
    marker_use(options).apply(&mut words);
    BuildOptions {
        options: words,
        folder: artifacts.root(),
        no_specialise: options.no_specialise,
        snapshots: options.overrides.snapshots.clone(),
        ..Default::default()
    }
}

/// Takes back the markers that `options` imply if `compiler` has none, since it would refuse a flag that nobody gave.
pub(crate) fn fit_markers(build: &mut BuildOptions, compiler: &Compiler, options: &Options) {
    let has_markers = compiler.info().options.iter().any(|option| option.name == MARKER_OPTION);
    if marker_use(options) == MarkerUse::MidEnd && !has_markers {
        log::warn!("the compiler for {} has no markers, so the work of its kernels is not counted", compiler.target());
        MarkerUse::Off.apply(&mut build.options);
    }
}

fn marker_use(options: &Options) -> MarkerUse {
    if options.marker_span.is_some() { MarkerUse::MidEnd } else { options.overrides.markers }
}

/// Reads the program that is the artifact `name`.
pub(crate) fn read(artifacts: &Artifacts, name: &str) -> Result<Source> {
    match artifacts.path(name)? {
        Some(path) => Ok(Source::read(&path)?),
        None => Ok(Source { folder: artifacts.root(), ..Source::new(name, artifacts.read(name)?) }),
    }
}
