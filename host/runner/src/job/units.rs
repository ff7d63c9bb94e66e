//! Reads a context's programs, and groups those that are built together. This needs no device.

use kernmux_runtime::json::{ExecutableOptions, format};
use kernmux_runtime::{BuildOptions, Source};

use crate::options::split_options;
use crate::overrides::MarkerUse;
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
    let markers = if options.marker_span.is_some() { MarkerUse::MidEnd } else { options.overrides.markers };
    markers.apply(&mut words);
    BuildOptions {
        options: words,
        folder: artifacts.root(),
        no_specialise: options.no_specialise,
        snapshots: options.overrides.snapshots.clone(),
        ..Default::default()
    }
}

/// Reads the program that is the artifact `name`.
pub(crate) fn read(artifacts: &Artifacts, name: &str) -> Result<Source> {
    match artifacts.path(name)? {
        Some(path) => Ok(Source::read(&path)?),
        None => Ok(Source { folder: artifacts.root(), ..Source::new(name, artifacts.read(name)?) }),
    }
}
