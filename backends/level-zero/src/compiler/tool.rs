//! Intel's compilers as child processes. They exit or abort on some bad input, and write files where they run.

use std::env;
use std::fs;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use kernmux_sdk::{Error, Result};
use tempfile::TempDir;

/// An installed program.
pub struct Tool(PathBuf);

impl Tool {
    /// The file that `variable` names if it is set, and otherwise `name` on `PATH`.
    pub fn find(name: &str, variable: &str) -> Option<Tool> {
        let found = match env::var_os(variable) {
            Some(path) => Some(PathBuf::from(path)).filter(|path| path.is_file()),
            None => env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file()),
        };
        path::absolute(found?).ok().map(Tool)
    }

    /// Runs it in `folder`. Returns how it ended, and what it wrote to either stream.
    pub fn run(&self, folder: &Path, arguments: &[&str]) -> Result<(ExitStatus, String)> {
        let run = || -> io::Result<_> {
            let (mut reader, writer) = io::pipe()?;
            let mut child = Command::new(&self.0)
                .args(arguments)
                .current_dir(folder)
                .stdin(Stdio::null())
                .stdout(writer.try_clone()?)
                .stderr(writer)
                .spawn()?;
            let mut output = Vec::new();
            reader.read_to_end(&mut output)?;
            Ok((child.wait()?, String::from_utf8_lossy(&output).replace('\0', "")))
        };
        run().map_err(|error| Error::unavailable(format!("cannot run {}: {error}", self.0.display())))
    }
}

/// Changes when one of `tools` does, or a library or setting that they use.
pub fn fingerprint<'a>(tools: impl Iterator<Item = &'a Tool>) -> String {
    // The tools are thin; the compiler is in libraries, and installing any library rewrites the linker's cache.
    let files = tools.map(|tool| tool.0.as_path()).chain([Path::new("/etc/ld.so.cache")]);
    let stamps: Vec<_> =
        files.map(|path| (path, fs::metadata(path).map(|file| (file.len(), file.modified().ok())).ok())).collect();
    let matters = |name: &str| ["IGC_", "CM_", "LD_LIBRARY_PATH"].iter().any(|prefix| name.starts_with(prefix));
    let mut settings: Vec<_> = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(matters)).collect();
    settings.sort();
    format!("{} {stamps:?} {settings:?}", env!("CARGO_PKG_VERSION"))
}

/// A folder for one compilation, which is removed afterwards.
pub struct Workshop(TempDir);

impl Workshop {
    pub fn new() -> Result<Workshop> {
        TempDir::with_prefix("kernmux-").map(Workshop).map_err(file_error)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        fs::write(self.path().join(name), bytes).map_err(file_error)
    }

    /// The contents of the files whose names start with `stem`. Suffixes differ between versions of the tools.
    pub fn outputs(&self, stem: &str) -> impl Iterator<Item = Vec<u8>> {
        let entries = fs::read_dir(self.path()).into_iter().flatten().flatten();
        let named = entries.filter(move |entry| entry.file_name().to_string_lossy().starts_with(stem));
        named.filter_map(|entry| fs::read(entry.path()).ok())
    }
}

fn file_error(error: io::Error) -> Error {
    Error::failed(format!("cannot write in {}: {error}", env::temp_dir().display()))
}
