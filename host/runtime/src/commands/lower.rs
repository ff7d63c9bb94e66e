//! Turns checked commands into the ABI's.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use kernmux_abi::json::LaunchOptions;
use kernmux_abi::{self as abi, Bytes, CommandKind};

use super::command::{Command, Storage};
use crate::call::encode;
use crate::kernel::Specialised;
use crate::{Argument, Buffer, Result, WorkRange};

const NO_TRANSFER: abi::Transfer = abi::Transfer {
    source: null_mut(),
    source_offset: 0,
    destination: null_mut(),
    destination_offset: 0,
    size: 0,
    host: null_mut(),
    pattern: Bytes::EMPTY,
};

/// A command, with all that its ABI form points at. That is on the heap, so this may move.
pub(super) struct Lowered {
    command: Command,
    pub(super) variant: Option<Arc<Specialised>>,
    arguments: Vec<abi::Argument>,
    options: Vec<u8>,
}

impl Lowered {
    /// `command` must be for the backend, and its variant prepared.
    pub(super) fn new(command: &Command) -> Result<Self> {
        let Command::Launch(launch) = command else { return Ok(Self::bare(command.clone())) };
        let options = if launch.options == LaunchOptions::default() { Vec::new() } else { encode(&launch.options)? };
        Ok(Self { variant: Some(launch.variant()?), options, ..Self::bare(command.clone()) })
    }

    /// With no variant and no options.
    pub(super) fn bare(command: Command) -> Self {
        let arguments = command.as_launch().iter().flat_map(|launch| &launch.arguments).map(Argument::raw).collect();
        Self { command, variant: None, arguments, options: Vec::new() }
    }

    /// Its arguments in the ABI's form.
    pub(super) fn arguments(&self) -> &[abi::Argument] {
        &self.arguments
    }

    /// Takes over the launch of `next`, and keeps its own variant and options, which the backend still points at.
    pub(super) fn take_arguments(&mut self, next: Lowered) {
        (self.command, self.arguments) = (next.command, next.arguments);
    }

    /// Appends its ABI form: one command, or one for each row of a region.
    pub(super) fn append_to(&self, raw: &mut Vec<abi::Command>, progress: Option<&AtomicU32>) -> Result<()> {
        match (&self.command, &self.variant) {
            (Command::Launch(launch), Some(variant)) => {
                let launch = abi::Launch {
                    kernel: variant.loaded()?.raw.0,
                    range: *launch.range.sizes(),
                    arguments: self.arguments.as_ptr(),
                    argument_count: self.arguments.len(),
                    options: Bytes::new(&self.options),
                    progress: progress.map_or(null_mut(), AtomicU32::as_ptr),
                    tag: launch.tag,
                };
                raw.push(abi::Command { kind: CommandKind::LAUNCH, launch, transfer: NO_TRANSFER });
            }
            (Command::Copy { source: Storage::Buffer(source), destination: Storage::Buffer(destination), rows }, _) => {
                for (from, to) in rows.starts() {
                    raw.push(copy(&source.slice(from, rows.bytes())?, &destination.slice(to, rows.bytes())?));
                }
            }
            (Command::Fill { destination: Storage::Buffer(destination), pattern, .. }, _) => {
                raw.push(transfer(
                    CommandKind::FILL,
                    abi::Transfer { pattern: Bytes::new(pattern), ..writing(destination) },
                ));
            }
            _ => unreachable!("the host runs every other command"),
        }
        Ok(())
    }
}

fn copy(source: &Buffer, destination: &Buffer) -> abi::Command {
    let host = |buffer: &Buffer| buffer.address().expect("a host buffer has an address").as_ptr();
    let both = abi::Transfer {
        source: source.raw().unwrap_or(null_mut()),
        source_offset: source.offset(),
        ..writing(destination)
    };
    match (source.raw(), destination.raw()) {
        (None, _) => transfer(CommandKind::WRITE, abi::Transfer { host: host(source), ..both }),
        (_, None) => transfer(CommandKind::READ, abi::Transfer { host: host(destination), ..both }),
        _ => transfer(CommandKind::COPY, both),
    }
}

fn writing(buffer: &Buffer) -> abi::Transfer {
    let destination = buffer.raw().unwrap_or(null_mut());
    abi::Transfer { destination, destination_offset: buffer.offset(), size: buffer.size(), ..NO_TRANSFER }
}

fn transfer(kind: CommandKind, transfer: abi::Transfer) -> abi::Command {
    let launch = abi::Launch {
        kernel: null_mut(),
        range: *WorkRange::ONE.sizes(),
        arguments: std::ptr::null(),
        argument_count: 0,
        options: Bytes::EMPTY,
        progress: null_mut(),
        tag: 0,
    };
    abi::Command { kind, launch, transfer }
}
