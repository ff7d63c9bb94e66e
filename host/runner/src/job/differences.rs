//! Compares the outputs of two jobs.

use super::engine::{Engine, parameters};
use super::pointers::Relocation;
use crate::data::{Comparison, Tolerance};
use crate::document::BufferKind;
use crate::error::refuse;
use crate::report::Failure;
use crate::{Observer, Result};

/// How `other`'s outputs differ from `own`'s.
pub(super) fn between(own: &Engine, other: &Engine, observer: &dyn Observer) -> Result<Vec<Failure>> {
    let (writable, relocation) = (writable(own), Relocation::new(other, own));
    let results = results(own, &writable);
    let name = |position: usize| &own.plan.buffers[position].name;
    let with_twin = |position| Some((position, other.plan.buffer_named(name(position)).ok()?));
    let mut pairs: Vec<_> = results.iter().copied().filter_map(with_twin).collect();
    if let (Some(&first), []) = (results.first(), &pairs[..]) {
        refuse!("the two jobs have no output in common: {} has no `{}`", other.plan.recipe.name(), name(first));
    }

    // A recipe may call a buffer an input though a kernel writes it.
    let inputs = (0..writable.len()).filter(|&position| writable[position] && own.plan.buffers[position].is_input());
    let size = |engine: &Engine, position| engine.stored(position).ok().map(|store| store.size());
    pairs.extend(inputs.filter_map(with_twin).filter(|&(position, twin)| size(own, position) == size(other, twin)));
    if !pairs.iter().any(|&(position, _)| writable[position]) {
        let recipe = own.plan.recipe.name();
        observer.warning(&format!("{recipe}: no results are compared, because no run is known to write a buffer"));
    }

    let compare = |(position, twin): (usize, usize)| {
        let tolerance = own.contents[position].check.as_ref().map_or(Tolerance::default(), |check| check.tolerance);
        let mut comparison = Comparison::new(own.element(position), tolerance, 0);
        own.read(position, |want| {
            other.read(twin, |got| {
                if want.len() != got.len() {
                    refuse!("`{}` has {} bytes in one job and {} in the other", name(position), want.len(), got.len());
                }
                comparison.feed(&relocation.apply(got, want), want);
                Ok(comparison.failure(name(position), "compare", 0))
            })
        })
    };
    pairs.into_iter().map(compare).filter_map(Result::transpose).collect()
}

/// The buffers, other than inputs, that hold a job's results. Two sound builds may leave different things in the
/// internal ones that have no binding, so those count only if the runs write no other.
fn results(engine: &Engine, writable: &[bool]) -> Vec<usize> {
    let buffers = &engine.plan.buffers;
    let (hidden, mut results): (Vec<_>, Vec<_>) = (0..buffers.len())
        .filter(|&position| !buffers[position].is_input() && engine.stored(position).is_ok())
        .partition(|&position| buffers[position].is_scratch() && buffers[position].binding.is_none());
    if !results.iter().any(|&position| writable[position]) {
        let holds_data = |&position: &usize| writable[position] && buffers[position].kind != BufferKind::Debug;
        results.extend(hidden.into_iter().filter(holds_data));
    }
    results
}

/// For each buffer, whether a run can write it. Where there is no signature, the recipe is believed.
fn writable(engine: &Engine) -> Vec<bool> {
    let buffers = &engine.plan.buffers;
    let mut writable = vec![false; buffers.len()];
    for link in engine.contents.iter().flat_map(|contents| &contents.links) {
        writable[link.buffer] = true;
    }
    for (position, parameter) in engine.plan.runs.iter().flat_map(|run| parameters(run, &engine.programs)) {
        let read_only = parameter.map_or(buffers[position].is_input(), |parameter| parameter.read_only);
        writable[position] |= !read_only && engine.stored(position).is_ok();
    }
    writable
}
