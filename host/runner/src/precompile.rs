//! Compiles ahead of time: source files, or a recipe's programs with the variants that its runs will want.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kernmux_runtime::json::{Shape, Signature};
use kernmux_runtime::{
    Argument, Binary, Kmx, Known, Module, Placement, Plugin, Registry, Source, WorkRange, launch_shape,
};

use crate::error::refuse;
use crate::job::launches::{plain_argument, ranges};
use crate::job::units::{Unit, build_options};
use crate::options::split_options;
use crate::plan::{Contents, Plan, Run, Target, Value};
use crate::{Artifacts, Documents, Error, Options, Result};

/// The size assumed of a buffer whose size the documents do not give.
const ANY_SIZE: u64 = u64::MAX;

/// For each target, `files` linked into one program. `artifacts` has the files that compile options name.
pub fn compile_sources(
    files: &[PathBuf],
    artifacts: &Artifacts,
    targets: &[String],
    options: &Options,
) -> Result<Vec<Binary>> {
    let sources = files.iter().map(|file| Source::read(file)).collect::<Result<Vec<_>, _>>()?;
    let build = build_options(split_options(&options.compile_options)?, artifacts, options);
    let compilers = targets.iter().map(|target| Registry::global().compiler(target)).collect::<Result<Vec<_>, _>>()?;
    compilers.iter().map(|compiler| Ok(compiler.build(&sources, &build)?)).collect()
}

/// For each target, every kernel of the recipe's programs in its general form, and the variants specialised for the
/// recipe's runs. This opens no device.
pub fn compile_recipe(
    documents: &Documents,
    artifacts: &Artifacts,
    targets: &[String],
    options: &Options,
) -> Result<Vec<Binary>> {
    let plan = &documents.plan;
    let launches = Launches { plan, contents: plan.contents(artifacts)?.0, ranges: ranges(plan, options)? };
    let mut binaries = Vec::new();
    for target in targets {
        let compiler = Registry::global().compiler(target)?;
        let units = source_units(plan, compiler.plugin(), artifacts, options)?;
        if units.is_empty() {
            refuse!("{}: none of its programs is source for the target {target}", plan.recipe.name());
        }
        let mut origins = Vec::new();
        for (context, unit) in &units {
            let compile = |sources: &[Source]| Ok((sources.to_vec(), compiler.compile(sources, &unit.options)?));
            for (sources, module) in unit.build(&compiler, compile)? {
                origins.push(Origin::new(*context, &sources, unit, &module));
                let to_specialise = module.signatures().filter(|_| !options.no_specialise).unwrap_or_default();
                binaries.push(module.create_binary_for(&launches.shapes(
                    *context,
                    to_specialise,
                    unit.keeps_signs(),
                )?)?);
            }
        }
        refuse_clashes(plan, &origins)?;
    }
    Ok(binaries)
}

/// What one binary was made from, and the kernels in it.
struct Origin<'a> {
    context: usize,
    files: HashSet<String>,
    options: &'a [String],
    kernels: Vec<String>,
}

impl<'a> Origin<'a> {
    fn new(context: usize, sources: &[Source], unit: &'a Unit, module: &Module) -> Self {
        let files = sources.iter().map(|source| source.name.clone()).collect();
        let kernels = module.signatures().unwrap_or_default().iter().map(|kernel| kernel.name.clone()).collect();
        Self { context, files, options: &unit.options.options, kernels }
    }

    /// Whether a kernel that both have is the same in each.
    fn agrees_with(&self, other: &Self) -> bool {
        self.options == other.options && (self.files.is_subset(&other.files) || other.files.is_subset(&self.files))
    }
}

/// A `.kmx` knows no contexts, and gives each of them the first kernel of a name.
fn refuse_clashes(plan: &Plan, origins: &[Origin]) -> Result<()> {
    for kernel in plan.kernels.iter().filter(|kernel| !kernel.builtin) {
        let mut holders = origins.iter().filter(|origin| origin.kernels.contains(&kernel.instance));
        if let Some(first) = holders.clone().next()
            && let Some(own) = holders.find(|origin| origin.context == kernel.context)
            && !own.agrees_with(first)
        {
            let cause = Error::input(format!(
                "its kernel `{}` is built from other programs or options than that of `{}`, and a .kmx holds one \
                 kernel of a name; compile a file for each",
                kernel.instance, plan.contexts[first.context].place
            ));
            return Err(plan.in_recipe(&plan.contexts[own.context].place, cause));
        }
    }
    Ok(())
}

