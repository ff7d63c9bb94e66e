//! Compiles a recipe's programs ahead of time, with the variants that its runs will want.

use kernmux_runtime::json::{Shape, Signature};
use kernmux_runtime::{Argument, KMX_FORMAT, Kmx, Known, Placement, Registry, WorkRange, launch_shape};

use crate::error::refuse;
use crate::job::launches::{plain_argument, ranges};
use crate::job::programs::Unit;
use crate::json::Remarks;
use crate::plan::{Contents, Plan, Run, Target, Value};
use crate::{Artifacts, Documents, Observer, Options, Result};

/// The size assumed of a buffer whose size the documents do not give.
const ANY_SIZE: u64 = u64::MAX;

/// A `.kmx` file that holds, for each target, every kernel of the recipe's programs in its general form, and the
/// variants specialised for the recipe's runs. This opens no device.
pub fn compile_recipe(
    documents: &Documents,
    artifacts: &Artifacts,
    targets: &[String],
    options: &Options,
    observer: &dyn Observer,
) -> Result<Vec<u8>> {
    let plan = &documents.plan;
    let contents =
        Contents::of_all(&plan.buffers, Some(artifacts), true, &mut Remarks::new(&plan.profile, options.dialect))?;
    let (ranges, mut binaries) = (ranges(plan, options)?, Vec::new());
    for target in targets {
        let compiler = Registry::global().compiler(target)?;
        let before = binaries.len();
        for (position, context) in plan.contexts.iter().enumerate() {
            let backend = compiler.plugin().name();
            if context.device.as_ref().is_some_and(|device| device.split(':').next() != Some(backend)) {
                continue;
            }
            for unit in Unit::all(context, backend, artifacts, options)
                .map_err(|error| plan.in_recipe(&context.place, error))?
            {
                if let Some(binary) =
                    unit.sources.iter().find(|source| source.is_native() || source.format == KMX_FORMAT)
                {
                    observer.warning(&format!("{} is already a binary, and is left out", binary.name));
                    continue;
                }
                let module = compiler.compile(&unit.sources, &unit.options)?;
                let mut shapes = Vec::new();
                for (at, run) in plan.runs.iter().enumerate().filter(|_| !options.no_specialise) {
                    let own = matches!(run.target, Target::Kernel(kernel) if plan.kernels[kernel].context == position && !plan.kernels[kernel].builtin);
                    let signature = module
                        .signatures()
                        .unwrap_or_default()
                        .iter()
                        .find(|kernel| kernel.name == plan.target_name(run));
                    if let Some((signature, range)) = signature.zip(ranges[at]).filter(|_| own) {
                        let shape = shape(plan, &contents, run, range, signature, unit.keeps_signs());
                        shapes
                            .push(shape.map_err(|error| plan.in_recipe(format_args!("execution.runs[{at}]"), error))?);
                    }
                }
                binaries.push(module.create_binary_for(&shapes)?);
            }
        }
        if binaries.len() == before {
            refuse!("{}: none of its programs is source for the target {target}", plan.recipe.name());
        }
    }
    Ok(Kmx { binaries }.to_bytes())
}

/// What is known of a run before any buffer exists.
fn shape(
    plan: &Plan,
    contents: &[Contents],
    run: &Run,
    range: WorkRange,
    signature: &Signature,
    keeps_signs: bool,
) -> Result<Shape> {
    let (wanted, indices) = (signature.parameters.len(), run.arguments.iter().map(|argument| argument.index as usize));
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
        let buffer = &plan.buffers[slice.buffer];
        if buffer.image.is_none() {
            let bytes = slice.range(&buffer.name, contents[slice.buffer].size.unwrap_or(ANY_SIZE))?;
            let (offset, size) = (bytes.start, bytes.end - bytes.start);
            *known = Known::Buffer(Placement { allocation: slice.buffer, offset, size, shared: buffer.shared });
        }
    }
    Ok(launch_shape(signature, range, &known)?)
}
