//! The bytes of a data file, read on demand so that a large one is never held twice.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::recode::Recoded;
use super::transpose::Transposed;
use crate::files::{self, unreadable};
use crate::{Result, limits};

/// A stretch of a file or of memory.
#[derive(Clone, Debug)]
pub(crate) struct Content {
    store: Store,
    start: u64,
    len: u64,
}

#[derive(Clone, Debug)]
enum Store {
    Memory(Arc<[u8]>),
    File(Arc<File>, PathBuf),
    Recoded(Arc<Recoded>),
    Transposed(Arc<Transposed>),
}

impl Content {
    /// Files up to this size are read at once: refills then make no system call, and hold no descriptor.
    const SMALL: u64 = 64 << 10;

    pub fn memory(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { start: 0, len: bytes.len() as u64, store: Store::Memory(bytes) }
    }

    pub(super) fn recoded(elements: Recoded) -> Self {
        Self { start: 0, len: elements.len(), store: Store::Recoded(elements.into()) }
    }

    pub(super) fn transposed(array: Transposed) -> Self {
        Self { start: 0, len: array.len(), store: Store::Transposed(array.into()) }
    }

    pub fn open(path: &Path) -> Result<Self> {
        match std::fs::metadata(path) {
            Ok(facts) if facts.is_file() && facts.len() > Self::SMALL => {
                let file = File::open(path).map_err(|error| unreadable(path, error))?;
                Ok(Self { store: Store::File(file.into(), path.to_owned()), start: 0, len: facts.len() })
            }
            _ => files::read(path, limits::PROGRAM_BYTES).map(Self::memory),
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// What is left after `count` bytes, which may be nothing.
    pub fn skip(self, count: u64) -> Self {
        let count = count.min(self.len);
        Self { start: self.start + count, len: self.len - count, ..self }
    }

    /// No more than the first `count` bytes.
    pub fn take(self, count: u64) -> Self {
        Self { len: self.len.min(count), ..self }
    }

    /// The file and the offset in it, if this is a large file.
    pub fn file(&self) -> Option<(&File, u64)> {
        match &self.store {
            Store::File(file, _) => Some((file, self.start)),
            _ => None,
        }
    }

    /// Whether each read, however short, may cost a pass over the whole file.
    pub fn is_scattered(&self) -> bool {
        matches!(self.store, Store::Transposed(_))
    }

    /// Fills `out` from `offset` on. The caller keeps within [`len`](Self::len).
    pub fn read(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let at = self.start + offset;
        match &self.store {
            Store::Memory(bytes) => out.copy_from_slice(&bytes[at as usize..][..out.len()]),
            Store::File(file, path) => file.read_exact_at(out, at).map_err(|error| unreadable(path, error))?,
            Store::Recoded(elements) => elements.read(at, out)?,
            Store::Transposed(array) => array.read(at, out)?,
        }
        Ok(())
    }

    /// Fills `out` from `offset` on, starting again at each end. The content is not empty.
    pub fn read_cyclic(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let offset = offset % self.len;
        let period = out.len().min(self.len as usize);
        let (tail, head) = out[..period].split_at_mut(period.min((self.len - offset) as usize));
        self.read(offset, tail)?;
        self.read(0, head)?;
        repeat(out, period);
        Ok(())
    }
}

/// Fills `bytes` with copies of its first `period` bytes.
pub(super) fn repeat(bytes: &mut [u8], period: usize) {
    // The source stops growing while it still fits the cache.
    const WARM: usize = 64 << 10;
    let (mut source, mut done) = (period, period);
    while done < bytes.len() {
        let count = source.min(bytes.len() - done);
        bytes.copy_within(..count, done);
        done += count;
        if source < WARM {
            source = done;
        }
    }
}