/// The contents of `file`: plain SPIR-V if its name says so, and otherwise a `.kmx`.
pub fn package(mut binaries: Vec<Binary>, file: &Path) -> Result<Vec<u8>> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv")) {
        return Ok(Kmx::new(binaries).to_bytes());
    }
    match binaries.pop() {
        Some(only) if binaries.is_empty() && only.target == "spirv" => Ok(only.bytes),
        _ => refuse!("{}: a .spv file holds one program for `--target spirv`; use .kmx", file.display()),
    }
}

/// What there is to compile for `plugin`, each with the position of its context.
fn source_units(plan: &Plan, plugin: &Plugin, artifacts: &Artifacts, options: &Options) -> Result<Vec<(usize, Unit)>> {
    let (backend, mut found) = (plugin.name(), Vec::new());
    for (position, context) in plan.contexts.iter().enumerate() {
        if context.device.as_ref().is_some_and(|device| device.split(':').next() != Some(backend)) {
            continue;
        }
        let units = Unit::all(context, backend, artifacts, options);
        for unit in units.map_err(|error| plan.in_recipe(&context.place, error))? {
            match unit.binary(plugin) {
                Some(binary) => log::warn!("{} is already a binary, and is left out", binary.name),
                None => found.push((position, unit)),
            }
        }
    }
    Ok(found)
}

/// What the documents tell of the runs before any buffer exists.
struct Launches<'a> {
    plan: &'a Plan,
    contents: Vec<Contents>,
    ranges: Vec<Option<WorkRange>>,
}

impl Launches<'_> {
    /// The shape of each run in `context` whose kernel is among `signatures`.
    fn shapes(&self, context: usize, signatures: &[Signature], keeps_signs: bool) -> Result<Vec<Shape>> {
        let mut shapes = Vec::new();
        for (at, (run, range)) in self.plan.runs.iter().zip(&self.ranges).enumerate() {
            let (Target::Kernel(kernel), &Some(range)) = (run.target, range) else { continue };
            let kernel = &self.plan.kernels[kernel];
            if kernel.context == context
                && !kernel.builtin
                && let Some(signature) = signatures.iter().find(|signature| signature.name == kernel.instance)
            {
                let shape = self.shape(run, range, signature, keeps_signs);
                shapes.push(shape.map_err(|error| self.plan.in_recipe(format_args!("execution.runs[{at}]"), error))?);
            }
        }
        Ok(shapes)
    }

    fn shape(&self, run: &Run, range: WorkRange, signature: &Signature, keeps_signs: bool) -> Result<Shape> {
        let (wanted, indices) =
            (signature.parameters.len(), run.arguments.iter().map(|argument| argument.index as usize));
        if !indices.clone().eq(0..wanted) {
            refuse!(
                "kernel `{}` has {wanted} parameters, and the run gives {:?}",
                signature.name,
                indices.collect::<Vec<_>>()
            );
        }
        let pairs = run.arguments.iter().zip(&signature.parameters);
        let plain = pairs.map(|(given, parameter)| plain_argument(&given.value, Some(parameter), keeps_signs));
        let plain = plain.collect::<Result<Vec<Argument>>>()?;
        let mut known: Vec<Known> = plain.iter().map(Argument::known).collect();
        for (known, given) in known.iter_mut().zip(&run.arguments) {
            let Value::Buffer(slice) = given.value else { continue };
            let buffer = &self.plan.buffers[slice.buffer];
            if buffer.image.is_none() {
                let bytes = slice.range(&buffer.name, self.contents[slice.buffer].size.unwrap_or(ANY_SIZE))?;
                let (offset, size) = (bytes.start, bytes.end - bytes.start);
                *known = Known::Buffer(Placement { allocation: slice.buffer, offset, size, shared: buffer.shared });
            }
        }
        Ok(launch_shape(signature, range, &known)?)
    }
}
