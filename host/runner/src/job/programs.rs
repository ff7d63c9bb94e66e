//! Loads each context's programs, and finds the recipe's kernels in them.

use kernmux_runtime::json::{ExecutableOptions, format};
use kernmux_runtime::{BuildOptions, Device, Executable, Kernel, Program, Source};

use super::clock;
use super::devices::Devices;
use super::timeline::Timeline;
use crate::error::refuse;
use crate::plan::{self, Plan, Target};
use crate::{Artifacts, MarkerUse, Options, Result, split_options};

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
                executable: ExecutableOptions { qos: context.qos.clone().unwrap_or_default() },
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
        self.sources.iter().all(|source| SOURCE_CODE.contains(&source.format.as_str()))
    }

    fn links_with(&self, other: &Source) -> bool {
        let formats = [&self.sources[0].format, &other.format];
        formats[0] == formats[1] || formats.iter().all(|format| LINKABLE.contains(&format.as_str()))
    }
}

/// How to build with these option words.
pub(crate) fn build_options(mut words: Vec<String>, artifacts: &Artifacts, options: &Options) -> BuildOptions {
    let markers = if options.marker_span.is_some() { MarkerUse::MidEnd } else { options.markers };
    markers.apply(&mut words);
    BuildOptions {
        options: words,
        folder: artifacts.root(),
        no_specialise: options.no_specialise,
        snapshots: options.snapshots.clone(),
        ..Default::default()
    }
}

/// Reads a program, whose includes are looked for beside it.
pub(crate) fn read(artifacts: &Artifacts, name: &str) -> Result<Source> {
    let bytes = artifacts.read(name)?;
    Ok(match artifacts.path(name)? {
        Some(path) => Source {
            folder: std::path::absolute(&path).ok().and_then(|path| Some(path.parent()?.to_owned())),
            ..Source::new(path.display().to_string(), bytes)
        },
        None => Source { folder: artifacts.root(), ..Source::new(name, bytes) },
    })
}

/// A kernel of the recipe, on its device.
#[derive(Clone)]
pub(super) struct Loaded {
    pub kernel: Kernel,
    pub site: usize,
    pub keeps_signs: bool,
}

/// The loaded programs of a job.
pub(super) struct Programs {
    /// For each of the plan's kernels that a run uses.
    kernels: Vec<Option<Loaded>>,
    contexts: Vec<Option<(Program, Vec<Unit>)>>,
    pub header_uuid: Option<String>,
}

impl Programs {
    /// # Safety
    /// The plan's programs and control code are trusted.
    pub unsafe fn load(
        plan: &Plan,
        devices: &Devices,
        artifacts: &Artifacts,
        options: &Options,
        timeline: &mut Timeline,
    ) -> Result<Self> {
        let mut programs = Self { kernels: vec![None; plan.kernels.len()], contexts: Vec::new(), header_uuid: None };
        for (context, &site) in plan.contexts.iter().zip(&devices.of_context) {
            let device = &devices.list[site];
            let units = Unit::all(context, device.plugin().name(), artifacts, options);
            let units = units.map_err(|error| plan.in_recipe(&context.place, error))?;
            let load = |unit: &Unit| {
                let start = clock::now();
                // SAFETY: the caller's duty.
                let program = unsafe { Program::load(device, &unit.sources, &unit.options) }?;
                timeline.compiled(&unit.sources[0].name, start);
                Ok(program)
            };
            let loaded = units.iter().map(load).collect::<Result<Vec<_>>>()?;
            programs.contexts.push((!units.is_empty()).then(|| (Program::merge(loaded), units)));
        }
        for run in &plan.runs {
            let Target::Kernel(position) = run.target else { continue };
            if programs.kernels[position].is_none() {
                let wanted = &plan.kernels[position];
                let site = devices.of_context[wanted.context];
                // SAFETY: the caller's duty.
                let found = unsafe { programs.find(wanted, &devices.list[site], artifacts) };
                let (kernel, keeps_signs) = found
                    .map_err(|error| plan.in_recipe(format_args!("resources.kernels[{}]", wanted.declared), error))?;
                programs.kernels[position] = Some(Loaded { kernel, site, keeps_signs });
            }
        }
        if plan.contexts[0].is_xclbin && plan.contexts[0].place == "header" {
            programs.header_uuid = programs.executable(0).map(Executable::info).transpose()?.and_then(|info| info.uuid);
        }
        Ok(programs)
    }

    /// The kernel of a run, unless that calls a CPU function.
    pub fn of(&self, run: &plan::Run) -> Option<&Loaded> {
        match run.target {
            Target::Kernel(position) => self.kernels[position].as_ref(),
            Target::Function(_) => None,
        }
    }

    /// The first finished binary of a context.
    pub fn executable(&self, context: usize) -> Option<&Executable> {
        self.contexts[context].as_ref()?.0.executables().next()
    }

    /// The name and the text of each program that is source code.
    pub fn texts(&self) -> Vec<(String, String)> {
        let sources = self.contexts.iter().flatten().flat_map(|(_, units)| units).flat_map(|unit| &unit.sources);
        let code = sources.filter(|source| SOURCE_CODE.contains(&source.format.as_str()));
        let mut texts: Vec<_> =
            code.map(|source| (source.name.clone(), String::from_utf8_lossy(&source.bytes).into_owned())).collect();
        texts.dedup();
        texts
    }

    /// Tells the log how each kernel was optimised.
    pub fn log_remarks(&self) {
        if log::log_enabled!(log::Level::Info) {
            for remark in self.contexts.iter().flatten().flat_map(|(program, _)| program.remarks()) {
                log::info!("kernel `{}`: {}", remark.kernel, remark.message);
            }
        }
    }

    /// # Safety
    /// The kernel's control code is trusted.
    unsafe fn find(&self, wanted: &plan::Kernel, device: &Device, artifacts: &Artifacts) -> Result<(Kernel, bool)> {
        if wanted.builtin {
            return Ok((device.builtin_kernel(&wanted.instance)?, true));
        }
        let Some((program, units)) = &self.contexts[wanted.context] else {
            refuse!(
                "none of the programs is for the backend `{}`; choose another with --device",
                device.plugin().name()
            );
        };
        // Control code drives a device's own binary, and means nothing to a program that stands in for that.
        let native = units.iter().flat_map(|unit| &unit.sources).any(Source::is_native);
        let kernel = match wanted.control_code.as_ref().filter(|_| native) {
            // SAFETY: the caller's duty.
            Some(file) => unsafe { program.kernel_with_control_code(&wanted.instance, &artifacts.read(file)?) },
            None => program.kernel(&wanted.instance),
        };
        Ok((kernel?, units.iter().all(Unit::keeps_signs)))
    }
}
