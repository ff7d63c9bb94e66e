//! The on-disk store of compiler results, addressed by a hash of everything that made them.
//!
//! The cache only ever saves time: a damaged entry is a miss, and a failed write is a log line. Entries appear by
//! rename, so any number of processes may share a folder without locks.

mod headers;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(crate) use headers::Headers;

/// Each shard is trimmed alone, so that a write reads a sixteenth of the folder.
const SHARDS: u64 = 16;
const DEFAULT_LIMIT_MIB: u64 = 1024;
const TEMPORARY_PREFIX: &str = ".kernmux-part";
/// How stale an entry's time of last use may grow, and how old a partial write must be to count as abandoned.
const CLOCK_GRAIN: Duration = Duration::from_secs(600);

/// The address of a cache entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key(blake3::Hash);

impl Key {
    /// Hashes `parts` with their lengths, so that moving a boundary changes the key.
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self(hasher.finalize())
    }

    /// Covers the key too, so that an entry copied to another name is a miss.
    fn checksum(&self, content: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), content)
    }
}

/// A folder of compiled binaries, bounded in size. The least recently used entries go first.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    /// A cache of at most `limit` bytes in `folder`, which is created on the first write.
    pub fn new(folder: impl Into<PathBuf>, limit: u64) -> Self {
        Self { folder: folder.into(), limit }
    }

    /// The cache in `KERNMUX_CACHE_DIR` or else the user's cache folder, of at most `KERNMUX_CACHE_MIB` MiB.
    /// `None` where there is no such folder, or the limit is 0.
    pub fn from_environment() -> Option<Self> {
        let folder = crate::folders::variable("KERNMUX_CACHE_DIR")
            .or_else(|| Some(crate::folders::xdg("XDG_CACHE_HOME", ".cache")?.join("kernmux")))?;
        let mebibytes = std::env::var("KERNMUX_CACHE_MIB").map_or(DEFAULT_LIMIT_MIB, |text| {
            text.trim().parse().unwrap_or_else(|_| {
                log::warn!("KERNMUX_CACHE_MIB is `{text}`, not a whole number; using {DEFAULT_LIMIT_MIB}");
                DEFAULT_LIMIT_MIB
            })
        });
        (mebibytes > 0).then(|| Self::new(folder, mebibytes.saturating_mul(1 << 20)))
    }

    pub(crate) fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut content = Vec::new();
        file.read_to_end(&mut content).ok()?;
        let checksum = content.split_off(content.len().checked_sub(blake3::OUT_LEN)?);
        if key.checksum(&content) != *checksum {
            log::debug!("ignoring the damaged cache entry {}", self.path(key).display());
            return None;
        }
        if file.metadata().is_ok_and(|metadata| is_old(&metadata)) {
            // A read-only cache still serves; its entries merely look unused.
            file.set_modified(SystemTime::now()).ok();
        }
        Some(content)
    }

    pub(crate) fn put(&self, key: &Key, content: &[u8]) {
        if let Err(error) = self.write(key, content) {
            log::info!("cannot write to the cache in {}: {error}", self.folder.display());
        }
    }

    fn write(&self, key: &Key, content: &[u8]) -> io::Result<()> {
        let size = (content.len() + blake3::OUT_LEN) as u64;
        let room = (self.limit / SHARDS).checked_sub(size).ok_or_else(|| {
            io::Error::other(format!("{size} bytes are more than 1/{SHARDS} of its limit of {} bytes", self.limit))
        })?;
        let shard = self.shard(key);
        fs::create_dir_all(&shard)?;
        trim(&shard, room)?;
        // The umask decides who may read, as for any file. No fsync: the checksum catches what a power cut leaves.
        let permissions = fs::Permissions::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().prefix(TEMPORARY_PREFIX).permissions(permissions).tempfile_in(&shard)?;
        file.write_all(content)?;
        file.write_all(key.checksum(content).as_bytes())?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn shard(&self, key: &Key) -> PathBuf {
        self.folder.join(&key.0.to_hex()[..1])
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.shard(key).join(key.0.to_hex().as_str())
    }
}

fn is_old(metadata: &fs::Metadata) -> bool {
    metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > CLOCK_GRAIN))
}

/// Removes abandoned writes, and entries beyond `room` bytes. Files that the cache did not make are left alone.
fn trim(shard: &Path, room: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    // Other processes remove files meanwhile, so one that has gone is no error.
    for file in fs::read_dir(shard)?.flatten() {
        let Ok(metadata) = file.metadata() else { continue };
        let name = file.file_name();
        if blake3::Hash::from_hex(name.as_encoded_bytes()).is_ok() {
            entries.push((metadata.modified()?, metadata.len(), file.path()));
        } else if name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) && is_old(&metadata) {
            fs::remove_file(file.path()).ok();
        }
    }
    entries.sort_unstable();
    let mut kept = 0;
    for (_, size, path) in entries.iter().rev() {
        kept += size;
        if kept > room {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
