//! Turns Level Zero's result codes into errors.

use kernmux_sdk::{Error, Result, Status};

/// A wait ran out of time, or an event has not happened.
pub const NOT_READY: u32 = 1;

const CODES: &[(u32, &str, Status)] = &[
    (NOT_READY, "NOT_READY", Status::FAILED),
    (0x7000_0001, "DEVICE_LOST", Status::DEVICE_LOST),
    (0x7000_0002, "OUT_OF_HOST_MEMORY", Status::OUT_OF_MEMORY),
    (0x7000_0003, "OUT_OF_DEVICE_MEMORY", Status::OUT_OF_MEMORY),
    (0x7000_0004, "MODULE_BUILD_FAILURE", Status::COMPILE_FAILED),
    (0x7000_0005, "MODULE_LINK_FAILURE", Status::COMPILE_FAILED),
    (0x7000_0006, "DEVICE_REQUIRES_RESET", Status::DEVICE_LOST),
    (0x7001_0000, "INSUFFICIENT_PERMISSIONS", Status::UNAVAILABLE),
    (0x7001_0001, "NOT_AVAILABLE", Status::UNAVAILABLE),
    (0x7002_0000, "DEPENDENCY_UNAVAILABLE", Status::UNAVAILABLE),
    (0x7800_0001, "UNINITIALIZED", Status::UNAVAILABLE),
    (0x7800_0002, "UNSUPPORTED_VERSION", Status::UNSUPPORTED),
    (0x7800_0003, "UNSUPPORTED_FEATURE", Status::UNSUPPORTED),
    (0x7800_0004, "INVALID_ARGUMENT", Status::INVALID_VALUE),
    (0x7800_0005, "INVALID_NULL_HANDLE", Status::FAILED),
    (0x7800_0006, "HANDLE_OBJECT_IN_USE", Status::FAILED),
    (0x7800_0008, "INVALID_SIZE", Status::INVALID_VALUE),
    (0x7800_0009, "UNSUPPORTED_SIZE", Status::OUT_OF_MEMORY),
    (0x7800_000c, "INVALID_ENUMERATION", Status::UNSUPPORTED),
    (0x7800_000d, "UNSUPPORTED_ENUMERATION", Status::UNSUPPORTED),
    (0x7800_000e, "UNSUPPORTED_IMAGE_FORMAT", Status::UNSUPPORTED),
    (0x7800_000f, "INVALID_NATIVE_BINARY", Status::INVALID_BINARY),
    (0x7800_0011, "INVALID_KERNEL_NAME", Status::MISSING_KERNEL),
    (0x7800_0013, "INVALID_GROUP_SIZE_DIMENSION", Status::INVALID_VALUE),
    (0x7800_0014, "INVALID_GLOBAL_WIDTH_DIMENSION", Status::INVALID_VALUE),
    (0x7800_0015, "INVALID_KERNEL_ARGUMENT_INDEX", Status::INVALID_VALUE),
    (0x7800_0016, "INVALID_KERNEL_ARGUMENT_SIZE", Status::INVALID_VALUE),
    (0x7800_0018, "INVALID_MODULE_UNLINKED", Status::INVALID_BINARY),
];

/// The outcome of the function `call`.
#[inline]
pub fn check(call: &str, code: u32) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(failure(call, code)) }
}

#[cold]
fn failure(call: &str, code: u32) -> Error {
    let &(_, name, status) = CODES.iter().find(|it| it.0 == code).unwrap_or(&(0, "an unknown result", Status::FAILED));
    let cause =
        if status == Status::DEVICE_LOST { "the device was lost, as after a kernel faults or hangs: " } else { "" };
    Error { status, message: format!("{cause}{call} failed with {name} ({code:#x})") }
}
