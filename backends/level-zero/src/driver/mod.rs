//! The Level Zero loader's functions, and ownership of what they make.

mod types;

use std::ffi::c_void;
use std::sync::LazyLock;

use kernmux_sdk::vendor::open_library;
use kernmux_sdk::{Error, Result};

use crate::error::check;
pub use types::*;

/// Names a library to use in place of the loader, such as Intel's CM emulation.
const LIBRARY_VARIABLE: &str = "KERNMUX_LEVEL_ZERO_LIBRARY";

/// Any Level Zero object.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct Raw(*mut c_void);

// SAFETY: a handle is tied to no thread. The calls that are not thread-safe have a lock or a single owner.
unsafe impl Send for Raw {}
// SAFETY: as above.
unsafe impl Sync for Raw {}

impl Raw {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

type Waits = *const Raw;

kernmux_sdk::vendor_api! {
    /// Level Zero 1.0, and one extension.
    pub struct Api {
        required {
            fn zeInit(u32) -> u32;
            fn zeDriverGet(*mut u32, *mut Raw) -> u32;
            fn zeDriverGetProperties(Raw, *mut DriverProperties) -> u32;
            fn zeDeviceGet(Raw, *mut u32, *mut Raw) -> u32;
            fn zeDeviceGetProperties(Raw, *mut DeviceProperties) -> u32;
            fn zeDeviceGetComputeProperties(Raw, *mut ComputeProperties) -> u32;
            fn zeDeviceGetModuleProperties(Raw, *mut ModuleProperties) -> u32;
            fn zeDeviceGetImageProperties(Raw, *mut ImageProperties) -> u32;
            fn zeDeviceGetMemoryProperties(Raw, *mut u32, *mut MemoryProperties) -> u32;
            fn zeDeviceGetCommandQueueGroupProperties(Raw, *mut u32, *mut QueueGroupProperties) -> u32;
            fn zeContextCreate(Raw, *const ContextDesc, *mut Raw) -> u32;
            fn zeContextDestroy(Raw) -> u32;

            fn zeMemAllocHost(Raw, *const HostAllocDesc, usize, usize, *mut *mut u8) -> u32;
            fn zeMemAllocDevice(Raw, *const DeviceAllocDesc, usize, usize, Raw, *mut *mut u8) -> u32;
            fn zeMemAllocShared(
                Raw, *const DeviceAllocDesc, *const HostAllocDesc, usize, usize, Raw, *mut *mut u8,
            ) -> u32;
            fn zeMemFree(Raw, *mut u8) -> u32;
            fn zeImageCreate(Raw, Raw, *const ImageShape, *mut Raw) -> u32;
            fn zeImageDestroy(Raw) -> u32;
            fn zeSamplerCreate(Raw, Raw, *const SamplerDesc, *mut Raw) -> u32;
            fn zeSamplerDestroy(Raw) -> u32;

            fn zeModuleCreate(Raw, Raw, *const ModuleDesc, *mut Raw, *mut Raw) -> u32;
            fn zeModuleGetNativeBinary(Raw, *mut usize, *mut u8) -> u32;
            fn zeModuleDestroy(Raw) -> u32;
            fn zeModuleBuildLogGetString(Raw, *mut usize, *mut u8) -> u32;
            fn zeModuleBuildLogDestroy(Raw) -> u32;
            fn zeKernelCreate(Raw, *const KernelDesc, *mut Raw) -> u32;
            fn zeKernelSetArgumentValue(Raw, u32, usize, *const u8) -> u32;
            fn zeKernelSetGroupSize(Raw, u32, u32, u32) -> u32;
            fn zeKernelSuggestGroupSize(Raw, u32, u32, u32, *mut u32, *mut u32, *mut u32) -> u32;
            fn zeKernelSetIndirectAccess(Raw, u32) -> u32;
            fn zeKernelGetProperties(Raw, *mut KernelProperties) -> u32;
            fn zeKernelDestroy(Raw) -> u32;

            fn zeCommandListCreate(Raw, Raw, *const ListDesc, *mut Raw) -> u32;
            fn zeCommandListAppendBarrier(Raw, Raw, u32, Waits) -> u32;
            fn zeCommandListAppendLaunchKernel(Raw, Raw, *const [u32; 3], Raw, u32, Waits) -> u32;
            fn zeCommandListAppendMemoryCopy(Raw, *mut u8, *const u8, usize, Raw, u32, Waits) -> u32;
            fn zeCommandListAppendMemoryFill(Raw, *mut u8, *const u8, usize, usize, Raw, u32, Waits) -> u32;
            fn zeCommandListAppendImageCopyToMemory(Raw, *mut u8, Raw, *const ImageRegion, Raw, u32, Waits) -> u32;
            fn zeCommandListAppendImageCopyFromMemory(Raw, Raw, *const u8, *const ImageRegion, Raw, u32, Waits) -> u32;
            fn zeCommandListClose(Raw) -> u32;
            fn zeCommandListDestroy(Raw) -> u32;

            fn zeCommandQueueCreate(Raw, Raw, *const QueueDesc, *mut Raw) -> u32;
            fn zeCommandQueueExecuteCommandLists(Raw, u32, *const Raw, Raw) -> u32;
            fn zeCommandQueueDestroy(Raw) -> u32;
            fn zeFenceCreate(Raw, *const FenceDesc, *mut Raw) -> u32;
            fn zeFenceHostSynchronize(Raw, u64) -> u32;
            fn zeFenceReset(Raw) -> u32;
            fn zeFenceDestroy(Raw) -> u32;
            fn zeEventPoolCreate(Raw, *const EventPoolDesc, u32, *const Raw, *mut Raw) -> u32;
            fn zeEventPoolDestroy(Raw) -> u32;
            fn zeEventCreate(Raw, *const EventDesc, *mut Raw) -> u32;
            fn zeEventHostReset(Raw) -> u32;
            fn zeEventQueryKernelTimestamp(Raw, *mut KernelTimestamps) -> u32;
            fn zeEventDestroy(Raw) -> u32;
        }
        optional {
            fn zeKernelSetGlobalOffsetExp(Raw, u32, u32, u32) -> u32;
        }
    }
}

static API: LazyLock<Result<Api>> = LazyLock::new(|| {
    let (name, what) = match std::env::var_os(LIBRARY_VARIABLE).filter(|name| !name.is_empty()) {
        Some(name) => (name, format!("the library in {LIBRARY_VARIABLE}")),
        None => ("libze_loader.so.1".into(), "the Level Zero loader (Debian: libze1)".into()),
    };
    // SAFETY: the system's loader, or the user's choice, is trusted, and the declarations follow ze_api.h.
    unsafe { open_library(&name).and_then(|library| Api::load(&library)) }
        .map_err(|cause| Error::unavailable(format!("cannot use {what}: {cause}")))
});

/// The loader, which the first call opens.
#[inline]
pub fn api() -> Result<&'static Api> {
    API.as_ref().map_err(Clone::clone)
}

