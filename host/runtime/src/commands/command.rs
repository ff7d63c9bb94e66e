//! Recorded commands, and how the host runs those that a backend does not.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::Launch;
use super::region::Rows;
use crate::error::error;
use crate::memory::zeroed;
use crate::{Argument, Buffer, Device, Image, Placement, Result};

/// The most that the host stages at once.
const CHUNK_BYTES: u64 = 1 << 20;

pub(super) type Callback = Arc<dyn Fn() -> Result<()> + Send + Sync>;

/// A checked command.
#[derive(Clone)]
pub(super) enum Command {
    Launch(Launch),
    Copy { source: Storage, destination: Storage, rows: Rows },
    Fill { destination: Storage, pattern: Vec<u8>, rows: Rows },
    Callback(Callback),
}

/// One end of a transfer.
#[derive(Clone)]
pub(super) enum Storage {
    Buffer(Buffer),
    Image(Image),
}

impl Command {
    /// Whether it goes into one of the backend's lists.
    pub(super) fn is_for_backend(&self, device: &Device) -> bool {
        let transfers = device.info().capabilities.transfer_commands;
        match self {
            Self::Launch(_) => true,
            Self::Copy { source: Storage::Buffer(source), destination: Storage::Buffer(destination), .. } => {
                transfers && source.raw().or(destination.raw()).is_some()
            }
            Self::Fill { destination: Storage::Buffer(buffer), .. } => transfers && buffer.raw().is_some(),
            _ => false,
        }
    }

    pub(super) fn as_launch(&self) -> Option<&Launch> {
        if let Self::Launch(launch) = self { Some(launch) } else { None }
    }

    pub(super) fn placements(&self) -> Vec<Placement> {
        match self {
            Self::Launch(launch) => launch.arguments.iter().filter_map(Argument::placement).collect(),
            Self::Copy { source, destination, .. } => vec![source.placement(), destination.placement()],
            Self::Fill { destination, .. } => vec![destination.placement()],
            Self::Callback(_) => Vec::new(),
        }
    }

    /// Does a command that is not [for the backend](Self::is_for_backend).
    pub(super) fn run_on_host(&self) -> Result<()> {
        match self {
            Self::Launch(_) => unreachable!("launches are the backend's"),
            Self::Copy { source, destination, rows } => copy(source, destination, rows),
            Self::Fill { destination, pattern, rows } => fill(destination, pattern, rows),
            Self::Callback(callback) => catch_unwind(AssertUnwindSafe(|| callback()))
                .unwrap_or_else(|_| Err(error!(Failed, "a callback panicked"))),
        }
    }
}

impl Storage {
    pub(super) fn device(&self) -> &Device {
        match self {
            Self::Buffer(buffer) => buffer.device(),
            Self::Image(image) => image.device(),
        }
    }

    pub(super) fn placement(&self) -> Placement {
        match self {
            Self::Buffer(buffer) => buffer.placement(),
            Self::Image(image) => image.placement(),
        }
    }

    fn open(&self) -> Result<Open<'_>> {
        match self {
            Self::Buffer(buffer) => Ok(Open::Buffer(buffer)),
            Self::Image(image) => {
                let mut pixels = zeroed(image.size())?;
                image.load(&mut pixels)?;
                Ok(Open::Image(image, pixels))
            }
        }
    }
}

/// Storage that can be reached piece by piece. An image moves only whole, so it is staged.
enum Open<'a> {
    Buffer(&'a Buffer),
    Image(&'a Image, Vec<u8>),
}

impl Open<'_> {
    fn read(&self, at: u64, into: &mut [u8]) -> Result<()> {
        match self {
            Self::Buffer(buffer) => buffer.slice(at, into.len() as u64)?.load(into)?,
            Self::Image(_, pixels) => into.copy_from_slice(&pixels[at as usize..][..into.len()]),
        }
        Ok(())
    }

    fn write(&mut self, at: u64, from: &[u8]) -> Result<()> {
        match self {
            Self::Buffer(buffer) => buffer.slice(at, from.len() as u64)?.store(from)?,
            Self::Image(_, pixels) => pixels[at as usize..][..from.len()].copy_from_slice(from),
        }
        Ok(())
    }

    fn close(self) -> Result<()> {
        if let Self::Image(image, pixels) = self { image.store(&pixels) } else { Ok(()) }
    }
}

fn copy(source: &Storage, destination: &Storage, rows: &Rows) -> Result<()> {
    let (source, mut destination) = (source.open()?, destination.open()?);
    let mut chunk = zeroed(rows.bytes().min(CHUNK_BYTES))?;
    for (from, to, size) in rows.pieces(CHUNK_BYTES) {
        source.read(from, &mut chunk[..size])?;
        destination.write(to, &chunk[..size])?;
    }
    destination.close()
}

fn fill(destination: &Storage, pattern: &[u8], rows: &Rows) -> Result<()> {
    let mut destination = destination.open()?;
    let chunk = pattern.repeat(rows.bytes().min(CHUNK_BYTES) as usize / pattern.len());
    rows.pieces(chunk.len() as u64).try_for_each(|(_, to, size)| destination.write(to, &chunk[..size]))?;
    destination.close()
}
