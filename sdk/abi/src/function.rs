//! Functions in a user's shared library, which a recipe calls between kernels with `"where": "cpu"`.

use abi_stable::StableAbi;

use crate::{ArgumentKind, Sink, Status};

/// What a [`CpuFunction`] receives at one `argidx`.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct FunctionArgument {
    /// `BUFFER`, which may be written; `VALUE`; `NULL`; or `UNSET`, for an index that the run leaves out.
    pub kind: ArgumentKind,
    /// The bytes, valid during the call. An `int` has 4, a `string` ends with a zero, and a value is 16-byte aligned.
    pub data: *mut u8,
    /// How many there are, a string's zero included.
    pub size: u64,
}

/// A function that a recipe names in `resources.cpus`. Any thread may call it. A failure ends the job.
pub type CpuFunction = unsafe extern "C" fn(arguments: *const FunctionArgument, count: usize, error: Sink) -> Status;
