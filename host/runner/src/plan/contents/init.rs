//! A binding's `init`.

use super::{Contents, Link, Reader, byte_range, listed};
use crate::Result;
use crate::data::random::{Random, seed_of};
use crate::data::{Content, Dtype, Fill, Number, Pattern};
use crate::document::{Init, Pointer};
use crate::error::refuse;

impl Reader<'_, '_> {
    pub(super) fn fill(
        &mut self,
        init: &Init,
        name: &str,
        size: Option<u64>,
        dtype: Dtype,
        data: Option<Content>,
    ) -> Result<Option<Fill>> {
        let ways = [
            ("file", init.file.is_some()),
            ("stride", init.stride.is_some()),
            ("random", init.random),
            ("values", init.values.is_some()),
            ("pattern", init.pattern.is_some()),
        ];
        let way = self.first_of(&ways);
        let strays = [
            ("skip", "file", init.skip > 0),
            ("value", "stride", init.value.is_some()),
            ("seed", "random", init.seed.is_some()),
            ("min", "random", init.min.is_some()),
            ("max", "random", init.max.is_some()),
        ];
        for (key, owner, _) in strays.into_iter().filter(|&(_, owner, given)| given && way != Some(owner)) {
            self.warn(format_args!("`{key}` is ignored without `{owner}`"));
        }
        if init.debug {
            self.warn("`debug` is ignored; `--save NAME=FILE` writes a buffer to a file");
        }
        let typed = matches!(way, Some("random" | "values"));
        let range = byte_range(init.begin, init.end, size, if typed { dtype } else { Dtype::U8 })?;
        let pattern = match (way, init) {
            (Some("file"), _) => data.map(Pattern::File),
            (_, Init { stride: Some(step), value, .. }) => Some(stride(*step, *value)?),
            (Some("random"), _) => Some(Pattern::Random(Random::new(
                init.seed.unwrap_or_else(|| seed_of(name)),
                dtype,
                init.min,
                init.max,
            )?)),
            (_, Init { values: Some(values), .. }) => Some(Pattern::Values(listed(values, dtype, &range)?)),
            (_, Init { pattern: Some(text), .. }) if !text.is_empty() => {
                Some(Pattern::Values(Content::memory(text.as_bytes())))
            }
            _ if !init.pointers.is_empty() => None,
            _ => refuse!("`init` needs one of `file`, `stride`, `random`, `values` and `pointers`"),
        };
        Ok(pattern.map(|pattern| Fill { range, pattern }))
    }

    pub(super) fn link(&self, pointer: &Pointer, holder: usize, all: &[Contents]) -> Result<Option<Link>> {
        let &Pointer { at, ref name, offset } = pointer;
        if let Some(size) = all[holder].size.filter(|&size| at.saturating_add(8) > size) {
            refuse!("an 8-byte address at byte {at} overruns the buffer's {size} bytes");
        }
        let Some(buffer) = self.position(name)? else { return Ok(None) };
        if !self.buffers[buffer].shared {
            refuse!(
                "only a shared buffer has an address to store; give `{name}` `\"memory\": \"shared\"` in the recipe"
            );
        }
        match all[buffer].size {
            Some(size) if offset > size => refuse!("`offset` {offset} is beyond the {size} bytes of `{name}`"),
            None if self.artifacts.is_some() => refuse!("`{name}` has no size and no binding"),
            _ => Ok(Some(Link { at: at as usize, buffer, offset })),
        }
    }
}

fn stride(step: u64, value: Option<Number>) -> Result<Pattern> {
    match value.map(|value| (value, value.whole())) {
        _ if step == 0 => refuse!("`stride` must be at least 1"),
        None => refuse!("`stride` needs a `value`"),
        Some((_, Some(whole))) if (i64::MIN.into()..=u64::MAX.into()).contains(&whole) => {
            Ok(Pattern::Stride { step, value: whole as u64 })
        }
        Some((value, _)) => refuse!("`value` {value} is not a whole number of up to 64 bits; `values` takes floats"),
    }
}
