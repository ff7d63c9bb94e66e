//! The compiler half of a backend: it makes binaries, and keeps no state between calls.

use abi_stable::StableAbi;

use crate::{Bytes, Sink, Status};

/// Compilers. Both entries are required.
#[repr(C)]
#[derive(StableAbi)]
pub struct CompilerV1 {
    /// Writes a JSON array of [`CompilerInfo`](crate::json::CompilerInfo).
    pub list_compilers: Option<unsafe extern "C" fn(out: Sink, error: Sink) -> Status>,
    /// Compiles and links `inputs`, which `request` describes in order (JSON: a
    /// [`CompileRequest`](crate::json::CompileRequest)). Writes the product to `output`, and may write JSON to
    /// `report`: a [`CompileReport`](crate::json::CompileReport).
    pub compile: Option<
        unsafe extern "C" fn(
            request: Bytes,
            inputs: *const Bytes,
            count: usize,
            output: Sink,
            report: Sink,
            error: Sink,
        ) -> Status,
    >,
}
