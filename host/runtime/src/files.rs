//! Reading whole files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::Result;
use crate::error::{ensure, error};

/// Reads a file of at most `limit` bytes. A pipe or a device has no length to go by, so the reading is bounded too.
pub fn read_bounded(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let failed = |cause| error!(InvalidValue, "cannot read {}: {cause}", path.display());
    let file = File::open(path).map_err(failed)?;
    let length = file.metadata().map_err(failed)?.len();
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.reserve_exact(length as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    let fits = length.max(bytes.len() as u64) <= limit;
    ensure!(fits, InvalidValue, "{} is larger than the limit of {} MiB", path.display(), limit >> 20);
    Ok(bytes)
}
