//! The part of the CUDA driver API that this backend uses.

use std::ffi::{c_char, c_int, c_uint, c_void};

use kernmux_sdk::{Error, Result, vendor, vendor_api};
use once_cell::sync::OnceCell;

use crate::error::check;

/// Any of the driver's objects.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct Handle(*mut c_void);

// SAFETY: the driver API may be called from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const HOST_ALLOC_DEVICE_MAP: c_uint = 2;
pub const JIT_ERROR_LOG_BUFFER: c_int = 5;
pub const JIT_ERROR_LOG_BYTES: c_int = 6;
pub const FUNCTION_MAX_THREADS: c_int = 0;
pub const FUNCTION_STATIC_SHARED_BYTES: c_int = 1;
pub const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
pub const DEVICE_MULTIPROCESSORS: c_int = 16;
pub const DEVICE_CAPABILITY_MAJOR: c_int = 75;
pub const DEVICE_CAPABILITY_MINOR: c_int = 76;
pub const DEVICE_MAX_SHARED_BYTES: c_int = 97;
/// `CUgraphEdgeData` from a kernel's programmatic port, of the programmatic type.
pub const EARLY_START_EDGE: [u8; 8] = [1, 0, 1, 0, 0, 0, 0, 0];
const MEMORY_UNIFIED: c_uint = 4;

/// `CUDA_KERNEL_NODE_PARAMS_v2`.
#[repr(C)]
#[derive(Default)]
pub struct KernelNode {
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub parameters: *const *const u8,
    pub unused: [Handle; 3],
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct SetNode {
    pub destination: u64,
    pub pitch: usize,
    pub value: c_uint,
    pub element_bytes: c_uint,
    pub width: usize,
    pub height: usize,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct CopyNode {
    sides: [CopySide; 2],
    extent: [usize; 3],
}

#[repr(C)]
#[derive(Default)]
struct CopySide {
    origin_and_level: [usize; 4],
    memory_type: c_uint,
    host: Handle,
    address: u64,
    array_and_reserved: [Handle; 2],
    pitch_and_height: [usize; 2],
}

impl CopyNode {
    pub fn linear(source: u64, destination: u64, bytes: usize) -> Self {
        let side = |address| CopySide { memory_type: MEMORY_UNIFIED, address, ..CopySide::default() };
        Self { sides: [side(source), side(destination)], extent: [bytes, 1, 1] }
    }
}

const _: () = assert!(size_of::<KernelNode>() == 72 && size_of::<SetNode>() == 40 && size_of::<CopyNode>() == 200);

vendor_api! {
    /// What CUDA 12.0 has.
    pub struct Driver {
        required {
            fn cuInit(c_uint) -> c_int;
            fn cuDriverGetVersion(*mut c_int) -> c_int;
            fn cuGetErrorName(c_int, *mut *const c_char) -> c_int;
            fn cuGetErrorString(c_int, *mut *const c_char) -> c_int;
            fn cuDeviceGetCount(*mut c_int) -> c_int;
            fn cuDeviceGet(*mut c_int, c_int) -> c_int;
            fn cuDeviceGetName(*mut c_char, c_int, c_int) -> c_int;
            fn cuDeviceGetAttribute(*mut c_int, c_int, c_int) -> c_int;
            fn cuDeviceTotalMem_v2(*mut usize, c_int) -> c_int;
            fn cuDevicePrimaryCtxRetain(*mut Handle, c_int) -> c_int;
            fn cuDevicePrimaryCtxRelease_v2(c_int) -> c_int;
            fn cuCtxSetCurrent(Handle) -> c_int;
            fn cuMemGetInfo_v2(*mut usize, *mut usize) -> c_int;
            fn cuMemAlloc_v2(*mut u64, usize) -> c_int;
            fn cuMemFree_v2(u64) -> c_int;
            fn cuMemHostAlloc(*mut *mut u8, usize, c_uint) -> c_int;
            fn cuMemFreeHost(*mut u8) -> c_int;
            fn cuMemcpyAsync(u64, u64, usize, Handle) -> c_int;
            fn cuMemsetD8Async(u64, u8, usize, Handle) -> c_int;
            fn cuMemsetD32Async(u64, c_uint, usize, Handle) -> c_int;
            fn cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *const c_int, *mut *mut c_void) -> c_int;
            fn cuModuleUnload(Handle) -> c_int;
            fn cuModuleGetFunction(*mut Handle, Handle, *const c_char) -> c_int;
            fn cuFuncGetAttribute(*mut c_int, c_int, Handle) -> c_int;
            fn cuFuncSetAttribute(Handle, c_int, c_int) -> c_int;
            fn cuLaunchKernel(
                Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *const *const u8, Handle,
            ) -> c_int;
            fn cuStreamCreate(*mut Handle, c_uint) -> c_int;
            fn cuStreamDestroy_v2(Handle) -> c_int;
            fn cuStreamQuery(Handle) -> c_int;
            fn cuStreamSynchronize(Handle) -> c_int;
            fn cuStreamWriteValue32_v2(Handle, u64, u32, c_uint) -> c_int;
            fn cuEventCreate(*mut Handle, c_uint) -> c_int;
            fn cuEventDestroy_v2(Handle) -> c_int;
            fn cuEventRecord(Handle, Handle) -> c_int;
            fn cuEventSynchronize(Handle) -> c_int;
            fn cuEventElapsedTime(*mut f32, Handle, Handle) -> c_int;
            fn cuGraphCreate(*mut Handle, c_uint) -> c_int;
            fn cuGraphDestroy(Handle) -> c_int;
            fn cuGraphAddKernelNode_v2(*mut Handle, Handle, *const Handle, usize, *const KernelNode) -> c_int;
            fn cuGraphAddMemcpyNode(*mut Handle, Handle, *const Handle, usize, *const CopyNode, Handle) -> c_int;
            fn cuGraphAddMemsetNode(*mut Handle, Handle, *const Handle, usize, *const SetNode, Handle) -> c_int;
            fn cuGraphAddEventRecordNode(*mut Handle, Handle, *const Handle, usize, Handle) -> c_int;
            fn cuGraphInstantiateWithFlags(*mut Handle, Handle, u64) -> c_int;
            fn cuGraphExecDestroy(Handle) -> c_int;
            fn cuGraphExecKernelNodeSetParams_v2(Handle, Handle, *const KernelNode) -> c_int;
            fn cuGraphUpload(Handle, Handle) -> c_int;
            fn cuGraphLaunch(Handle, Handle) -> c_int;
        }
        optional {
            fn cuGraphAddDependencies_v2(Handle, *const Handle, *const Handle, *const [u8; 8], usize) -> c_int;
        }
    }
}

vendor_api! {
    /// What CUDA 12.4 adds for looking into a module.
    pub struct Reflection {
        required {
            fn cuModuleGetFunctionCount(*mut c_uint, Handle) -> c_int;
            fn cuModuleEnumerateFunctions(*mut Handle, c_uint, Handle) -> c_int;
            fn cuFuncGetName(*mut *const c_char, Handle) -> c_int;
            fn cuFuncGetParamInfo(Handle, usize, *mut usize, *mut usize) -> c_int;
        }
    }
}

/// Calls a function of the driver, and turns its status into a `Result`.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check($driver, stringify!($name), ($driver.$name)($($argument),*))
    };
}
pub(crate) use call;

