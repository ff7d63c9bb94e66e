//! Results, on stdout and in files.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use kernmux_runner::internal::{check_writable, folder_of, write_atomically};
use kernmux_runner::{Error, Result};
use kernmux_runtime::internal::included_files;
use serde::Serialize;

/// The real stdout, once a file named `-` has claimed it.
static CLAIMED_STDOUT: OnceLock<File> = OnceLock::new();
/// The [`identity`] of each file that the command will write.
static OUTPUTS: OnceLock<HashSet<PathBuf>> = OnceLock::new();

/// Prints text for people, unless stdout holds a file. A reader that has gone, such as `head`, is no error.
pub fn print(text: &impl Display) {
    if CLAIMED_STDOUT.get().is_none() {
        let mut stdout = io::stdout().lock();
        let _ = stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush());
    }
}

/// Prints a command's whole result. Unlike text beside a result, it may not be lost in silence.
pub fn print_result(text: &str) -> Result<()> {
    to_stdout(io::stdout().lock(), |out| out.write_all(text.as_bytes()))
}

/// Refuses now the outputs that could not be written after a long run, or that would replace one of `inputs`. If one is
/// `-`, it gets stdout to itself, and whatever kernels and drivers print goes to stderr.
pub fn prepare<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken = HashSet::new();
    for path in outputs {
        if is_stdout(path) {
            claim_stdout()?;
            continue;
        }
        check_writable(path)?;
        if identity(path).is_some_and(|file| !taken.insert(file)) {
            return Err(cannot_write(path, "two outputs have that name"));
        }
    }
    OUTPUTS.set(taken).expect("a command has one set of outputs");
    protect(inputs)
}

/// Whether an output given to [`prepare`] replaces a file.
pub fn replaces_a_file() -> bool {
    OUTPUTS.get().is_some_and(|outputs| outputs.iter().any(|file| file.exists()))
}

/// Refuses the outputs given to [`prepare`] if one would replace any of `inputs`.
pub fn protect<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    protect_except(inputs, &[])
}

/// The same, but the outputs in `updates` are meant to replace an input.
pub fn protect_except<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>, updates: &[&PathBuf]) -> Result<()> {
    let Some(outputs) = OUTPUTS.get().filter(|outputs| !outputs.is_empty()) else { return Ok(()) };
    refuse_inputs(inputs, &(outputs - &updates.iter().filter_map(|path| identity(path)).collect()))
}

fn refuse_inputs<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>, outputs: &HashSet<PathBuf>) -> Result<()> {
    match inputs.into_iter().find(|input| identity(input).is_some_and(|file| outputs.contains(&file))) {
        Some(input) => Err(cannot_write(input, "it is one of this command's inputs")),
        None => Ok(()),
    }
}

/// The one spelling of a plain file's path, whether or not the file exists.
fn identity(path: &Path) -> Option<PathBuf> {
    match path.canonicalize() {
        Ok(file) => file.is_file().then_some(file),
        Err(_) => Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?)),
    }
}

fn claim_stdout() -> Result<()> {
    let failed = |error: io::Error| cannot_write(Path::new("stdout"), error);
    let real = io::stdout().as_fd().try_clone_to_owned().map_err(failed)?;
    CLAIMED_STDOUT.set(real.into()).map_err(|_| Error::input("only one output can be `-`, which is stdout"))?;
    nix::unistd::dup2_stdout(io::stderr()).map_err(|errno| failed(errno.into()))
}

/// Writes a whole file or none of it, and never over a header. `path` must have been given to [`prepare`].
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// [`write()`], for content that is too large to hold.
pub fn write_with(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    refuse_inputs(&included_files(), &identity(path).into_iter().collect())?;
    match CLAIMED_STDOUT.get().filter(|_| is_stdout(path)) {
        Some(stdout) => to_stdout(stdout, content),
        None => write_atomically(path, content),
    }
}

fn to_stdout(stdout: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(stdout);
    match content(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(Path::new("stdout"), error)),
        _ => Ok(()),
    }
}

/// JSON as `xrt-runner` lays it out: sorted keys and an indent of two.
pub fn json(document: &impl Serialize) -> String {
    let mut value = serde_json::to_value(document).expect("a report is JSON");
    value.sort_all_objects();
    format!("{value:#}\n")
}

/// Writes the report, if one was asked for.
pub fn write_report(path: Option<&PathBuf>, report: &impl Serialize) -> Result<()> {
    path.map_or(Ok(()), |path| write(path, json(report).as_bytes()))
}

pub fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn cannot_write(path: &Path, cause: impl Display) -> Error {
    Error::input(format!("cannot write {}: {cause}", path.display()))
}
