//! Calls the functions of a user's shared library, for runs with `"where": "cpu"`.

use std::ops::Range;
use std::sync::Arc;

use kernmux_abi::{ArgumentKind, CpuFunction, FunctionArgument, Sink, Status};
use kernmux_runtime::Argument;
use libloading::Library;

use super::launches;
use super::memory::{Store, staging};
use crate::artifacts::OnDisk;
use crate::error::refuse;
use crate::plan::Value;
use crate::{Artifacts, Error, Result, document};

/// A function, and the library that it lives in.
#[derive(Clone)]
pub(super) struct Function {
    name: String,
    entry: CpuFunction,
    _library: Arc<(Library, OnDisk)>,
}

impl Function {
    /// # Safety
    /// The library is trusted, and its symbol of this name is a [`CpuFunction`].
    pub unsafe fn load(wanted: &document::Function, artifacts: &Artifacts) -> Result<Self> {
        let file = file_name(&wanted.library_name);
        let on_disk = artifacts.on_disk(&file)?;
        let cause = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error::input(format!("cannot load `{}` from {file}: {cause}", wanted.name))
        };
        // SAFETY: the caller's duty.
        let library = unsafe { Library::new(&on_disk.path) }.map_err(cause)?;
        // SAFETY: the caller's duty; the library is kept for as long as the pointer.
        let entry = *unsafe { library.get::<CpuFunction>(wanted.name.as_bytes()) }.map_err(cause)?;
        Ok(Self { name: wanted.name.clone(), entry, _library: Arc::new((library, on_disk)) })
    }
}

/// As in XRT, `a/b` means `a/libb.so`. A name that already ends as a library's does is left alone.
fn file_name(library: &str) -> String {
    let (folder, name) = library.split_at(library.rfind('/').map_or(0, |slash| slash + 1));
    if name.ends_with(".so") || name.contains(".so.") { library.to_owned() } else { format!("{folder}lib{name}.so") }
}

/// A function with its arguments. Calling it allocates nothing.
pub(super) struct Call {
    function: Function,
    buffers: Vec<Operand>,
    /// Each argument that is a buffer: its index, which of `buffers`, and which bytes.
    slices: Vec<(usize, usize, Range<u64>)>,
    arguments: Vec<FunctionArgument>,
    /// What the arguments that are values point at.
    values: Vec<Vec<u128>>,
}

// SAFETY: its pointers lead to what it owns, or are set anew for each call.
unsafe impl Send for Call {}

struct Operand {
    position: usize,
    store: Store,
    written: bool,
    /// Empty if the host can reach the store.
    staged: Vec<u8>,
}

impl Call {
    pub fn new(function: &Function) -> Self {
        Self {
            function: function.clone(),
            buffers: Vec::new(),
            slices: Vec::new(),
            arguments: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Passes `range` of the buffer at `position` of the plan.
    pub fn pass_buffer(
        &mut self,
        index: usize,
        position: usize,
        store: &Store,
        range: Range<u64>,
        written: bool,
    ) -> Result<()> {
        let operand =
            self.buffers.iter().position(|operand| operand.position == position).unwrap_or(self.buffers.len());
        if operand == self.buffers.len() {
            let staged = if store.address().is_some() { Vec::new() } else { staging(store.size())? };
            self.buffers.push(Operand { position, store: store.clone(), written, staged });
        }
        self.set(index, ArgumentKind::BUFFER, std::ptr::null_mut(), range.end - range.start);
        self.slices.push((index, operand, range));
        Ok(())
    }

    pub fn pass_value(&mut self, index: usize, value: &Value) -> Result<()> {
        let bytes = match value {
            Value::Text(text) => [text.as_bytes(), &[0]].concat(),
            _ => match launches::plain_argument(value, None, false)? {
                Argument::Value { bytes, .. } => bytes,
                Argument::Null => {
                    self.set(index, ArgumentKind::NULL, std::ptr::null_mut(), 0);
                    return Ok(());
                }
                _ => refuse!("a CPU function takes no local memory and no sampler"),
            },
        };
        let word = |part: &[u8]| u128::from_ne_bytes(std::array::from_fn(|at| part.get(at).copied().unwrap_or(0)));
        let aligned = self.values.push_mut(bytes.chunks(16).map(word).collect()).as_mut_ptr();
        self.set(index, ArgumentKind::VALUE, aligned.cast(), bytes.len() as u64);
        Ok(())
    }

    pub fn run(&mut self) -> Result<()> {
        let mut buffers = std::mem::take(&mut self.buffers);
        let outcome = self.with_open(0, &mut buffers);
        self.buffers = buffers;
        outcome
    }

    /// Opens each of `operands` in turn, calls the function, and sends back those that it may have written.
    fn with_open(&mut self, number: usize, operands: &mut [Operand]) -> Result<()> {
        let Some((Operand { store, written, staged, .. }, rest)) = operands.split_first_mut() else {
            return self.invoke();
        };
        let mut go_on = |start: *mut u8| {
            for (index, _, range) in self.slices.iter().filter(|(_, operand, _)| *operand == number) {
                self.arguments[*index].data = start.wrapping_add(range.start as usize);
            }
            self.with_open(number + 1, rest)
        };
        match &*store {
            Store::Buffer(buffer) if staged.is_empty() && *written => {
                let mut mapping = buffer.map_mut()?;
                go_on(mapping.as_mut_ptr())?;
                Ok(mapping.unmap()?)
            }
            Store::Buffer(buffer) if staged.is_empty() => {
                let _mapping = buffer.map()?;
                go_on(buffer.address().map_or(std::ptr::null_mut(), |address| address.as_ptr()))
            }
            _ => {
                store.read_into(staged)?;
                go_on(staged.as_mut_ptr())?;
                if *written { store.write(staged) } else { Ok(()) }
            }
        }
    }

    fn invoke(&self) -> Result<()> {
        let mut message = Vec::new();
        // SAFETY: whoever loaded the function trusts it, and every argument is valid until it returns.
        let status = unsafe {
            (self.function.entry)(self.arguments.as_ptr(), self.arguments.len(), Sink::into_vec(&mut message))
        };
        if status == Status::OK {
            return Ok(());
        }
        let cause =
            if message.is_empty() { format!("status {}", status.0) } else { String::from_utf8_lossy(&message).into() };
        Err(Error::execution(format!("the CPU function `{}` failed: {cause}", self.function.name)))
    }

    fn set(&mut self, index: usize, kind: ArgumentKind, data: *mut u8, size: u64) {
        let unset = FunctionArgument { kind: ArgumentKind::UNSET, data: std::ptr::null_mut(), size: 0 };
        self.arguments.resize(self.arguments.len().max(index + 1), unset);
        self.arguments[index] = FunctionArgument { kind, data, size };
    }
}
