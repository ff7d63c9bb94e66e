//! Resolves a recipe's runs.

use kernmux_runtime::WorkRange;

use super::arguments::Place;
use super::resources::Resources;
use super::{Argument, Buffer, Run, Target, Value};
use crate::error::refuse;
use crate::json::Remarks;
use crate::{Result, document, limits};

pub(super) fn resolve(written: Vec<document::Run>, resources: &Resources, remarks: &mut Remarks) -> Result<Vec<Run>> {
    if written.is_empty() {
        return Err(remarks.error("execution.runs", "there are no runs"));
    }
    let run = |(at, written): (usize, document::Run)| {
        let here = |error| remarks.error(format_args!("execution.runs[{at}]"), error);
        let (name, target) = target(&written, resources).map_err(here)?;
        let range = match (&written.global, written.local.as_deref(), written.offset.as_deref()) {
            (Some(global), local, offset) => {
                Some(work_range(global, local.unwrap_or_default(), offset.unwrap_or_default()).map_err(here)?)
            }
            (None, None, None) => None,
            _ => return Err(here(crate::Error::input("`local` and `offset` need a `global`"))),
        };
        let arguments = arguments(at, written, resources, remarks)?;
        Ok(Run { name, target, range, arguments, trace_script: None })
    };
    written.into_iter().enumerate().map(run).collect()
}

fn target(written: &document::Run, resources: &Resources) -> Result<(String, Target)> {
    let (kernel, name) = (written.kernel.as_ref(), written.name.as_ref());
    let Some(label) = name.or(kernel) else { refuse!("a run needs a `kernel`") };
    let target = match &written.place {
        Some(place) if place.eq_ignore_ascii_case("cpu") => Target::Function(resources.functions.position(label)?),
        _ => Target::Kernel(resources.kernels.position(kernel.unwrap_or(label))?),
    };
    Ok((label.clone(), target))
}

/// Checks a run's sizes against each other. An empty `local` or `offset` is not given.
pub(crate) fn work_range(global: &[u64], local: &[u64], offset: &[u64]) -> Result<WorkRange> {
    let range = WorkRange::new(global, local, offset)?;
    if global.iter().product::<u64>() > limits::WORK_ITEMS {
        refuse!("the global size {global:?} is above the limit of {} work-items", limits::WORK_ITEMS);
    }
    Ok(range)
}

fn arguments(
    run: usize,
    written: document::Run,
    resources: &Resources,
    remarks: &mut Remarks,
) -> Result<Vec<Argument>> {
    let buffers =
        written.arguments.into_iter().map(|entry| (entry.argidx, Value::of_argument(entry, &resources.buffers)));
    let constants = written.constants.into_iter().map(|entry| (entry.argidx, Value::of_constant(entry)));
    let buffers = buffers.enumerate().map(|(position, entry)| (Place { run, list: "arguments", position }, entry));
    let constants = constants.enumerate().map(|(position, entry)| (Place { run, list: "constants", position }, entry));
    let mut arguments = Vec::<Argument>::with_capacity(constants.len() + buffers.len());
    for (place, (index, value)) in constants.chain(buffers) {
        let argument = Argument { index, value: value.map_err(|error| remarks.error(place, error))?, place };
        if index >= limits::ARGUMENTS {
            return Err(
                remarks.error(place, format_args!("`argidx` {index} is above the limit of {}", limits::ARGUMENTS - 1))
            );
        }
        match arguments.binary_search_by_key(&index, |earlier| earlier.index) {
            Ok(earlier) => {
                remarks.lapse(place, format_args!("argument {index} is also given at {}", arguments[earlier].place))?;
                arguments[earlier] = argument;
            }
            Err(position) => arguments.insert(position, argument),
        }
    }
    Ok(arguments)
}

/// Checks sub-buffers against those sizes that the documents alone tell.
pub(super) fn check_slices(
    runs: &[Run],
    buffers: &[Buffer],
    sizes: &[Option<u64>],
    remarks: &mut Remarks,
) -> Result<()> {
    for argument in runs.iter().flat_map(|run| &run.arguments) {
        let Value::Buffer(slice) = argument.value else { continue };
        let (name, size) = (&buffers[slice.buffer].name, sizes[slice.buffer]);
        if let Some(size) = size {
            slice.range(name, size).map_err(|error| remarks.error(argument.place, error))?;
        }
        if slice.offset > 0 && (slice.size == 0 || Some(slice.size) == size) {
            remarks.warn(argument.place, format_args!("`offset` is ignored without a `size` below that of `{name}`"));
        }
    }
    Ok(())
}
