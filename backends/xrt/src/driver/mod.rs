//! XRT's objects as safe types. Each can only be made from a loaded [`Xrt`], and XRT counts its own references, so
//! they may be dropped in any order.

mod ffi;
mod library;
mod objects;
mod runs;

use std::ffi::{CStr, CString, c_char, c_int, c_void};

pub use library::Xrt;
pub use objects::{Bo, Context, Device, Elf, Kernel, KernelEntry};
pub use runs::{Run, Runlist, State};

/// Why a call into XRT failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The library could not be opened; the loader's message.
    NotFound(String),
    /// This XRT lacks what is named.
    TooOld(String),
    /// XRT threw an exception.
    Thrown {
        /// Its text.
        message: String,
        /// The system error behind it, or 0.
        errno: i32,
    },
}

/// The result of a call into XRT.
pub type Outcome<T> = Result<T, Failure>;

#[inline]
fn check(status: c_int) -> Outcome<()> {
    if status == ffi::OK { Ok(()) } else { Err(last_failure(status)) }
}

#[cold]
fn last_failure(status: c_int) -> Failure {
    let mut errno = 0;
    // SAFETY: the shim returns a string that lasts until this thread's next call into it.
    let message = unsafe { CStr::from_ptr(ffi::kmx_xrt_failure(&mut errno)) }.to_string_lossy().trim().to_owned();
    match status {
        ffi::NOT_FOUND => Failure::NotFound(message),
        ffi::TOO_OLD => Failure::TooOld(message),
        _ => Failure::Thrown { message, errno },
    }
}

/// The value that a shim function writes to its last argument.
#[inline]
fn fetch<T: Default>(call: impl FnOnce(*mut T) -> c_int) -> Outcome<T> {
    let mut value = T::default();
    check(call(&mut value))?;
    Ok(value)
}

/// What a shim function gives to its sink.
fn collect(call: impl FnOnce(ffi::TextSink, *mut c_void) -> c_int) -> Outcome<Vec<(String, usize)>> {
    unsafe extern "C" fn push(list: *mut c_void, text: *const c_char, number: usize) {
        // SAFETY: the shim passes back the list given below, with a terminated string.
        let (list, text) = unsafe { (&mut *list.cast::<Vec<(String, usize)>>(), CStr::from_ptr(text)) };
        list.push((text.to_string_lossy().into_owned(), number));
    }
    fetch(|list: *mut Vec<(String, usize)>| call(push, list.cast()))
}

fn c_string(text: impl Into<Vec<u8>>) -> Outcome<CString> {
    CString::new(text).map_err(|_| Failure::Thrown { message: "a name holds a zero byte".into(), errno: libc::EINVAL })
}

/// One reference to an object of XRT's.
struct Object {
    raw: ffi::Raw,
}

// SAFETY: XRT's objects belong to no thread.
unsafe impl Send for Object {}
// SAFETY: XRT locks the objects that we share; runs and runlists change only through `&mut`.
unsafe impl Sync for Object {}

impl Object {
    fn make(call: impl FnOnce(*mut ffi::Raw) -> c_int) -> Outcome<Object> {
        fetch(call).map(|raw| Object { raw })
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the shim made it, and this is its only owner.
        unsafe { ffi::kmx_xrt_release(self.raw) }
    }
}
