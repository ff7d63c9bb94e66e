//! The folders that the environment names.

use std::path::PathBuf;

/// The path in a variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// An XDG base folder. The XDG specification says to ignore relative paths, which would mean the current folder.
pub(crate) fn xdg(name: &str, under_home: &str) -> Option<PathBuf> {
    let absolute = |name| variable(name).filter(|path| path.is_absolute());
    absolute(name).or_else(|| Some(absolute("HOME")?.join(under_home)))
}

/// The paths in a colon-separated variable. An empty one would mean the current folder, and is left out.
pub(crate) fn list(name: &str) -> Vec<PathBuf> {
    let value = std::env::var_os(name).unwrap_or_default();
    std::env::split_paths(&value).filter(|path| !path.as_os_str().is_empty()).collect()
}