/// Calls a function, and checks its result.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::api().and_then(|api| $crate::error::check(stringify!($name), (api.$name)($($argument),*)))
    };
}

/// Calls a function whose last argument receives a new object.
macro_rules! create {
    ($name:ident($($argument:expr),*), $destroy:ident) => {{
        let mut raw = $crate::driver::Raw::default();
        $crate::driver::call!($name($($argument,)* &mut raw))
            .and_then(|()| Ok($crate::driver::Owned::new(raw, $crate::driver::api()?.$destroy)))
    }};
}

pub(crate) use {call, create};

/// An object that is destroyed on drop. A struct lists these before what they were made from, which must outlive them.
pub struct Owned {
    raw: Raw,
    destroy: unsafe extern "C" fn(Raw) -> u32,
}

impl Owned {
    /// # Safety
    /// The caller must own `raw`, and `destroy` must be its destructor.
    pub unsafe fn new(raw: Raw, destroy: unsafe extern "C" fn(Raw) -> u32) -> Owned {
        Owned { raw, destroy }
    }

    pub fn raw(&self) -> Raw {
        self.raw
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the object is ours, and the host drops nothing that is in flight.
        if let Err(error) = check("a destructor", unsafe { (self.destroy)(self.raw) }) {
            log::warn!("Level Zero: {error}");
        }
    }
}

/// Level Zero's way to list things: `query` is asked for the count, and then given room for that many.
pub fn list<Count, Item>(query: impl Fn(*mut Count, *mut Item) -> Result<()>) -> Result<Vec<Item>>
where
    Count: Copy + Default + TryInto<usize>,
    Item: Clone + Default,
{
    let mut count = Count::default();
    query(&mut count, std::ptr::null_mut())?;
    let mut items = vec![Item::default(); count.try_into().unwrap_or(0)];
    if !items.is_empty() {
        query(&mut count, items.as_mut_ptr())?;
        // The second answer may be the smaller.
        items.truncate(count.try_into().unwrap_or(0));
    }
    Ok(items)
}

/// A string that ends at its first NUL.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}
