//! The ICD loader's functions, and ownership of what they make.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use kernmux_sdk::vendor::open_library;
use kernmux_sdk::{Error, Result};
use opencl_sys::*;

use crate::error::check;
use crate::oclgrind::Turn;

/// Any OpenCL object.
pub type Raw = *mut c_void;
type Waits = *const cl_event;
type Code = *mut cl_int;
type Notify = Option<unsafe extern "C" fn()>;

kernmux_sdk::vendor_api! {
    /// OpenCL 1.2, and the later functions that only some drivers have.
    pub struct Api {
        required {
            fn clGetPlatformIDs(cl_uint, *mut Raw, *mut cl_uint) -> cl_int;
            fn clGetPlatformInfo(Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clGetDeviceIDs(Raw, cl_device_type, cl_uint, *mut Raw, *mut cl_uint) -> cl_int;
            fn clGetDeviceInfo(Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clCreateContext(*const cl_context_properties, cl_uint, *const Raw, Notify, Raw, Code) -> Raw;
            fn clReleaseContext(Raw) -> cl_int;
            fn clCreateCommandQueue(Raw, Raw, cl_command_queue_properties, Code) -> Raw;
            fn clReleaseCommandQueue(Raw) -> cl_int;
            fn clFlush(Raw) -> cl_int;
            fn clFinish(Raw) -> cl_int;

            fn clCreateBuffer(Raw, cl_mem_flags, usize, Raw, Code) -> Raw;
            fn clCreateSubBuffer(Raw, cl_mem_flags, cl_buffer_create_type, *const cl_buffer_region, Code) -> Raw;
            fn clCreateImage(Raw, cl_mem_flags, *const cl_image_format, *const cl_image_desc, Raw, Code) -> Raw;
            fn clReleaseMemObject(Raw) -> cl_int;
            fn clCreateSampler(Raw, cl_bool, cl_addressing_mode, cl_filter_mode, Code) -> Raw;
            fn clReleaseSampler(Raw) -> cl_int;

            fn clCreateProgramWithSource(Raw, cl_uint, *const *const u8, *const usize, Code) -> Raw;
            fn clCreateProgramWithBinary(Raw, cl_uint, *const Raw, *const usize, *const *const u8, Code, Code) -> Raw;
            fn clBuildProgram(Raw, cl_uint, *const Raw, *const c_char, Notify, Raw) -> cl_int;
            fn clCompileProgram(Raw, cl_uint, *const Raw, *const c_char, cl_uint, Raw, Raw, Notify, Raw) -> cl_int;
            fn clLinkProgram(Raw, cl_uint, *const Raw, *const c_char, cl_uint, *const Raw, Notify, Raw, Code) -> Raw;
            fn clGetProgramInfo(Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clGetProgramBuildInfo(Raw, Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clReleaseProgram(Raw) -> cl_int;

            fn clCreateKernel(Raw, *const c_char, Code) -> Raw;
            fn clGetKernelInfo(Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clGetKernelArgInfo(Raw, cl_uint, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clGetKernelWorkGroupInfo(Raw, Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clSetKernelArg(Raw, cl_uint, usize, *const c_void) -> cl_int;
            fn clReleaseKernel(Raw) -> cl_int;

            fn clEnqueueNDRangeKernel(
                Raw, Raw, cl_uint, *const usize, *const usize, *const usize, cl_uint, Waits, *mut Raw,
            ) -> cl_int;
            fn clEnqueueReadBuffer(Raw, Raw, cl_bool, usize, usize, *mut u8, cl_uint, Waits, *mut Raw) -> cl_int;
            fn clEnqueueWriteBuffer(Raw, Raw, cl_bool, usize, usize, *const u8, cl_uint, Waits, *mut Raw) -> cl_int;
            fn clEnqueueCopyBuffer(Raw, Raw, Raw, usize, usize, usize, cl_uint, Waits, *mut Raw) -> cl_int;
            fn clEnqueueFillBuffer(Raw, Raw, *const u8, usize, usize, usize, cl_uint, Waits, *mut Raw) -> cl_int;
            fn clEnqueueReadImage(
                Raw, Raw, cl_bool, *const usize, *const usize, usize, usize, *mut u8, cl_uint, Waits, *mut Raw,
            ) -> cl_int;
            fn clEnqueueWriteImage(
                Raw, Raw, cl_bool, *const usize, *const usize, usize, usize, *const u8, cl_uint, Waits, *mut Raw,
            ) -> cl_int;
            fn clGetEventInfo(Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clGetEventProfilingInfo(Raw, cl_uint, usize, Raw, *mut usize) -> cl_int;
            fn clReleaseEvent(Raw) -> cl_int;
        }
        optional {
            fn clCreateProgramWithIL(Raw, *const u8, usize, Code) -> Raw;
            fn clSVMAlloc(Raw, cl_bitfield, usize, cl_uint) -> *mut u8;
            fn clSVMFree(Raw, *mut u8) -> ();
            fn clSetKernelArgSVMPointer(Raw, cl_uint, *const u8) -> cl_int;
            fn clSetKernelExecInfo(Raw, cl_uint, usize, *const c_void) -> cl_int;
            fn clEnqueueSVMMemcpy(Raw, cl_bool, *mut u8, *const u8, usize, cl_uint, Waits, *mut Raw) -> cl_int;
            fn clEnqueueSVMMap(Raw, cl_bool, cl_map_flags, *mut u8, usize, cl_uint, Waits, *mut Raw) -> cl_int;
            fn clEnqueueSVMUnmap(Raw, *mut u8, cl_uint, Waits, *mut Raw) -> cl_int;
        }
    }
}

static API: LazyLock<Result<Api>> = LazyLock::new(|| {
    // SAFETY: the system's loader is trusted, and the declarations follow CL/cl.h.
    unsafe { open_library("libOpenCL.so.1".as_ref()).and_then(|library| Api::load(&library)) }.map_err(|cause| {
        Error::unavailable(format!("cannot use the OpenCL loader (Debian: ocl-icd-libopencl1): {cause}"))
    })
});

/// The loader, which the first call opens.
#[inline]
pub fn api() -> Result<&'static Api> {
    API.as_ref().map_err(Clone::clone)
}

/// An entry of [`Api`], whether it is required or optional.
macro_rules! function {
    ($name:ident) => {
        $crate::driver::api()?.$name
    };
    ($name:ident?) => {
        $crate::driver::api()?
            .$name
            .ok_or_else(|| kernmux_sdk::Error::unsupported(concat!("the OpenCL loader lacks ", stringify!($name))))?
    };
}

/// Calls a function that returns its status. A `?` after the name marks an optional one.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(stringify!($name), $crate::driver::function!($name)($($argument),*))
    };
    ($name:ident?($($argument:expr),* $(,)?)) => {
        $crate::error::check(stringify!($name), $crate::driver::function!($name?)($($argument),*))
    };
}

/// Calls a function that makes an object and takes a last argument for its status.
macro_rules! create {
    ($name:ident($($argument:expr),*), $release:ident) => {
        $crate::driver::create!(@ $name, $crate::driver::function!($name), ($($argument),*), $release)
    };
    ($name:ident?($($argument:expr),*), $release:ident) => {
        $crate::driver::create!(@ $name, $crate::driver::function!($name?), ($($argument),*), $release)
    };
    (@ $name:ident, $function:expr, ($($argument:expr),*), $release:ident) => {{
        let (mut code, release) = (0, $crate::driver::function!($release));
        let raw = $function($($argument,)* &mut code);
        $crate::error::check(stringify!($name), code).map(|()| $crate::driver::Owned::new(raw, release))
    }};
}

/// Reads a property of any size through one of the `clGet*Info` functions.
macro_rules! info {
    ($name:ident($($argument:expr),*)) => {{
        let function = $crate::driver::function!($name);
        $crate::driver::read_info(stringify!($name), |size, value, needed| function($($argument,)* size, value, needed))
    }};
}

pub(crate) use {call, create, function, info};

/// One reference to an OpenCL object.
pub struct Owned {
    raw: Raw,
    release: unsafe extern "C" fn(Raw) -> cl_int,
}

// SAFETY: OpenCL is thread-safe except for setting a kernel's arguments, and each launch has a kernel of its own.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Owned {
    /// # Safety
    /// `raw` must be a reference that the caller owns, and that `release` gives up.
    pub unsafe fn new(raw: Raw, release: unsafe extern "C" fn(Raw) -> cl_int) -> Owned {
        Owned { raw, release }
    }

    pub fn raw(&self) -> Raw {
        self.raw
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let _turn = Turn::take_if_in_use();
        // SAFETY: the reference is ours.
        unsafe { (self.release)(self.raw) };
    }
}

/// The bytes of a property.
#[derive(Default)]
pub struct Info(Vec<u8>);

impl Info {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.0.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
    }

    /// An unsigned integer of either width; 0 for a property that the driver lacks.
    pub fn number(&self) -> u64 {
        let narrow = self.0.as_slice().try_into().map(|bytes| u32::from_ne_bytes(bytes).into());
        self.0.as_slice().try_into().map(u64::from_ne_bytes).or(narrow).unwrap_or(0)
    }

    /// The first three of an array of sizes, unless one of them is 0.
    pub fn sizes(&self) -> Option<[u64; 3]> {
        let sizes = self.0.as_chunks().0.first_chunk()?.map(|bytes| usize::from_ne_bytes(bytes) as u64);
        (!sizes.contains(&0)).then_some(sizes)
    }
}

/// Asks `query` for the size of a property, and then for its bytes.
pub fn read_info(name: &str, query: impl Fn(usize, Raw, *mut usize) -> cl_int) -> Result<Info> {
    let mut size = 0;
    check(name, query(0, null_mut(), &mut size))?;
    let mut bytes = vec![0; size];
    if size > 0 {
        check(name, query(size, bytes.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(Info(bytes))
}
