//! Lists folders.

use std::fs;
use std::path::{Path, PathBuf};

/// What `folder` holds, in sorted order.
pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let folder = folder.as_ref();
    let listing = fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));
    let mut paths: Vec<_> = listing.map(|entry| entry.expect("a readable folder").path()).collect();
    paths.sort();
    paths
}

/// Those of its [`entries`] whose names end in `.extension`.
pub fn with_extension(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// Every file under `folder`, at any depth.
pub fn under(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    entries(folder).into_iter().flat_map(|path| if path.is_dir() { under(path) } else { vec![path] }).collect()
}
