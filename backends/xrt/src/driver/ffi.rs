//! The functions of `shim/shim.cpp`, which documents them.

use std::ffi::{c_char, c_int, c_uint, c_void};

pub const OK: c_int = 0;
pub const NOT_FOUND: c_int = 2;
pub const TOO_OLD: c_int = 3;

/// Any of XRT's objects.
pub type Raw = *mut c_void;
pub type TextSink = unsafe extern "C" fn(context: *mut c_void, text: *const c_char, number: usize);

#[repr(C)]
pub struct Setting {
    pub key: *const c_char,
    pub value: u32,
}

unsafe extern "C" {
    pub fn kmx_xrt_failure(errno: *mut c_int) -> *const c_char;
    pub fn kmx_xrt_load(path: *const c_char) -> c_int;
    pub fn kmx_xrt_release(object: Raw);
    pub fn kmx_xrt_version(major: *mut c_uint, minor: *mut c_uint) -> c_int;

    pub fn kmx_xrt_set_verbosity(level: c_uint) -> c_int;

    pub fn kmx_xrt_count_devices(count: *mut c_uint) -> c_int;
    pub fn kmx_xrt_open_device(index: c_uint, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_device_text(device: Raw, bus_address: bool, sink: TextSink, context: *mut c_void) -> c_int;

    pub fn kmx_xrt_read_xclbin(bytes: *const u8, size: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_read_elf(bytes: *const u8, size: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_xclbin_kernels(xclbin: Raw, sink: TextSink, context: *mut c_void) -> c_int;
    pub fn kmx_xrt_elf_kernels(elf: Raw, sink: TextSink, context: *mut c_void) -> c_int;
    pub fn kmx_xrt_xclbin_context(device: Raw, xclbin: Raw, qos: *const Setting, count: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_elf_context(device: Raw, qos: *const Setting, count: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_add_elf(context: Raw, elf: Raw) -> c_int;

    pub fn kmx_xrt_xclbin_kernel(context: Raw, name: *const c_char, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_elf_kernel(context: Raw, name: *const c_char, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_control_code_kernel(context: Raw, elf: Raw, name: *const c_char, out: *mut Raw) -> c_int;

    pub fn kmx_xrt_allocate(device: Raw, size: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_wrap(device: Raw, memory: *mut u8, size: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_debug_buffer(context: Raw, size: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_slice(parent: Raw, offset: usize, size: usize, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_map(buffer: Raw, address: *mut *mut u8) -> c_int;
    pub fn kmx_xrt_sync(buffer: Raw, to_device: bool, offset: usize, size: usize) -> c_int;

    pub fn kmx_xrt_make_run(kernel: Raw, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_set_buffer(run: Raw, index: c_int, buffer: Raw) -> c_int;
    pub fn kmx_xrt_set_value(run: Raw, index: c_int, bytes: *const u8, size: usize) -> c_int;
    pub fn kmx_xrt_set_dtrace(run: Raw, path: *const c_char) -> c_int;
    pub fn kmx_xrt_start_run(run: Raw) -> c_int;
    pub fn kmx_xrt_run_state(run: Raw, state: *mut c_int) -> c_int;
    pub fn kmx_xrt_wait_run(run: Raw, milliseconds: i64, finished: *mut bool) -> c_int;

    pub fn kmx_xrt_make_runlist(context: Raw, out: *mut Raw) -> c_int;
    pub fn kmx_xrt_add_run(runlist: Raw, run: Raw) -> c_int;
    pub fn kmx_xrt_start_runlist(runlist: Raw) -> c_int;
    pub fn kmx_xrt_poll_runlist(runlist: Raw, finished: *mut bool) -> c_int;
    pub fn kmx_xrt_wait_runlist(runlist: Raw, milliseconds: i64, finished: *mut bool) -> c_int;
}
