//! Turns the host's borrowed commands into ones that own what they use.

use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;

use kernmux_abi::{self as abi, ArgumentKind, CommandKind, Handle, borrowed_slice};

use super::{read_json, shared};
use crate::{Argument, BufferRange, Command, Device, Error, HostMemory, Launch, Progress, Result};

pub unsafe fn command<D: Device>(command: &abi::Command) -> Result<Command<D>> {
    let transfer = &command.transfer;
    let host = || NonNull::new(transfer.host).map(HostMemory).ok_or_else(|| Error::invalid_value("null host memory"));
    // SAFETY: the fields that count for the command's kind are valid, and only those are followed.
    unsafe {
        let source = || range(transfer.source, transfer.source_offset, transfer.size);
        let destination = || range(transfer.destination, transfer.destination_offset, transfer.size);
        Ok(match command.kind {
            CommandKind::LAUNCH => Command::Launch(launch(&command.launch)?),
            CommandKind::READ => Command::Read { source: source(), host: host()? },
            CommandKind::WRITE => Command::Write { destination: destination(), host: host()? },
            CommandKind::COPY => Command::Copy { source: source(), destination: destination() },
            CommandKind::FILL => {
                Command::Fill { destination: destination(), pattern: transfer.pattern.as_slice().into() }
            }
            CommandKind(kind) => {
                return Err(Error::unsupported(format!("this plugin knows no command of kind {kind}")));
            }
        })
    }
}

unsafe fn launch<D: Device>(launch: &abi::Launch) -> Result<Launch<D>> {
    // SAFETY: the launch is valid, and its progress cell is null or lasts as long as the process.
    unsafe {
        Ok(Launch {
            kernel: shared(launch.kernel),
            range: launch.range,
            arguments: arguments(launch.arguments, launch.argument_count)?,
            options: read_json(launch.options)?,
            progress: Progress { cell: launch.progress.cast::<AtomicU32>().as_ref(), tag: launch.tag },
        })
    }
}

pub unsafe fn arguments<D: Device>(arguments: *const abi::Argument, count: usize) -> Result<Vec<Argument<D>>> {
    // SAFETY: there are `count` valid arguments.
    unsafe { borrowed_slice(arguments, count).iter().map(|each| argument(each)).collect() }
}

unsafe fn argument<D: Device>(argument: &abi::Argument) -> Result<Argument<D>> {
    // SAFETY: the fields that count for the argument's kind are valid, and only those are followed.
    unsafe {
        Ok(match argument.kind {
            ArgumentKind::UNSET => Argument::Unset,
            ArgumentKind::BUFFER => Argument::Buffer(range(argument.object, argument.offset, argument.size)),
            ArgumentKind::VALUE => Argument::Value(argument.value.as_slice().into()),
            ArgumentKind::LOCAL => Argument::Local(argument.size),
            ArgumentKind::NULL => Argument::Null,
            ArgumentKind::IMAGE => Argument::Image(shared(argument.object)),
            ArgumentKind::SAMPLER => Argument::Sampler(argument.sampler),
            ArgumentKind(kind) => {
                return Err(Error::unsupported(format!("this plugin knows no argument of kind {kind}")));
            }
        })
    }
}

unsafe fn range<D: Device>(buffer: Handle, offset: u64, size: u64) -> BufferRange<D> {
    // SAFETY: the handle is a live buffer.
    BufferRange { buffer: unsafe { shared(buffer) }, offset, size }
}
