//! Turns the driver's status codes into errors.

use std::ffi::{CStr, c_char, c_int};

use kernmux_sdk::{Error, Result, Status};

use crate::driver::Driver;

pub const INVALID_VALUE: c_int = 1;
const OUT_OF_MEMORY: c_int = 2;
const INVALID_IMAGE: c_int = 200;
const NO_BINARY_FOR_GPU: c_int = 209;
const ECC_UNCORRECTABLE: c_int = 214;
const INVALID_PTX: c_int = 218;
const UNSUPPORTED_PTX_VERSION: c_int = 222;
const INVALID_SOURCE: c_int = 300;
pub const NOT_READY: c_int = 600;
const ILLEGAL_ADDRESS: c_int = 700;
const LAUNCH_OUT_OF_RESOURCES: c_int = 701;
const LAUNCH_TIMEOUT: c_int = 702;
const ASSERT: c_int = 710;
/// The first of a kernel's other faults, of which `LAUNCH_FAILED` is the last.
const HARDWARE_STACK_ERROR: c_int = 714;
const LAUNCH_FAILED: c_int = 719;
const NOT_SUPPORTED: c_int = 801;

/// The outcome of the function `call`.
#[inline]
pub fn check(driver: &Driver, call: &str, code: c_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(failure(driver, call, code)) }
}

#[cold]
fn failure(driver: &Driver, call: &str, code: c_int) -> Error {
    let [name, meaning] = [driver.cuGetErrorName, driver.cuGetErrorString].map(|look_up| {
        let mut text: *const c_char = std::ptr::null();
        // SAFETY: the driver stores null or a static C string.
        unsafe {
            look_up(code, &raw mut text);
            if text.is_null() { format!("error {code}") } else { CStr::from_ptr(text).to_string_lossy().into_owned() }
        }
    });
    Error { status: status(code), message: format!("{meaning} ({name} from {call})") }
}

fn status(code: c_int) -> Status {
    match code {
        INVALID_VALUE | LAUNCH_OUT_OF_RESOURCES => Status::INVALID_VALUE,
        OUT_OF_MEMORY => Status::OUT_OF_MEMORY,
        INVALID_IMAGE | NO_BINARY_FOR_GPU | INVALID_PTX | UNSUPPORTED_PTX_VERSION | INVALID_SOURCE => {
            Status::INVALID_BINARY
        }
        // After these the context is unusable.
        ECC_UNCORRECTABLE | ILLEGAL_ADDRESS | LAUNCH_TIMEOUT | ASSERT | HARDWARE_STACK_ERROR..=LAUNCH_FAILED => {
            Status::DEVICE_LOST
        }
        NOT_SUPPORTED => Status::UNSUPPORTED,
        _ => Status::FAILED,
    }
}
