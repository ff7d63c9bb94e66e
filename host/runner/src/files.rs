//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags};

use crate::{Error, Result};

/// Before the umask.
const NEW_FILE_MODE: u32 = 0o666;

/// As many as Linux follows in a row.
const MOST_LINKS: usize = 40;

/// Reads a file, or a pipe, of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    Ok(kernmux_runtime::internal::read_bounded(path, limit)?)
}

pub(crate) fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::input(format!("cannot read {}: {error}", path.display()))
}

/// The folder that holds `file`. It is never the empty path.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Has `content` write `path`, so that a reader, or an interruption, finds either the old file or the whole new one.
pub fn write_atomically(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, content).map_err(|error| unwritable(path, error))
}

/// Refuses, ahead of a long run, a path that [`write_atomically`] would fail on.
pub fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(unwritable(path, "it is a folder"));
    }
    if path.to_string_lossy().ends_with('/') {
        return Err(unwritable(path, "that is the name of a folder"));
    }
    let Some(target) = replaceable(path) else { return Ok(()) };
    let folder = folder_of(&target);
    if !folder.is_dir() {
        return Err(unwritable(path, format!("there is no folder {}", folder.display())));
    }
    // Renaming over a write-protected file would succeed.
    let mut places = [folder].into_iter().chain(target.exists().then_some(target.as_path()));
    places.try_for_each(|place| rustix::fs::access(place, Access::WRITE_OK)).map_err(|error| unwritable(path, error))
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot write {}: {cause}", path.display()))
}

/// The file that a new one must replace, behind any link. `None` for a pipe or a device, which can only be written to.
fn replaceable(path: &Path) -> Option<PathBuf> {
    let is_special = path.starts_with("/proc") || (path.starts_with("/dev") && !path.starts_with("/dev/shm"));
    if path.exists() && (is_special || !path.is_file()) {
        return None;
    }
    // A link may lead to a file that is yet to be made.
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last()
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let write = |file: &mut File| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        content(&mut out).and_then(|()| out.flush())
    };
    let Some(target) = replaceable(path) else {
        // `/dev/stdout` may be a log that the shell appends to.
        return write(&mut File::options().append(true).open(path)?);
    };
    let fill = |draft: &mut File| {
        if let Ok(old) = fs::metadata(&target) {
            // Some file systems have no modes to set.
            let _ = draft.set_permissions(old.permissions());
        }
        write(draft)
    };
    let (folder, mut drafts) = (folder_of(&target), tempfile::Builder::new());
    drafts.prefix(".kernmux-").permissions(fs::Permissions::from_mode(NEW_FILE_MODE));
    // An error of tempfile's would name the draft, which the user never asked for.
    let unnamed = |error: io::Error| io::Error::from(error.kind());
    let draft = match nameless_file(folder) {
        Some((mut file, handle)) => {
            fill(&mut file)?;
            let link = |name: &Path| Ok(rustix::fs::linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            drafts.make_in(folder, link).map_err(unnamed)?.into_temp_path()
        }
        None => {
            let mut file = drafts.tempfile_in(folder).map_err(unnamed)?;
            fill(file.as_file_mut())?;
            file.into_temp_path()
        }
    };
    draft.persist(&target).map_err(|failure| failure.error)
}

/// A file in `folder` of which a kill leaves nothing, and the path by which to link it in. Not every file system has them.
fn nameless_file(folder: &Path) -> Option<(File, PathBuf)> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(NEW_FILE_MODE)).ok()?);
    let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    handle.exists().then_some((file, handle))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_has_no_name_where_the_file_system_allows_that() {
        let folder = tempfile::tempdir().unwrap();
        let names = || fs::read_dir(folder.path()).unwrap().count();
        let while_writing = usize::from(nameless_file(folder.path()).is_none());
        let content = |out: &mut dyn Write| {
            assert_eq!(names(), while_writing);
            out.write_all(b"new")
        };
        write_atomically(&folder.path().join("file"), content).unwrap();
        assert_eq!((names(), fs::read(folder.path().join("file")).unwrap()), (1, b"new".into()));
    }

    #[test]
    fn a_link_to_no_file_yet_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("file", folder.path().join("link")).unwrap();
        write_atomically(&folder.path().join("link"), |out| out.write_all(b"new")).unwrap();
        assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"new");
    }

    #[test]
    fn a_replaced_file_keeps_its_mode_and_its_links() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o662)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write_atomically(&link, |out| out.write_all(b"new")).unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o662);
    }
}
