//! What OpenCL can measure: when a command ran, and no counters.

use kernmux_sdk::{Result, Span, TransferProfiler};
use opencl_sys::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START, cl_profiling_info};

use crate::driver::{Owned, info};

pub const PROFILER: TransferProfiler = TransferProfiler("bytes that the host moved to and from OpenCL buffers");

/// From the start of `first` to the end of `last`, which have both finished on a timed queue.
pub fn span(first: &Owned, last: &Owned) -> Span {
    match (time(first, CL_PROFILING_COMMAND_START), time(last, CL_PROFILING_COMMAND_END)) {
        (Ok(start_ns), Ok(end_ns)) => Span { start_ns, end_ns },
        _ => Span::UNTIMED,
    }
}

fn time(event: &Owned, name: cl_profiling_info) -> Result<u64> {
    // SAFETY: the event is alive.
    Ok(unsafe { info!(clGetEventProfilingInfo(event.raw(), name)) }?.number())
}
