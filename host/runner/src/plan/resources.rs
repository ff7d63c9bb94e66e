//! Resolves a recipe's header and resources.

use std::collections::HashMap;

use super::{Buffer, Context, Kernel, Program};
use crate::document::{self, BufferKind, Memory};
use crate::error::refuse;
use crate::json::Remarks;
use crate::options::split_options;
use crate::{Error, Result, limits, spelling};

/// Things of one kind, by name.
pub(super) struct Named<T> {
    pub list: Vec<T>,
    names: Vec<String>,
    positions: HashMap<String, usize>,
    noun: &'static str,
}

impl<T> Named<T> {
    pub fn new(noun: &'static str) -> Self {
        Self { list: Vec::new(), names: Vec::new(), positions: HashMap::new(), noun }
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        match self.positions.get(name) {
            Some(&position) => Ok(position),
            None => {
                let choices = spelling::choices(name, self.names.iter().map(String::as_str));
                refuse!("the recipe declares no {} `{name}`; {choices}", self.noun)
            }
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn push(&mut self, name: String, item: T) -> usize {
        self.positions.insert(name.clone(), self.list.len());
        self.names.push(name);
        self.list.push(item);
        self.list.len() - 1
    }

    /// Adds what stands at `place`. As in XRT, the first of a name wins.
    fn declare(&mut self, place: &str, name: String, item: Result<T>, remarks: &mut Remarks) -> Result<()> {
        let item = item.map_err(|error| remarks.error(place, error))?;
        if self.positions.contains_key(&name) {
            remarks.warn(place, format_args!("there is already a {} `{name}`, so this one is ignored", self.noun));
        } else {
            self.push(name, item);
        }
        Ok(())
    }
}

pub(super) struct Resources {
    pub contexts: Vec<Context>,
    pub buffers: Named<Buffer>,
    pub kernels: Named<Kernel>,
    pub functions: Named<document::Function>,
}

impl Resources {
    pub fn new(header: Option<document::Header>, written: document::Resources, remarks: &mut Remarks) -> Result<Self> {
        let contexts = contexts(header.unwrap_or_default(), written.hwctxs, remarks)?;
        let (mut buffers, mut kernels, mut functions) =
            (Named::new("buffer"), Named::new("kernel"), Named::new("CPU function"));
        for (at, written) in written.buffers.into_iter().enumerate() {
            buffers.declare(
                &format!("resources.buffers[{at}]"),
                written.name.clone(),
                buffer(at, written, &contexts),
                remarks,
            )?;
        }
        for (at, written) in written.kernels.into_iter().enumerate() {
            kernels.declare(
                &format!("resources.kernels[{at}]"),
                written.name.clone(),
                kernel(at, written, &contexts),
                remarks,
            )?;
        }
        for (at, written) in written.cpus.into_iter().enumerate() {
            functions.declare(&format!("resources.cpus[{at}]"), written.name.clone(), Ok(written), remarks)?;
        }
        Ok(Self { contexts: contexts.list, buffers, kernels, functions })
    }
}

fn contexts(
    header: document::Header,
    written: Vec<document::Context>,
    remarks: &mut Remarks,
) -> Result<Named<Context>> {
    let header = document::Context {
        name: "header".to_owned(),
        xclbin: header.xclbin,
        programs: header.program.into_iter().chain(header.programs).collect(),
        options: header.options,
        ..Default::default()
    };
    let header_is_context = header.xclbin.is_some() || !header.programs.is_empty() || written.is_empty();
    // A header with no programs of its own gives its options to every context.
    let common = if header_is_context { String::new() } else { header.options.clone() };
    let listed = written.into_iter().enumerate().map(|(at, context)| (format!("resources.hwctxs[{at}]"), context));
    let mut contexts = Named::new("hwctx");
    for (place, written) in header_is_context.then(|| ("header".to_owned(), header)).into_iter().chain(listed) {
        if written.xclbin.is_some() && written.programs.iter().any(|program| program.backend.is_none()) {
            remarks.warn(&place, "the programs are ignored, because there is an `xclbin`");
        }
        contexts.declare(&place, written.name.clone(), context(place.clone(), written, &common), remarks)?;
    }
    Ok(contexts)
}

fn context(place: String, mut written: document::Context, common_options: &str) -> Result<Context> {
    let is_xclbin = written.xclbin.is_some();
    if let Some(file) = written.xclbin {
        written.programs.retain(|program| program.backend.is_some());
        written.programs.insert(0, document::Program { file, ..Default::default() });
    }
    let shared = [split_options(common_options)?, split_options(&written.options)?].concat();
    let program = |written: document::Program| {
        let options = [shared.clone(), split_options(&written.options)?].concat();
        Ok(Program { file: written.file, backend: written.backend, options })
    };
    let programs = written.programs.into_iter().map(program).collect::<Result<_>>()?;
    Ok(Context { name: written.name, place, programs, is_xclbin, qos: written.qos, device: written.device })
}

fn context_of(name: Option<&str>, contexts: &Named<Context>) -> Result<usize> {
    match name {
        Some(name) => contexts.position(name),
        None if contexts.list.len() == 1 => Ok(0),
        None => refuse!("`hwctx` must say which of the contexts {} is meant", contexts.names.join(", ")),
    }
}

fn buffer(declared: usize, written: document::Buffer, contexts: &Named<Context>) -> Result<Buffer> {
    let (name, shared) = (written.name, written.memory == Memory::Shared);
    let image = written.image.map(|image| image.describe()).transpose()?;
    let mut size = written.size.filter(|&size| size > 0);
    if let Some((image, _)) = &image {
        let bytes =
            image.bytes().ok_or_else(|| Error::input(format!("an image of {:?} pixels is too large", image.size)))?;
        if let Some(size) = size.replace(bytes).filter(|&size| size != bytes) {
            refuse!("`size` is {size}, but the image has {bytes} bytes");
        }
        if shared {
            refuse!("an image cannot be in shared memory");
        }
    }
    match size {
        Some(size) if size > limits::BUFFER_BYTES => {
            refuse!("`size` {size} is above the limit of {} bytes", limits::BUFFER_BYTES)
        }
        None if matches!(written.kind, BufferKind::Internal | BufferKind::Debug) => {
            refuse!("buffer `{name}` is allocated by the recipe, so it needs a `size`")
        }
        _ => {}
    }
    let needs_context = written.hwctx.is_some() || written.kind == BufferKind::Debug;
    let context = needs_context.then(|| context_of(written.hwctx.as_deref(), contexts)).transpose()?;
    Ok(Buffer { name, declared: Some(declared), kind: written.kind, size, context, image, shared, binding: None })
}

fn kernel(declared: usize, written: document::Kernel, contexts: &Named<Context>) -> Result<Kernel> {
    let context = context_of(written.hwctx.as_deref(), contexts)?;
    if !written.builtin && contexts.list[context].programs.is_empty() {
        refuse!(
            "kernel `{}` needs a program, and `{}` lists no `programs`",
            written.name,
            contexts.list[context].place
        );
    }
    Ok(Kernel {
        instance: written.instance.unwrap_or(written.name),
        declared,
        control_code: written.ctrlcode.filter(|file| !file.is_empty()),
        context,
        builtin: written.builtin,
    })
}
