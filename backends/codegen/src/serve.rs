//! The `kernmux-codegen` program, which answers the requests on its stdin.

use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use kernmux_codegen_client::protocol;
use kernmux_sdk::{Compiled, Result};

/// Room for LLVM's recursion over large kernels. Only the pages that are touched are real.
const STACK_BYTES: usize = 256 << 20;

/// Runs the program.
pub fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some(protocol::SERVE_FLAG) => exit(serve()),
        Some("--version") => {
            println!("{}", protocol::release());
            ExitCode::SUCCESS
        }
        _ => {
            eprintln!("kernmux-codegen is started by kernmux. To compile a kernel, see `kernmux compile --help`.");
            ExitCode::from(2)
        }
    }
}

/// Each request gets a thread, and so an LLVM context, of its own. This one stays free to notice that the client has gone.
fn serve() -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    while !stdin.fill_buf()?.is_empty() {
        let (request, inputs) = match protocol::read_request(&mut stdin) {
            Ok(message) => message,
            Err(cause) => return answer(Err(cause)),
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
            let outcome = catch_unwind(AssertUnwindSafe(|| crate::compile(&request, &inputs)));
            if let Err(cause) = outcome.map_err(|_| io::Error::other("internal error")).and_then(answer) {
                exit(Err(cause));
            }
        })?;
    }
    Ok(())
}

fn answer(outcome: Result<Compiled>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(&protocol::encode_reply(outcome).map_err(io::Error::other)?)?;
    stdout.flush()
}

/// Ends at once. LLVM's destructors take time, and another thread may still be using it.
fn exit(outcome: io::Result<()>) -> ! {
    if let Err(cause) = &outcome {
        eprintln!("kernmux-codegen: {cause}");
    }
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(outcome.is_err().into()) }
}
