//! The files on which the result of preprocessing depends, present or not.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `included` is clang's list of the headers that it read in `working_folder`, having searched `folders`.
///
/// A header depends on there being none of its name in a folder that is searched earlier. Clang does not tell where
/// it looked, so the name is listed under every folder that it might have.
pub fn list(source: &[u8], included: &[u8], working_folder: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    let lines = included.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    let headers: BTreeSet<PathBuf> =
        lines.map(|line| working_folder.join(unescape(line)).components().collect()).collect();
    let beside_headers = headers.iter().filter_map(|header| header.parent());
    let searched: BTreeSet<&Path> = folders.iter().map(PathBuf::as_path).chain(beside_headers).collect();

    let mut names = tested_names(source);
    for header in &headers {
        names.extend(searched.iter().filter_map(|folder| header.strip_prefix(folder).ok()).map(Path::to_owned));
        names.extend(tested_names(&std::fs::read(header).unwrap_or_default()));
    }
    let candidates = searched.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    candidates.chain(headers.iter().cloned()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn unescape(line: &[u8]) -> PathBuf {
    let mut bytes = line.iter().copied();
    let plain: Vec<_> =
        std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) }))
            .collect();
    OsStr::from_bytes(&plain).into()
}

/// The files that `__has_include` and `#embed` name, which clang leaves out of its list.
fn tested_names(text: &[u8]) -> BTreeSet<PathBuf> {
    let text = String::from_utf8_lossy(text);
    let name = |after: &str| {
        let quoted = after.trim_start_matches([' ', '\t', '(']).strip_prefix(['"', '<'])?;
        Some(PathBuf::from(quoted.lines().next()?.split_once(['"', '>'])?.0))
    };
    ["__has_include", "embed"].into_iter().flat_map(|keyword| text.split(keyword).skip(1)).filter_map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_that_would_shadow_a_header_are_listed() {
        let folders = [PathBuf::from("/first"), PathBuf::from("/job")];
        let listed = list(b"#if __has_include(\"tuning.h\")", b"./a.h\n", Path::new("/job"), &folders);
        assert_eq!(listed, ["/first/a.h", "/first/tuning.h", "/job/a.h", "/job/tuning.h"].map(PathBuf::from));
    }
}
