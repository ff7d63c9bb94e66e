//! Turns OpenCL's codes into errors.

use kernmux_sdk::{Error, Result, Status};
use opencl_sys::*;

macro_rules! codes {
    ($($status:ident: $($code:ident)*;)*) => {
        fn classify(code: cl_int) -> Option<(Status, &'static str)> {
            match code {
                $($($code => Some((Status::$status, stringify!($code))),)*)*
                _ => None,
            }
        }
    };
}

codes! {
    UNAVAILABLE: CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE CL_LINKER_NOT_AVAILABLE;
    OUT_OF_MEMORY: CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_HOST_MEMORY CL_INVALID_BUFFER_SIZE;
    UNSUPPORTED: CL_IMAGE_FORMAT_NOT_SUPPORTED CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_PROFILING_INFO_NOT_AVAILABLE;
    INVALID_BINARY: CL_INVALID_BINARY CL_INVALID_PROGRAM_EXECUTABLE;
    MISSING_KERNEL: CL_INVALID_KERNEL_NAME;
    COMPILE_FAILED: CL_BUILD_PROGRAM_FAILURE CL_COMPILE_PROGRAM_FAILURE CL_LINK_PROGRAM_FAILURE
        CL_INVALID_BUILD_OPTIONS CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS;
    INVALID_VALUE: CL_INVALID_VALUE CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS
        CL_INVALID_MEM_OBJECT CL_INVALID_SAMPLER CL_INVALID_IMAGE_SIZE CL_INVALID_IMAGE_DESCRIPTOR
        CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET
        CL_INVALID_GLOBAL_WORK_SIZE CL_MISALIGNED_SUB_BUFFER_OFFSET;
    FAILED: CL_OUT_OF_RESOURCES CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_INVALID_OPERATION CL_INVALID_PLATFORM
        CL_INVALID_DEVICE CL_INVALID_PROGRAM CL_INVALID_KERNEL CL_INVALID_EVENT CL_MAP_FAILURE CL_MEM_COPY_OVERLAP;
    // The backend's own handles are valid, so a driver that says otherwise has dropped them after a fault.
    DEVICE_LOST: CL_INVALID_CONTEXT CL_INVALID_COMMAND_QUEUE;
}

/// The outcome of the function `call`.
#[inline]
pub fn check(call: &str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(failure(call, code)) }
}

#[cold]
fn failure(call: &str, code: cl_int) -> Error {
    match classify(code) {
        Some((status, name)) => Error { status, message: format!("{call} failed with {name} ({code})") },
        None => Error::failed(format!("{call} failed with the driver's own code {code}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_keep_their_name_and_number() {
        let error = check("clCreateKernel", CL_INVALID_KERNEL_NAME).unwrap_err();
        assert_eq!(error.status, Status::MISSING_KERNEL);
        assert_eq!(error.message, "clCreateKernel failed with CL_INVALID_KERNEL_NAME (-46)");
        assert_eq!(check("clFinish", -9999).unwrap_err().status, Status::FAILED);
    }
}
