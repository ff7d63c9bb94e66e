//! Starts `kernmux-codegen`, and turns every way in which it can fail into an error.

use std::io::{self, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, Once};

use kernmux_sdk::json::{CompileRequest, format};
use kernmux_sdk::{Compiled, Error, Result};

use crate::{MemoryFile, protocol};

/// The exit code of a program whose shared libraries cannot be loaded.
const LOADER_FAILED: i32 = 127;

/// The compiler that made the last deferred module. The module's binary is usually asked for next, and loading LLVM
/// again would take as long as compiling a small kernel.
static SPARE: Mutex<Option<Server>> = Mutex::new(None);

/// Where the host says that `kernmux-codegen` is.
pub fn program() -> &'static Path {
    kernmux_sdk::host_info().map_or(Path::new("kernmux-codegen"), |host| &host.codegen)
}

/// Has the `kernmux-codegen` at `program` carry out `request`.
pub fn compile(program: &Path, request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
    let message = protocol::encode_request(request, inputs)?;
    let spare = swap_spare(None).and_then(|mut spare| spare.is_ready(program).then_some(spare));
    let mut server = spare.map_or_else(|| Server::start(program), Ok).map_err(|cause| {
        Error::unavailable(format!(
            "cannot start the kernel compiler {}: {cause}. Install it beside kernmux, name it in KERNMUX_CODEGEN, \
             or run a precompiled .kmx file",
            program.display()
        ))
    })?;
    let compiled = server.ask(&message).map_err(|cause| server.explain(request, &cause))??;
    if request.output == format::LLVM {
        keep(server);
    }
    Ok(compiled)
}

/// Identifies the `kernmux-codegen` at `program`, without starting it.
pub fn fingerprint(program: &Path) -> String {
    let stamp = program.metadata().map(|file| (file.len(), file.mtime(), file.mtime_nsec())).unwrap_or_default();
    format!("{} {stamp:?}", protocol::release())
}

fn swap_spare(server: Option<Server>) -> Option<Server> {
    SPARE.try_lock().ok().and_then(|mut spare| std::mem::replace(&mut spare, server))
}

fn keep(server: Server) {
    static REGISTERED: Once = Once::new();
    extern "C" fn stop_spare() {
        swap_spare(None);
    }
    // SAFETY: the function is safe to call at any time, and the C library forgets it if this code is unloaded.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(stop_spare) });
    swap_spare(Some(server));
}

/// A running `kernmux-codegen`.
struct Server {
    program: PathBuf,
    child: Child,
    stderr: MemoryFile,
}

impl Server {
    fn start(program: &Path) -> io::Result<Server> {
        let (stderr, writer) = MemoryFile::with_writer()?;
        let mut command = Command::new(program);
        let child =
            command.arg(protocol::SERVE_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(writer).spawn()?;
        Ok(Server { program: program.to_owned(), child, stderr })
    }

    fn is_ready(&mut self, program: &Path) -> bool {
        self.program == program && matches!(self.child.try_wait(), Ok(None))
    }

    /// The outer error means that no answer came.
    fn ask(&mut self, message: &[u8]) -> Result<Result<Compiled>> {
        let pipes = self.child.stdin.as_mut().zip(self.child.stdout.as_mut());
        let (stdin, stdout) = pipes.ok_or_else(|| Error::failed("it has been stopped"))?;
        // A child that does not listen has failed, and its exit status tells more than the broken pipe.
        let _ = stdin.write_all(message);
        protocol::read_reply(&mut BufReader::new(stdout))
    }

    fn stop(&mut self) -> io::Result<ExitStatus> {
        self.child.stdout = None;
        self.child.wait()
    }

    /// Why no answer came.
    fn explain(&mut self, request: &CompileRequest, cause: &Error) -> Error {
        let (status, program) = (self.stop().ok().filter(|status| !status.success()), self.program.display());
        let Some(status) = status else {
            return Error::unavailable(format!("{program} is not this release's kernel compiler: {cause}"));
        };
        let stderr = self.stderr.read().unwrap_or_default();
        let said = String::from_utf8_lossy(&stderr).trim().lines().take(20).collect::<Vec<_>>().join("\n");
        if status.code() == Some(LOADER_FAILED) {
            return Error::unavailable(format!("{program} needs LLVM 22 (Debian: libllvm22): {said}"));
        }
        let names = request.inputs.iter().map(|input| input.name.as_str()).collect::<Vec<_>>().join(", ");
        let message = format!("{program} failed on {names} ({status})\n{said}");
        // LLVM ends in a fault on some bad input, but a kill comes from outside, such as for want of memory.
        match status.signal() {
            Some(libc::SIGKILL) => Error::failed(message.trim_end()),
            _ => Error::compile_failed(message.trim_end()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A forked copy of this process may hold the pipe open, so closing it is not enough.
        let _ = self.child.kill().and_then(|()| self.stop());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure_of(program: &str) -> String {
        compile(Path::new(program), &CompileRequest::default(), &[]).unwrap_err().message
    }

    #[test]
    fn each_way_to_fail_has_its_message() {
        assert!(failure_of("/nonexistent/kernmux-codegen").contains("KERNMUX_CODEGEN"));
        assert!(failure_of("false").contains("exit status: 1"));
        assert!(failure_of("true").contains("not this release's"));
    }
}
