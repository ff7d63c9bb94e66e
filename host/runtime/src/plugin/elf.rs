//! Refuses the files that the dynamic loader handles badly. It calls a library for another processor "no such file",
//! and dies of SIGBUS on one that a failed copy has cut short.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Result;
use crate::error::{ensure, error};

pub(super) fn check(path: &Path) -> Result<()> {
    let (header, length) = read_header(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => error!(Unavailable, "not a shared library: it is too short"),
        _ => error!(Unavailable, "cannot be read: {cause}"),
    })?;
    let built_for = match (header.starts_with(b"\x7fELF"), u16::from_le_bytes([header[18], header[19]])) {
        (true, 3) => "x86",
        (true, 40) => "arm",
        (true, 62) => "x86_64",
        (true, 183) => "aarch64",
        (true, 243) => "riscv64",
        _ => return Ok(()),
    };
    let ours = std::env::consts::ARCH;
    ensure!(built_for == ours, Unavailable, "it is built for {built_for}, and this machine is {ours}");
    // Linkers put the table of sections last.
    let sections = u64::from_le_bytes(std::array::from_fn(|at| header[40 + at]));
    let is_whole = cfg!(target_pointer_width = "32") || sections <= length;
    ensure!(is_whole, Unavailable, "it is truncated: it has {length} bytes, and should have over {sections}");
    Ok(())
}

/// The first bytes, and the length.
fn read_header(path: &Path) -> io::Result<([u8; 64], u64)> {
    let (mut file, mut header) = (File::open(path)?, [0; 64]);
    file.read_exact(&mut header)?;
    Ok((header, file.metadata()?.len()))
}
