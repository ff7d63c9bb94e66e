//! Finds and runs LLVM's programs. Data goes through pipes and memory, so a compilation writes no file.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use kernmux_sdk::{Error, Result};

/// One of LLVM's programs.
pub struct Tool {
    name: &'static str,
    /// Debian's package for it.
    package: &'static str,
    /// The environment variable that overrides where it is.
    variable: &'static str,
}

pub const CLANG: Tool = Tool { name: "clang", package: "clang-22", variable: "KERNMUX_CLANG" };
pub const LINKER: Tool = Tool { name: "ld.lld", package: "lld-22", variable: "KERNMUX_LLD" };

impl Tool {
    /// Its real path: as the variable says, or beside the LLVM that this was built with, or on `PATH`.
    pub fn find(&self) -> Result<PathBuf> {
        if let Some(named) = std::env::var_os(self.variable) {
            return std::path::absolute(&named)
                .and_then(|path| path.metadata().map(|_| path))
                .map_err(|cause| self.missing(&format!("{}: {cause}", Path::new(&named).display())));
        }
        let search = std::env::var_os("PATH").unwrap_or_default();
        let names = [format!("{}-22", self.name), self.name.to_owned()];
        let on_path = names.iter().flat_map(|name| std::env::split_paths(&search).map(move |folder| folder.join(name)));
        let mut places = [Path::new(env!("LLVM_TOOLS")).join(self.name)].into_iter().chain(on_path);
        places.find(|path| path.is_absolute() && path.is_file()).ok_or_else(|| self.missing("it is not on PATH"))
    }

    /// Starts `command`, which then waits for its input.
    pub fn start(&self, command: &mut Command) -> Result<Running> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let child = child.map_err(|cause| self.missing(&cause.to_string()))?;
        Ok(Running { name: self.name, child: Some(child) })
    }

    fn missing(&self, cause: &str) -> Error {
        let Tool { name, package, variable } = self;
        Error::unavailable(format!("cannot run {name} 22 ({cause}). Install {package}, or name it in {variable}"))
    }
}

/// A started program, which is stopped if it is dropped unused.
pub struct Running {
    name: &'static str,
    child: Option<Child>,
}

impl Running {
    /// Gives it its input, and waits for what it makes of that.
    pub fn finish(mut self, input: &[u8]) -> Result<Output> {
        let mut child = self.child.take().expect("only this and `drop` take the child");
        if let Some(mut stdin) = child.stdin.take() {
            // A program that does not listen has failed, and its output tells more than the broken pipe.
            let _ = stdin.write_all(input);
        }
        let output = child.wait_with_output().map_err(system_error)?;
        match output.status.signal() {
            // That comes from outside, such as for want of memory, and is no fault of the input.
            Some(libc::SIGKILL) => Err(Error::failed(format!("{} was killed ({})", self.name, output.status))),
            _ => Ok(output),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

pub fn system_error(cause: std::io::Error) -> Error {
    Error::failed(format!("the kernel compiler cannot exchange data with its tools: {cause}"))
}
