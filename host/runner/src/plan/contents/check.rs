//! A binding's `validate`.

use std::ops::Range;

use super::{Check, Contents, Reader, Reference, byte_range, listed};
use crate::Result;
use crate::data::{Dtype, Tolerance};
use crate::document::Validate;
use crate::error::refuse;

impl Reader<'_, '_> {
    /// The check, and the buffer's type, which the reference may give.
    pub(super) fn check(
        &mut self,
        written: &Validate,
        position: usize,
        all: &[Contents],
    ) -> Result<(Option<Check>, Option<Dtype>)> {
        let Contents { size, mut dtype, .. } = all[position];
        let &Validate { atol, rtol, ulp, max_mismatches, begin, .. } = written;
        if !(atol >= 0.0 && rtol >= 0.0) {
            refuse!("`atol` and `rtol` must not be negative, and they are {atol} and {rtol}");
        }
        let ways = [
            ("name", written.name.is_some()),
            ("file", written.file.is_some()),
            ("values", written.values.is_some()),
            ("device", written.device.is_some()),
        ];
        self.first_of(&ways);
        let end = written.end.or((written.size > 0).then(|| begin.saturating_add(written.size)));
        let range = byte_range(begin, end, size, Dtype::U8)?;
        let reference = match written {
            Validate { name: Some(name), .. } => self.other_buffer(name, position, &range, all, &mut dtype)?,
            Validate { file: Some(file), .. } => self.golden(file, written, &range, &mut dtype)?,
            // The type may yet come from an array.
            Validate { values: Some(_), .. } if dtype.is_none() && self.artifacts.is_none() => None,
            Validate { values: Some(values), .. } => {
                Some(Reference::Content(listed(values, dtype.unwrap_or(Dtype::U8), &range)?))
            }
            Validate { device: Some(device), .. } => Some(Reference::Device(device.clone())),
            _ => refuse!("`validate` needs one of `name`, `file`, `values` and `device`"),
        };
        byte_range(begin, end, size, dtype.unwrap_or(Dtype::U8))?;
        if range.is_empty() {
            refuse!("the range from `begin` {begin} to `end` {} is empty, so nothing would be checked", range.end);
        }
        if self.artifacts.is_some() && dtype.is_none() && (atol > 0.0 || rtol > 0.0 || ulp > 0) {
            self.warn("the tolerance applies to single bytes, because the binding has no `dtype`");
        }
        let tolerance = Tolerance { atol, rtol, ulp, max_mismatches };
        Ok((reference.map(|reference| Check { range, tolerance, reference }), dtype))
    }

    fn other_buffer(
        &mut self,
        name: &str,
        position: usize,
        range: &Range<usize>,
        all: &[Contents],
        dtype: &mut Option<Dtype>,
    ) -> Result<Option<Reference>> {
        let Some(other) = self.position(name)? else { return Ok(None) };
        if other == position {
            self.warn(format_args!("`{name}` is compared with itself, which always passes"));
        }
        match (all[other].size, all[position].size) {
            (Some(size), Some(_)) if size < range.end as u64 => {
                refuse!("`{name}` has {size} bytes, and the comparison goes up to byte {}", range.end)
            }
            (None, _) if self.artifacts.is_some() => refuse!("`{name}` has no size and no binding"),
            _ => {}
        }
        let fits =
            |element: &Dtype| range.start.is_multiple_of(element.size()) && range.end.is_multiple_of(element.size());
        *dtype = dtype.or(all[other].dtype.filter(fits));
        Ok(Some(Reference::Buffer(other)))
    }

    fn golden(
        &mut self,
        file: &str,
        written: &Validate,
        range: &Range<usize>,
        dtype: &mut Option<Dtype>,
    ) -> Result<Option<Reference>> {
        let Some(data) = self.data(file, written.skip, dtype)? else { return Ok(None) };
        let (has, needs) = (data.len(), range.len() as u64);
        if has < needs {
            let after = if written.skip > 0 { " after `skip`" } else { "" };
            refuse!("{file} has {has} bytes of data{after}, and {needs} are to be checked");
        }
        if has > needs && written.whole_file {
            refuse!("{file} has {has} bytes of data, and the buffer that should equal it has {needs}");
        }
        if has > needs && written.begin == 0 && written.end.is_none() {
            self.warn(format_args!("{file} has {has} bytes of data, and only the buffer's {needs} are checked"));
        }
        Ok(Some(Reference::Content(data.take(needs))))
    }
}
