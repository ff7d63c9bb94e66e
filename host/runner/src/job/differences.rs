//! Compares the outputs of two jobs.

use super::engine::Engine;
use crate::Result;
use crate::data::{Comparison, Tolerance};
use crate::error::refuse;
use crate::report::Failure;

/// How `other`'s outputs differ from `own`'s. An output is a buffer that both have and that is the user's to see.
pub(super) fn between(own: &Engine, other: &Engine) -> Result<Vec<Failure>> {
    let (mut failures, mut unmatched, mut matched) = (Vec::new(), None, false);
    for (position, buffer) in own.plan.buffers.iter().enumerate() {
        if buffer.is_input() || (buffer.is_scratch() && buffer.binding.is_none()) || own.stored(position).is_err() {
            continue;
        }
        let Ok(twin) = other.plan.buffer_named(&buffer.name) else {
            unmatched = Some(&buffer.name);
            continue;
        };
        matched = true;
        let check = own.contents[position].check.as_ref();
        let mut comparison =
            Comparison::new(own.element(position), check.map_or(Tolerance::default(), |check| check.tolerance), 0);
        own.read(position, |want| {
            other.read(twin, |got| {
                if want.len() != got.len() {
                    refuse!("`{}` has {} bytes in one job and {} in the other", buffer.name, want.len(), got.len());
                }
                comparison.feed(got, want);
                Ok(())
            })
        })?;
        failures.extend(comparison.failure(&buffer.name, "compare", 0));
    }
    match unmatched {
        Some(name) if !matched => {
            refuse!("the two jobs have no output in common: {} has no `{name}`", other.plan.recipe.name())
        }
        _ => Ok(failures),
    }
}
