//! Files in memory, for exchanging data with a child process where no disk may be writable.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::PathBuf;

/// A file with no name in any folder.
pub struct MemoryFile(File);

impl MemoryFile {
    /// One for this process alone.
    pub fn private(contents: &[u8]) -> io::Result<MemoryFile> {
        MemoryFile::new(libc::MFD_CLOEXEC, contents)
    }

    /// One that children can open by its [`path`](Self::path), if they start while it exists.
    pub fn inherited(contents: &[u8]) -> io::Result<MemoryFile> {
        MemoryFile::new(0, contents)
    }

    /// An empty one, and a handle that writes to it.
    pub(crate) fn with_writer() -> io::Result<(MemoryFile, File)> {
        let file = MemoryFile::private(&[])?;
        file.0.try_clone().map(|writer| (file, writer))
    }

    fn new(flags: libc::c_uint, contents: &[u8]) -> io::Result<MemoryFile> {
        // SAFETY: the name is a C string.
        let mut file = match unsafe { libc::memfd_create(c"kernmux".as_ptr(), flags) } {
            ..0 => return Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new, and nothing else owns it.
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
        file.write_all(contents).map(|()| MemoryFile(file))
    }

    /// Where this process, and any that inherits the file, can open it.
    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    /// All that it holds.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        std::fs::read(self.path())
    }
}
