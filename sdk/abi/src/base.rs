//! The values that every table uses: status codes, borrowed bytes, sinks and handles.

use std::ffi::c_void;

use abi_stable::StableAbi;

/// The outcome of a call. An unknown value counts as `FAILED`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Status(pub u32);

impl Status {
    /// The call succeeded.
    pub const OK: Status = Status(0);
    /// A wait ran out of time. The work goes on.
    pub const NOT_READY: Status = Status(1);
    /// The device or its driver failed.
    pub const FAILED: Status = Status(2);
    /// An argument breaks a rule that only the backend knows.
    pub const INVALID_VALUE: Status = Status(3);
    /// The device has no room.
    pub const OUT_OF_MEMORY: Status = Status(4);
    /// The backend does not offer this.
    pub const UNSUPPORTED: Status = Status(5);
    /// A binary is damaged, or is for another machine.
    pub const INVALID_BINARY: Status = Status(6);
    /// No kernel has that name.
    pub const MISSING_KERNEL: Status = Status(7);
    /// The program is wrong; the message is the build log.
    pub const COMPILE_FAILED: Status = Status(8);
    /// A driver, library or tool is not installed; the message says which.
    pub const UNAVAILABLE: Status = Status(9);
    /// The device can do no more work. Its objects can still be destroyed.
    pub const DEVICE_LOST: Status = Status(10);
}

/// Borrowed bytes. Text is UTF-8, with no terminator. `data` may be null when `size` is 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Bytes {
    /// The first byte.
    pub data: *const u8,
    /// How many there are.
    pub size: usize,
}

impl Bytes {
    /// No bytes.
    pub const EMPTY: Bytes = Bytes { data: std::ptr::null(), size: 0 };

    /// Points at `bytes`, without keeping them alive.
    pub const fn new(bytes: &[u8]) -> Bytes {
        Bytes { data: bytes.as_ptr(), size: bytes.len() }
    }

    /// The bytes as a slice.
    ///
    /// # Safety
    /// They must be readable, and unchanged, for `'a`.
    pub unsafe fn as_slice<'a>(self) -> &'a [u8] {
        // SAFETY: the caller's duty.
        unsafe { borrowed_slice(self.data, self.size) }
    }
}

/// A slice from a pointer and a count, where C may give null for an empty one.
///
/// # Safety
/// Unless `count` is 0, `data` must point at `count` values that stay unchanged for `'a`.
pub unsafe fn borrowed_slice<'a, T>(data: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's duty.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, count) } }
}

/// Takes bytes from the callee and copies them, so that no allocation crosses the boundary. Writes add up.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Sink {
    /// The first argument of `write`.
    pub context: *mut c_void,
    /// Appends `bytes`. Call it only before returning from the call that gave the sink.
    pub write: unsafe extern "C" fn(context: *mut c_void, bytes: Bytes),
}

impl Sink {
    /// A sink that appends to `bytes`, without keeping them alive or borrowed.
    #[inline]
    pub fn into_vec(bytes: &mut Vec<u8>) -> Sink {
        unsafe extern "C" fn append(context: *mut c_void, bytes: Bytes) {
            // SAFETY: the context is the vector, which outlives the call that was given the sink.
            unsafe { (*context.cast::<Vec<u8>>()).extend_from_slice(bytes.as_slice()) }
        }
        Sink { context: std::ptr::from_mut(bytes).cast(), write: append }
    }
}

/// An object of the backend's: a device, buffer, image, executable, kernel or command list.
/// Null is no object, except that a device with no state may use it.
pub type Handle = *mut c_void;

/// A timeout that never passes.
pub const FOREVER: u64 = 0xffff_ffff_ffff_ffff;
