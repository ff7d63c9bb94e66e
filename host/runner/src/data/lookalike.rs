//! Data files that are read as raw bytes, but were probably not meant to be.

use std::path::Path;

use super::{Content, npy};

const TEXT_EXTENSIONS: [&str; 3] = ["csv", "tsv", "json"];
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// What the file `name` seems to be, if not raw elements.
pub(crate) fn lookalike(name: &str, data: &Content) -> Option<&'static str> {
    let mut start = [0; 6];
    let start = &mut start[..data.len().min(6) as usize];
    data.read(0, start).ok()?;
    let is_named = |known: &str| Path::new(name).extension().is_some_and(|own| own.eq_ignore_ascii_case(known));
    match start {
        _ if start.starts_with(npy::MAGIC) => Some("a NumPy array, whose name must end in .npy"),
        _ if start.starts_with(ZIP_MAGIC) => Some("an archive such as .npz; save one array as .npy"),
        _ if TEXT_EXTENSIONS.into_iter().any(is_named) => Some("text; save its numbers as .npy"),
        _ => None,
    }
}
