//! Turns the driver's status codes into errors.

use std::ffi::{CStr, c_char, c_int};

use kernmux_sdk::{Error, Result, Status};

use crate::driver::Driver;

pub(crate) const INVALID_VALUE: c_int = 1;
pub(crate) const NOT_READY: c_int = 600;

#[inline]
pub(crate) fn check(driver: &Driver, call: &str, code: c_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(describe(driver, call, code)) }
}

#[cold]
fn describe(driver: &Driver, call: &str, code: c_int) -> Error {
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
        INVALID_VALUE | 701 => Status::INVALID_VALUE,
        2 => Status::OUT_OF_MEMORY,
        200 | 209 | 218 | 222 | 300 => Status::INVALID_BINARY,
        // A kernel's faults and uncorrectable memory errors, after which the context is unusable.
        214 | 700 | 702 | 710 | 714..=719 => Status::DEVICE_LOST,
        801 => Status::UNSUPPORTED,
        _ => Status::FAILED,
    }
}

/// Says what an error is about.
pub(crate) fn about(subject: &str, error: Error) -> Error {
    Error { message: format!("{subject}: {error}"), ..error }
}
