//! Joins a profile's bindings and traces to the recipe.

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use super::resources::Named;
use super::{Buffer, Contents, Execution, Run, executions};
use crate::document::{Binding, Profile, Trace};
use crate::json::Remarks;
use crate::{Result, spelling};

/// Checks all that can be checked with no recipe.
pub(crate) fn check_profile_alone(profile: Profile, remarks: &mut Remarks) -> Result<()> {
    let executions = executions::resolve(profile.execution, profile.executions, remarks)?;
    bind(profile.bindings, &mut Named::new("buffer"), &executions, false, remarks).map(drop)
}

pub(super) fn attach_traces(traces: &[Trace], runs: &mut [Run], remarks: &mut Remarks) {
    for (at, trace) in traces.iter().enumerate() {
        let mut named = runs.iter_mut().filter(|run| run.name == trace.name).peekable();
        if named.peek().is_none() {
            remarks.warn(format_args!("dtrace[{at}]"), format_args!("no run is named `{}`", trace.name));
        }
        named.for_each(|run| run.trace_script = Some(trace.file.clone()));
    }
}

/// Gives each buffer its binding, and returns those sizes that are known with no artifact opened.
pub(super) fn bind(
    bindings: Vec<Binding>,
    buffers: &mut Named<Buffer>,
    executions: &[Execution],
    has_recipe: bool,
    remarks: &mut Remarks,
) -> Result<Vec<Option<u64>>> {
    let references: HashSet<String> =
        bindings.iter().filter_map(|binding| binding.validate.as_ref()?.name.clone()).collect();
    let validated = executions.iter().any(Execution::validates);
    let declared = buffers.list.len();
    for (at, binding) in bindings.into_iter().enumerate() {
        let (name, place) = (&binding.name, format!("bindings[{at}]"));
        let position = buffers.find(name).unwrap_or_else(|| {
            if has_recipe && !references.contains(name) {
                let choices = fmt::from_fn(|f| {
                    f.write_str(&spelling::choices(
                        name,
                        buffers.list[..declared].iter().map(|buffer| buffer.name.as_str()),
                    ))
                });
                remarks.warn(
                    &place,
                    format_args!("no run gets this binding: the recipe declares no buffer `{name}`; {choices}"),
                );
            }
            // With no recipe to say otherwise, a buffer may be shared.
            buffers.push(name.clone(), Buffer { name: name.clone(), shared: !has_recipe, ..Buffer::default() })
        });
        if buffers.list[position].binding.is_some() {
            remarks.warn(&place, format_args!("there is already a binding `{name}`, so this one is ignored"));
            continue;
        }
        if binding.validate.is_some() && !validated {
            let advice = "add an execution with `\"mode\": \"validate\"`";
            remarks.warn(format_args!("{place}.validate"), format_args!("no execution validates `{name}`; {advice}"));
        }
        buffers.list[position].binding = Some((at, Box::new(binding)));
    }
    let contents = Contents::of_all(&buffers.list, None, has_recipe, remarks)?;
    Ok(contents.into_iter().map(|contents| contents.size).collect())
}

/// Warns of the buffers that a run with a range would lack. NPU recipes do start kernels with such buffers.
pub(super) fn warn_of_unbound(runs: &[Run], buffers: &[Buffer], remarks: &mut Remarks) {
    let arguments = runs.iter().filter(|run| run.range.is_some()).flat_map(|run| &run.arguments);
    let used: BTreeSet<usize> = arguments.filter_map(|argument| Some(argument.value.slice()?.buffer)).collect();
    for Buffer { name, .. } in
        used.into_iter().map(|at| &buffers[at]).filter(|own| own.size.is_none() && own.binding.is_none())
    {
        remarks.warn("bindings", format_args!("buffer `{name}` has no binding, and no `size` in the recipe"));
    }
}
