//! Loads each context's programs, and finds the recipe's kernels in them.

use kernmux_runtime::json::format;
use kernmux_runtime::{Device, Executable, KMX_FORMAT, Kernel, Kmx, Program, Source};

use super::clock;
use super::devices::Devices;
use super::timeline::Timeline;
use super::units::{Unit, fit_markers, is_source_code};
use crate::error::refuse;
use crate::options::split_options;
use crate::plan::{self, Plan, Target};
use crate::{Artifacts, Options, Result};

/// Formats that a compiler takes, and in which no macro is left.
const PREPROCESSED: [&str; 4] = [format::SPIRV, format::LLVM, format::PTX, KMX_FORMAT];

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
            let mut units = units.map_err(|error| plan.in_recipe(&context.place, error))?;
            let mut loaded = Vec::new();
            for unit in &mut units {
                let start = clock::now();
                // SAFETY: the caller's duty.
                loaded.extend(unsafe { load_unit(unit, device, options) }?);
                timeline.compiled(&unit.sources[0].name, start);
            }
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
        let code = sources.filter(|source| is_source_code(source));
        let mut texts: Vec<_> =
            code.map(|source| (source.name.clone(), String::from_utf8_lossy(&source.bytes).into_owned())).collect();
        texts.dedup();
        texts
    }

    /// Why the caller's compile options, or the macros among them, change no program, if that is so.
    pub fn unused_options(&self, devices: &Devices, options: &Options) -> Result<Option<String>> {
        let (text, words) = (options.compile_options.trim(), split_options(&options.compile_options)?);
        if words.is_empty() {
            return Ok(None);
        }
        let mut compiled = Vec::new();
        for (context, &site) in self.contexts.iter().zip(&devices.of_context) {
            let sources = context.iter().flat_map(|(_, units)| units).flat_map(|unit| &unit.sources);
            compiled.extend(sources.filter_map(|source| compiled_format(source, &devices.list[site])));
        }
        let has_macros = words.iter().any(|word| word.starts_with("-D"));
        Ok(if compiled.is_empty() {
            Some(format!("the options `{text}` have no effect, because every program is a binary"))
        } else if has_macros && compiled.iter().all(|format| PREPROCESSED.contains(&format.as_str())) {
            Some(format!("the macros in `{text}` have no effect, because no program is source code"))
        } else {
            None
        })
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

/// # Safety
/// The unit's programs are trusted.
unsafe fn load_unit(unit: &mut Unit, device: &Device, options: &Options) -> Result<Vec<Program>> {
    // Where a compiler is needed and there is none, loading says so.
    let format = unit.binary(device.plugin()).is_none().then(|| device.plugin().recognise(&unit.sources[0]).format);
    let compiler = format.and_then(|format| device.compiler(&format).ok());
    if let Some(compiler) = &compiler {
        fit_markers(&mut unit.options, compiler, options);
    }
    // SAFETY: the caller's duty.
    let load = |sources: &[Source]| unsafe { Program::load(device, sources, &unit.options) };
    Ok(match &compiler {
        Some(compiler) => unit.build(compiler, load)?,
        None => vec![load(&unit.sources)?],
    })
}

/// The format of a program, unless `device` runs it with no compiler.
fn compiled_format(source: &Source, device: &Device) -> Option<String> {
    let source = device.plugin().recognise(source);
    let holds_binary = || Kmx::from_bytes(&source.bytes).is_ok_and(|kmx| kmx.best_for(&device.info().machine).is_ok());
    let is_finished = source.is_native() || (source.format == KMX_FORMAT && holds_binary());
    (!is_finished).then_some(source.format)
}
