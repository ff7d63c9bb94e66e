//! Starts `kernmux-codegen`, and turns every way in which it can fail into an error.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use kernmux_sdk::json::CompileRequest;
use kernmux_sdk::{Compiled, Error, Result};

use crate::protocol;

/// The exit code of a program whose shared libraries cannot be loaded.
const LOADER_FAILED: i32 = 127;

/// Where the host says that `kernmux-codegen` is.
pub fn program() -> &'static Path {
    kernmux_sdk::host_info().map_or(Path::new("kernmux-codegen"), |host| &host.codegen)
}

/// Has the `kernmux-codegen` at `program` carry out `request`.
pub fn compile(program: &Path, request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
    let message = protocol::encode_request(request, inputs)?;
    let output = exchange(program, &message).map_err(|cause| {
        Error::unavailable(format!(
            "cannot start the kernel compiler {}: {cause}. Install it beside kernmux, name it in KERNMUX_CODEGEN, \
             or run a precompiled .kmx file",
            program.display()
        ))
    })?;
    if !output.status.success() {
        return Err(abnormal_end(program, request, &output));
    }
    protocol::decode_reply(&output.stdout).map_err(|cause| {
        Error::unavailable(format!("{} is not this release's kernel compiler: {cause}", program.display()))
    })?
}

/// Identifies the `kernmux-codegen` at `program`, without starting it.
pub fn fingerprint(program: &Path) -> String {
    let stamp = program.metadata().map(|file| (file.len(), file.mtime(), file.mtime_nsec())).unwrap_or_default();
    format!("{} {stamp:?}", protocol::release())
}

fn exchange(program: &Path, message: &[u8]) -> std::io::Result<Output> {
    let mut command = Command::new(program);
    command.arg(protocol::SERVE_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A child that does not listen has failed, and its exit status tells more than the broken pipe.
        let _ = stdin.write_all(message);
    }
    child.wait_with_output()
}

fn abnormal_end(program: &Path, request: &CompileRequest, output: &Output) -> Error {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let said = stderr.trim().lines().take(20).collect::<Vec<_>>().join("\n");
    if output.status.code() == Some(LOADER_FAILED) {
        return Error::unavailable(format!("{} needs LLVM 22 (Debian: libllvm22): {said}", program.display()));
    }
    let names = request.inputs.iter().map(|input| input.name.as_str()).collect::<Vec<_>>().join(", ");
    let message = format!("{} failed on {names} ({})\n{said}", program.display(), output.status);
    Error::compile_failed(message.trim_end())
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
