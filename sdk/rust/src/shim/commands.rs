//! Shims for command lists.

use std::time::Duration;

use kernmux_abi::{Argument, CommandList, FOREVER, Handle, Sink, Span, Status, borrowed_slice};

use super::objects::Opened;
use super::profiler::{Move, moves};
use super::{decode, discard, guarded, object, read_json};
use crate::{Commands, Device, Result};

/// What a command list's handle points at.
pub struct List<D: Device> {
    pub commands: D::Commands,
    pub moves: Vec<Move>,
}

/// Does `work` on the list behind a handle.
#[inline]
pub unsafe fn with<D: Device>(
    device: Handle,
    commands: Handle,
    error: Sink,
    work: impl FnOnce(&mut List<D>, &D) -> Result<()>,
) -> Status {
    // SAFETY: both handles are live, and calls on one list never overlap.
    unsafe { guarded(error, || work(&mut *commands.cast(), object(device))) }
}

/// Sets a list going with `start`, and counts the bytes that it moves.
#[inline]
unsafe fn started<D: Device>(
    device: Handle,
    commands: Handle,
    error: Sink,
    start: impl FnOnce(&mut D::Commands, &D) -> Result<()>,
) -> Status {
    // SAFETY: both handles are live, and calls on one list never overlap.
    unsafe {
        let traffic = object::<Opened<D>>(device).traffic;
        with::<D>(device, commands, error, |list, device| {
            list.moves.iter().for_each(|moved| traffic.add(moved.direction, moved.bytes));
            start(&mut list.commands, device)
        })
    }
}

pub unsafe extern "C" fn create<D: Device>(
    device: Handle,
    list: *const CommandList,
    out: *mut Handle,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let CommandList { commands, count, options } = *list;
            let moves = moves(borrowed_slice(commands, count));
            let commands = borrowed_slice(commands, count).iter().map(|command| decode::command(command));
            let prepared =
                object::<D>(device).create_commands(commands.collect::<Result<_>>()?, &read_json(options)?)?;
            out.write(Box::into_raw(Box::new(List::<D> { commands: prepared, moves })).cast());
            Ok(())
        })
    }
}

pub unsafe extern "C" fn destroy<D: Device>(_device: Handle, commands: Handle) {
    // SAFETY: `create` boxed it, and the host destroys it once.
    discard(unsafe { Box::from_raw(commands.cast::<List<D>>()) });
}

pub unsafe extern "C" fn update_arguments<D: Device>(
    device: Handle,
    commands: Handle,
    index: usize,
    arguments: *const Argument,
    count: usize,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        with::<D>(device, commands, error, |list, device| {
            list.commands.update_arguments(device, index, decode::arguments(arguments, count)?)
        })
    }
}

pub unsafe extern "C" fn run<D: Device>(device: Handle, commands: Handle, error: Sink) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe { started::<D>(device, commands, error, Commands::run) }
}

pub unsafe extern "C" fn submit<D: Device>(device: Handle, commands: Handle, error: Sink) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe { started::<D>(device, commands, error, Commands::submit) }
}

pub unsafe extern "C" fn wait<D: Device>(device: Handle, commands: Handle, timeout_ns: u64, error: Sink) -> Status {
    let timeout = (timeout_ns != FOREVER).then(|| Duration::from_nanos(timeout_ns));
    let mut finished = true;
    let work = |list: &mut List<D>, device: &D| list.commands.wait(device, timeout).map(|done| finished = done);
    // SAFETY: the host keeps the ABI's rules.
    let status = unsafe { with::<D>(device, commands, error, work) };
    if finished { status } else { Status::NOT_READY }
}

pub unsafe extern "C" fn read_spans<D: Device>(
    device: Handle,
    commands: Handle,
    out: *mut Span,
    count: usize,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules; a list has at least one command, so `out` is not null.
    unsafe {
        let spans = std::slice::from_raw_parts_mut(out, count);
        with::<D>(device, commands, error, |list, device| list.commands.read_spans(device, spans))
    }
}
