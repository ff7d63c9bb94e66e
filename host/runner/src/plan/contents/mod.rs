//! Works out each buffer's size, first contents and check from its binding.
//!
//! This runs twice: with no artifacts, to check the documents, and with them, to prepare a job. The first time, what
//! depends on a file is left out.

mod check;
mod init;

use std::collections::HashMap;
use std::ops::Range;

use super::Buffer;
use crate::data::npy::{self, Array};
use crate::data::{Content, Dtype, Fill, Number, Tolerance, lookalike};
use crate::document::{Binding, Init};
use crate::error::refuse;
use crate::json::Remarks;
use crate::{Artifacts, Result, limits, spelling};

/// The large parts are boxed, since a long recipe has thousands of buffers with neither.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub size: Option<u64>,
    pub dtype: Option<Dtype>,
    pub fill: Option<Box<Fill>>,
    pub links: Vec<Link>,
    pub check: Option<Box<Check>>,
    pub mmap: bool,
    pub reinit: bool,
    pub rebind: bool,
}

/// The address of byte `offset` of `buffer`, to be stored at byte `at`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub at: usize,
    pub buffer: usize,
    pub offset: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub range: Range<usize>,
    pub tolerance: Tolerance,
    pub reference: Reference,
}

#[derive(Clone, Debug)]
pub(crate) enum Reference {
    /// Repeated if it is shorter than the range.
    Content(Content),
    Buffer(usize),
    Device(String),
}

impl Contents {
    /// The contents of each of `buffers`. Without `all_known`, a name may refer to a buffer that is not among them.
    pub fn of_all(
        buffers: &[Buffer],
        artifacts: Option<&Artifacts>,
        all_known: bool,
        remarks: &mut Remarks,
    ) -> Result<Vec<Self>> {
        let positions = buffers.iter().enumerate().map(|(at, buffer)| (buffer.name.as_str(), at)).collect();
        let mut reader = Reader { buffers, positions, artifacts, all_known, remarks, place: String::new() };
        let mut all = buffers.iter().map(|buffer| reader.contents(buffer)).collect::<Result<Vec<_>>>()?;
        for (position, buffer) in buffers.iter().enumerate() {
            let Some((at, binding)) = &buffer.binding else { continue };
            for (number, pointer) in binding.init.iter().flat_map(|init| &init.pointers).enumerate() {
                let link = reader.at(format!("bindings[{at}].init.pointers[{number}]"), |reader| {
                    reader.link(pointer, position, &all)
                })?;
                all[position].links.extend(link);
            }
            if let Some(validate) = &binding.validate {
                let (check, dtype) =
                    reader.at(format!("bindings[{at}].validate"), |reader| reader.check(validate, position, &all))?;
                (all[position].check, all[position].dtype) = (check.map(Box::new), dtype);
            }
        }
        Ok(all)
    }

    pub fn has_init(&self) -> bool {
        self.fill.is_some() || !self.links.is_empty()
    }

    /// The type in which it is compared.
    pub fn element(&self) -> Dtype {
        self.dtype.unwrap_or(Dtype::U8)
    }
}

struct Reader<'a, 'r> {
    buffers: &'a [Buffer],
    positions: HashMap<&'a str, usize>,
    artifacts: Option<&'a Artifacts>,
    all_known: bool,
    remarks: &'a mut Remarks<'r>,
    place: String,
}

impl Reader<'_, '_> {
    /// Does a step whose errors and warnings are about `place`.
    fn at<T>(&mut self, place: String, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.place = place;
        step(self).map_err(|error| self.remarks.error(&self.place, error))
    }

    fn warn(&mut self, message: impl std::fmt::Display) {
        self.remarks.warn(&self.place, message);
    }

    fn contents(&mut self, buffer: &Buffer) -> Result<Contents> {
        let channel = buffer.image.map(|(_, dtype)| dtype);
        let Some((at, binding)) = &buffer.binding else {
            return Ok(Contents { size: buffer.size, dtype: channel, ..Contents::default() });
        };
        let with_file;
        let init = match &binding.file {
            Some(file) => {
                with_file = Init { file: Some(file.clone()), ..Init::default() };
                Some(&with_file)
            }
            None => binding.init.as_ref(),
        };
        let mut dtype = binding.dtype.or(channel);
        let file = init.and_then(|init| Some((init.file.as_deref()?, init.skip)));
        let data = self.at(format!("bindings[{at}].init"), |reader| {
            file.map_or(Ok(None), |(name, skip)| reader.data(name, skip, &mut dtype))
        })?;
        let unopened = file.is_some() && data.is_none();
        let size = self.at(format!("bindings[{at}]"), |reader| {
            let implied = data.as_ref().map(Content::len).or(buffer.size);
            match size_of(buffer, binding, dtype, implied, unopened)? {
                None if !unopened && reader.all_known => {
                    refuse!("binding `{}` needs a `size`, or a `dtype` and a `count`", buffer.name)
                }
                size => Ok(size),
            }
        })?;
        let fill = self.at(format!("bindings[{at}].init"), |reader| {
            init.map_or(Ok(None), |init| reader.fill(init, &buffer.name, size, dtype.unwrap_or(Dtype::U8), data))
        })?;
        let (fill, mmap) = (fill.map(Box::new), init.is_some_and(|init| init.mmap));
        Ok(Contents { size, dtype, fill, mmap, reinit: binding.reinit, rebind: binding.rebind, ..Contents::default() })
    }

