//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::refuse;
use crate::{Error, Result};

/// Reads a file, or a pipe, of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let failed = |error: io::Error| Error::input(format!("cannot read {}: {error}", path.display()));
    let file = File::open(path).map_err(failed)?;
    let length = file.metadata().map_err(failed)?.len();
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.reserve_exact(length as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    if length.max(bytes.len() as u64) > limit {
        refuse!("{} is larger than the limit of {} MiB", path.display(), limit >> 20);
    }
    Ok(bytes)
}

/// Has `content` write `path`, so that a reader, or an interruption, finds either the old file or the whole new one.
pub fn write_atomically(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, content).map_err(|error| Error::input(format!("cannot write {}: {error}", path.display())))
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let write = |file: &mut File| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        content(&mut out).and_then(|()| out.flush())
    };
    let old = fs::metadata(path).ok();
    let is_special = path.starts_with("/proc") || (path.starts_with("/dev") && !path.starts_with("/dev/shm"));
    if is_special || old.as_ref().is_some_and(|old| !old.is_file()) {
        // A pipe or a device cannot be replaced, only written to.
        return write(&mut File::create(path)?);
    }
    let target = if old.is_some() { path.canonicalize()? } else { path.to_owned() };
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let permissions = old.map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
    let draft = tempfile::Builder::new().prefix(".kernmux-").permissions(permissions).tempfile_in(folder);
    // The error would otherwise name the draft, which the user never asked for.
    let mut draft = draft.map_err(|error| io::Error::from(error.kind()))?;
    write(draft.as_file_mut())?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}
