//! The kernel compiler: OpenCL C and SPIR-V to vectorised CPU code and PTX.
//!
//! `pipeline.rs` is the map. Plugins never link this crate: they run it as the program `kernmux-codegen`.

mod builtins;
mod clang;
mod cpu;
mod flatten;
mod input;
mod llvm;
mod markers;
mod options;
mod pipeline;
mod ptx;
mod signature;
mod snapshots;
mod spir;
mod spirv;
mod tools;

use std::io::{Read, Write};
use std::process::ExitCode;

use kernmux_codegen_client::protocol;
pub use pipeline::compile;

/// Room for LLVM's recursion over large kernels. Only the pages that are touched are real.
const STACK_BYTES: usize = 256 << 20;

/// The `kernmux-codegen` program: answers one request.
pub fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some(protocol::SERVE_FLAG) => {}
        Some("--version") => {
            println!("{}", protocol::release());
            return ExitCode::SUCCESS;
        }
        _ => {
            eprintln!("kernmux-codegen is started by kernmux. To compile a kernel, see `kernmux compile --help`.");
            return ExitCode::from(2);
        }
    }
    tools::end_with_parent();
    let served = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
    match served.and_then(|thread| thread.join().unwrap_or_else(|_| Err(std::io::Error::other("internal error")))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("kernmux-codegen: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> std::io::Result<()> {
    let mut message = Vec::new();
    std::io::stdin().read_to_end(&mut message)?;
    let outcome = protocol::decode_request(&message).and_then(|(request, inputs)| compile(&request, &inputs));
    let mut stdout = std::io::stdout();
    stdout.write_all(&protocol::encode_reply(outcome).map_err(std::io::Error::other)?)?;
    stdout.flush()
}
