//! The files that must go with a copy of a program.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use kernmux_runtime::internal::included_files;

use crate::artifacts::confine;
use crate::files::{self, folder_of};
use crate::{Result, limits};

/// Those in the folder of `program`, which has just been compiled, by their paths from there: what the compiler read,
/// and what other options would have it include. `None` if one is reached by a path that leaves the folder.
pub(super) fn gather(program: &Path) -> Result<Option<BTreeMap<PathBuf, Vec<u8>>>> {
    let root = std::path::absolute(folder_of(program)).map_err(|error| files::unreadable(program, error))?;
    let read = included_files().into_iter().filter_map(|file| Some(file.strip_prefix(&root).ok()?.to_owned()));
    let mut pending: Vec<PathBuf> = read.chain(program.file_name().map(PathBuf::from)).collect();
    let mut found = BTreeMap::new();
    while let Some(spelling) = pending.pop() {
        // After a link, `..` leads elsewhere than it seems to.
        let is_same = |name: &PathBuf| root.join(name).canonicalize().ok() == root.join(&spelling).canonicalize().ok();
        let Some(name) = confine(&spelling).filter(is_same) else { return Ok(None) };
        if let Entry::Vacant(entry) = found.entry(name.clone()) {
            let bytes = files::read(&root.join(&name), limits::PROGRAM_BYTES)?;
            let text = String::from_utf8_lossy(&bytes);
            let named = text.lines().filter_map(quoted_include).map(|header| name.with_file_name(header));
            pending.extend(named.filter(|header| header.is_relative() && root.join(header).is_file()));
            entry.insert(bytes);
        }
    }
    Ok(Some(found))
}

fn quoted_include(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.split('"').nth(1)
}