    /// A file's data after `skip`. An array gives its type to a binding with none, and otherwise takes the binding's.
    fn data(&mut self, name: &str, skip: u64, dtype: &mut Option<Dtype>) -> Result<Option<Content>> {
        let Some(artifacts) = self.artifacts else { return Ok(None) };
        let mut data = artifacts.open(name)?;
        if npy::is_npy(name) {
            let array = Array::open(data).map_err(|error| error.about(name))?;
            let wanted = *dtype.get_or_insert(array.dtype);
            if !array.holds(wanted) {
                self.warn(format_args!("{name} holds {} values, which are converted to {wanted}", array.dtype));
            }
            data = array.elements(wanted, name);
        } else if let Some(kind) = lookalike(name, &data).filter(|_| skip == 0) {
            let doubt = format!("{name} is read as raw bytes, but seems to be {kind}");
            if let Some(dtype) = dtype.filter(|dtype| !data.len().is_multiple_of(dtype.size() as u64)) {
                refuse!("{doubt}. Its {} bytes are not a whole number of {dtype} elements", data.len());
            }
            self.warn(doubt);
        }
        match data.len() {
            0 => refuse!("{name} holds no data"),
            length if skip >= length => {
                refuse!("`skip` {skip} leaves nothing of {name}, which has {length} bytes of data")
            }
            _ => Ok(Some(data.skip(skip))),
        }
    }

    /// The first of several exclusive keys that is given. As in XRT, it wins.
    fn first_of(&mut self, keys: &[(&'static str, bool)]) -> Option<&'static str> {
        let mut given = keys.iter().filter(|(_, given)| *given).map(|(key, _)| *key);
        let first = given.next()?;
        given.for_each(|other| self.warn(format_args!("`{other}` is ignored, because there is a `{first}`")));
        Some(first)
    }

    fn position(&self, name: &str) -> Result<Option<usize>> {
        match self.positions.get(name) {
            None if self.all_known => {
                let names = self.buffers.iter().map(|buffer| buffer.name.as_str());
                refuse!("there is no buffer `{name}`; {}", spelling::choices(name, names))
            }
            position => Ok(position.copied()),
        }
    }
}

/// The size that the binding states, or else `implied`.
fn size_of(
    buffer: &Buffer,
    binding: &Binding,
    dtype: Option<Dtype>,
    implied: Option<u64>,
    unopened: bool,
) -> Result<Option<u64>> {
    let counted = match (binding.count, dtype) {
        (Some(count), Some(dtype)) => Some(count.saturating_mul(dtype.size() as u64)),
        (Some(_), None) if !unopened => refuse!("`count` needs a `dtype`"),
        _ => None,
    };
    if let Some((size, counted)) = binding.size.zip(counted).filter(|(size, counted)| size != counted) {
        refuse!("`size` is {size} bytes, but `count` makes {counted}");
    }
    // XRT takes a size of 0 for none.
    let Some(size) = counted.or(binding.size.filter(|&size| size > 0)).or(implied) else { return Ok(None) };
    if !(1..=limits::BUFFER_BYTES).contains(&size) {
        let asked = binding.count.map_or(format!("{size} bytes"), |count| format!("{count} elements"));
        refuse!("a buffer has from 1 to {} bytes, and `{}` would have {asked}", limits::BUFFER_BYTES, buffer.name);
    }
    if let Some(declared) = buffer.size.filter(|&declared| declared != size) {
        refuse!("the binding has {size} bytes, but the recipe gives `{}` {declared}", buffer.name);
    }
    match dtype {
        Some(dtype) if !size.is_multiple_of(dtype.size() as u64) => {
            refuse!("{size} bytes are not a whole number of {dtype} elements")
        }
        _ => Ok(Some(size)),
    }
}

fn byte_range(begin: u64, end: Option<u64>, size: Option<u64>, dtype: Dtype) -> Result<Range<usize>> {
    let size = size.unwrap_or(limits::BUFFER_BYTES);
    let end = end.unwrap_or(size);
    if end > size {
        refuse!("`end` {end} is beyond the buffer's {size} bytes");
    }
    if begin > end {
        refuse!("`begin` {begin} is beyond the end, which is {end}");
    }
    if !(begin | end).is_multiple_of(dtype.size() as u64) {
        refuse!("`begin` and `end` are bytes, and {begin} to {end} splits an element of {dtype}");
    }
    Ok(begin as usize..end as usize)
}

fn listed(values: &[Number], dtype: Dtype, range: &Range<usize>) -> Result<Content> {
    let room = range.len() / dtype.size();
    if values.is_empty() || values.len() > room {
        refuse!("`values` has {} numbers, and there is room for 1 to {room} of {dtype}", values.len());
    }
    Ok(Content::memory(dtype.encode(values).map_err(|error| error.about("values"))?))
}
