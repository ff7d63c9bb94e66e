//! The other files that a cached result depends on, such as included headers. They are compared by content, since
//! neither a size nor a time stamp shows every edit.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Files with their hashes; `None` for one that was absent.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Headers(Vec<(PathBuf, Option<String>)>);

impl Headers {
    /// The files as they are now, unless one has changed since a compilation `started`: it may have read either form.
    pub(crate) fn record(paths: &[PathBuf], started: SystemTime) -> Option<Self> {
        let headers = Self(paths.iter().map(|path| (path.clone(), hash(path))).collect());
        paths.iter().all(|path| changed_at(path).is_none_or(|time| time < started)).then_some(headers)
    }

    pub(crate) fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, recorded)| hash(path) == *recorded)
    }
}

fn hash(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|content| blake3::hash(&content).to_string())
}

/// The inode's change time, which no program can set back.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let metadata = std::fs::metadata(path).ok()?;
    Some(UNIX_EPOCH + Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32))
}