/// The driver's two tables. The second is needed only for binaries that carry no manifest.
fn tables() -> Result<&'static (Driver, Result<Reflection>)> {
    static TABLES: OnceCell<(Driver, Result<Reflection>)> = OnceCell::new();
    TABLES.get_or_try_init(|| {
        // SAFETY: the user trusts the driver that is installed, and the declarations follow NVIDIA's header.
        let (driver, reflection) = unsafe {
            let library = vendor::open_library("libcuda.so.1".as_ref()).map_err(|error| {
                error.about("NVIDIA's driver is not installed (on Debian, nvidia-driver and libcuda1)")
            })?;
            (Driver::load(&library), Reflection::load(&library))
        };
        let driver = driver.map_err(|error| error.about("NVIDIA's driver is older than CUDA 12.0"))?;
        let reflection =
            reflection.map_err(|error| error.about("binaries from other compilers need a driver for CUDA 12.4"));
        // SAFETY: takes no pointers.
        check(&driver, "cuInit", unsafe { (driver.cuInit)(0) })
            .map_err(|error| Error::unavailable(format!("NVIDIA's driver cannot start: {error}")))?;
        Ok((driver, reflection))
    })
}

/// Starts the driver on first use.
pub fn driver() -> Result<&'static Driver> {
    Ok(&tables()?.0)
}

pub fn reflection() -> Result<&'static Reflection> {
    tables()?.1.as_ref().map_err(Clone::clone)
}
