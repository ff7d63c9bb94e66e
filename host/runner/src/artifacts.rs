//! Finds the files that documents name: programs, control code and data.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::data::Content;
use crate::error::refuse;
use crate::{Error, Result, files, limits};

/// Where a job's artifacts come from: memory first, then a folder. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Artifacts {
    folder: Option<PathBuf>,
    entries: HashMap<String, Entry>,
}

#[derive(Clone, Debug)]
enum Entry {
    Memory(Arc<[u8]>),
    File(PathBuf),
}

/// An artifact as a file, for what takes only a path.
pub(crate) struct OnDisk {
    /// It is absolute.
    pub path: PathBuf,
    /// Removes the copy of an artifact that is held in memory.
    _copy: Option<tempfile::TempPath>,
}

impl Artifacts {
    /// The files under `folder`. A name that leaves it is refused.
    pub fn folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), entries: HashMap::new() }
    }

    /// Adds an artifact held in memory.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.entries.insert(name.into(), Entry::Memory(bytes.into()));
        self
    }

    /// Adds a file from anywhere.
    #[must_use]
    pub fn with_file(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.entries.insert(name.into(), Entry::File(path.into()));
        self
    }

    /// The folder against which paths in compile options resolve.
    pub(crate) fn root(&self) -> Option<PathBuf> {
        std::path::absolute(Path::new(".").join(self.folder.as_ref()?)).ok()
    }

    /// The artifact's path, or `None` if it is held in memory.
    pub(crate) fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(match self.find(name)? {
            Entry::Memory(_) => None,
            Entry::File(path) => Some(path),
        })
    }

    pub(crate) fn on_disk(&self, name: &str) -> Result<OnDisk> {
        let failed = |error: std::io::Error| Error::input(format!("cannot put {name} in a file: {error}"));
        match self.find(name)? {
            Entry::File(path) => Ok(OnDisk { path: std::path::absolute(path).map_err(failed)?, _copy: None }),
            Entry::Memory(bytes) => {
                let suffix = Path::new(name).file_name().unwrap_or_default();
                let mut file = tempfile::Builder::new().suffix(suffix).tempfile().map_err(failed)?;
                file.write_all(&bytes).map_err(failed)?;
                Ok(OnDisk { path: file.path().to_owned(), _copy: Some(file.into_temp_path()) })
            }
        }
    }

    /// A whole program.
    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        match self.find(name)? {
            Entry::Memory(bytes) => Ok(bytes.to_vec()),
            Entry::File(path) => files::read(&path, limits::PROGRAM_BYTES),
        }
    }

    /// A data file, to be read piece by piece.
    pub(crate) fn open(&self, name: &str) -> Result<Content> {
        match self.find(name)? {
            Entry::Memory(bytes) => Ok(Content::memory(bytes)),
            Entry::File(path) => Content::open(&path),
        }
    }

    fn find(&self, name: &str) -> Result<Entry> {
        if let Some(entry) = self.entries.get(name) {
            return Ok(entry.clone());
        }
        let Some(folder) = &self.folder else { refuse!("no artifact named `{name}` was supplied") };
        let shown = if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.display();
        // A document written on Windows separates folders with backslashes.
        let spellings = [Some(name.to_owned()), name.contains('\\').then(|| name.replace('\\', "/"))];
        for spelling in spellings.into_iter().flatten() {
            let Some(inside) = confine(Path::new(&spelling)) else {
                refuse!("`{name}` is outside the artifact folder {shown}; name a folder that holds it with --dir");
            };
            let path = folder.strip_prefix(".").unwrap_or(folder).join(inside);
            if path.try_exists().unwrap_or(true) {
                return Ok(Entry::File(path));
            }
        }
        refuse!("there is no file `{name}` in the artifact folder {shown}, which --dir sets")
    }
}

/// `name` without its `.` and `..`, or `None` if it is absolute or climbs out. Links are followed, as in XRT.
pub(crate) fn confine(name: &Path) -> Option<PathBuf> {
    let mut inside = PathBuf::new();
    for component in name.components() {
        match component {
            Component::Normal(part) => inside.push(part),
            Component::CurDir => {}
            Component::ParentDir if inside.pop() => {}
            _ => return None,
        }
    }
    Some(inside)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("sub")).unwrap();
        std::fs::write(folder.path().join("sub/a.bin"), b"file").unwrap();
        let artifacts = Artifacts::folder(folder.path()).with("b.bin", *b"memory");
        for name in ["sub/a.bin", "./sub/../sub/a.bin", "sub\\a.bin"] {
            assert_eq!(artifacts.read(name).unwrap(), b"file");
        }
        assert_eq!(artifacts.read("b.bin").unwrap(), b"memory");
        for name in ["../a.bin", "sub/../../a.bin", "/a.bin", "..\\a.bin"] {
            assert!(artifacts.read(name).unwrap_err().to_string().contains("outside"), "{name}");
        }
    }
}
