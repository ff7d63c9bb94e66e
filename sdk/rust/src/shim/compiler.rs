//! Shims for compilers.

use kernmux_abi::{Bytes, Sink, Status, borrowed_slice};

use super::{guarded, read_json, write, write_json};
use crate::Compiler;

pub unsafe extern "C" fn list<C: Compiler>(out: Sink, error: Sink) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe { guarded(error, || write_json(out, &C::compilers()?)) }
}

pub unsafe extern "C" fn compile<C: Compiler>(
    request: Bytes,
    inputs: *const Bytes,
    count: usize,
    output: Sink,
    report: Sink,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let inputs: Vec<_> = borrowed_slice(inputs, count).iter().map(|input| input.as_slice()).collect();
            let compiled = C::compile(&read_json(request)?, &inputs)?;
            write(output, &compiled.output);
            write_json(report, &compiled.report)
        })
    }
}
