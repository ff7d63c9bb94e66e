//! Loads PTX and cubins, and finds their kernels.
//!
//! Our own PTX describes itself in a manifest. For any other binary the driver tells the names and parameter sizes.

use std::ffi::{CStr, CString, c_int, c_uint, c_void};
use std::sync::Arc;

use kernmux_codegen_client::ptx_binary::{self, KernelEntry, Manifest};
use kernmux_sdk::json::KernelInfo;
use kernmux_sdk::{Error, Result};

use crate::binary;
use crate::context::{Context, Owned};
use crate::device::CudaDevice;
use crate::driver::{self, Driver, Handle, call};
use crate::error::{self, check};

const LOG_BYTES: usize = 16 << 10;
const WARP_SIZE: u64 = 32;

/// A loaded module.
pub struct Executable {
    module: Owned,
    kernels: Vec<KernelEntry>,
    has_manifest: bool,
}

/// A function of a module.
pub struct Kernel {
    _executable: Arc<Executable>,
    pub function: Handle,
    pub entry: KernelEntry,
    /// The size of each parameter, for a kernel that has no signature.
    pub parameter_sizes: Option<Vec<usize>>,
    /// What its registers allow.
    pub most_work_items: u64,
    /// What is left beside the local memory that it declares.
    pub most_dynamic_bytes: u64,
}

impl Kernel {
    /// Whether another compiler made it, so that it keeps CUDA's conventions and not OpenCL's.
    pub fn is_foreign(&self) -> bool {
        self.parameter_sizes.is_some()
    }
}

impl Executable {
    pub fn load(device: &CudaDevice, binary: &[u8]) -> Result<Self> {
        let manifest = Manifest::read(binary)?;
        let lacking = manifest.as_ref().and_then(|manifest| device.machine.lacks(&manifest.machine).last().copied());
        if let Some(needed) = lacking {
            return Err(Error::invalid_binary(format!("the PTX needs {needed}, which this GPU is too old for")));
        }
        let module = load_module(&device.context, binary)?;
        let has_manifest = manifest.is_some();
        let kernels = manifest.map_or_else(|| list_kernels(&module), |manifest| Ok(manifest.kernels))?;
        Ok(Self { module, kernels, has_manifest })
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.name.clone()).collect()
    }

    pub fn kernel(self: &Arc<Self>, device: &CudaDevice, name: &str) -> Result<(Kernel, KernelInfo)> {
        let named = |kernel: &&KernelEntry| kernel.name == name || (!self.has_manifest && kernel.symbol == name);
        let entry = self.kernels.iter().find(named).ok_or_else(|| {
            Error::missing_kernel(format!("no kernel is named `{name}`; there are: {}", self.kernel_names().join(", ")))
        })?;
        let cu = device.context.enter()?;
        let symbol = CString::new(entry.symbol.as_str()).map_err(|cause| Error::invalid_binary(cause.to_string()))?;
        let mut function = Handle::default();
        // SAFETY: the module is alive, and the symbol is a C string.
        unsafe { call!(cu, cuModuleGetFunction(&raw mut function, self.module.handle, symbol.as_ptr())) }?;
        let attribute = |which: c_int| {
            let mut value = 0;
            // SAFETY: writes one number.
            unsafe { call!(cu, cuFuncGetAttribute(&raw mut value, which, function)) }.map(|()| value as u64)
        };
        let most_work_items = attribute(driver::FUNCTION_MAX_THREADS)?;
        let declared_bytes = attribute(driver::FUNCTION_STATIC_SHARED_BYTES)?;
        let most_dynamic_bytes = device.local_memory_bytes.saturating_sub(declared_bytes);
        // Without this a launch gets at most 48 KiB.
        let limit = driver::FUNCTION_MAX_DYNAMIC_SHARED_BYTES;
        // SAFETY: takes no pointers.
        unsafe { call!(cu, cuFuncSetAttribute(function, limit, most_dynamic_bytes as c_int)) }?;
        let info = KernelInfo {
            signature: self.has_manifest.then(|| entry.signature.clone()),
            work_group_size: Some(most_work_items),
            preferred_local_size: entry.local_size.filter(|_| !entry.overhangs),
            local_memory_bytes: Some(declared_bytes),
            sub_group_size: Some(if self.has_manifest { ptx_binary::MAX_WORK_GROUP_SIZE } else { WARP_SIZE }),
            vector_width: Some(WARP_SIZE),
            ..KernelInfo::default()
        };
        let parameter_sizes = (!self.has_manifest).then(|| parameter_sizes(cu, function)).transpose()?;
        let (_executable, entry) = (Arc::clone(self), entry.clone());
        Ok((Kernel { _executable, function, entry, parameter_sizes, most_work_items, most_dynamic_bytes }, info))
    }
}

/// A failure comes with the log of the driver's assembler.
fn load_module(context: &Arc<Context>, binary: &[u8]) -> Result<Owned> {
    let image = binary::loadable(binary)?;
    let mut log = vec![0_u8; LOG_BYTES];
    let keys = [driver::JIT_ERROR_LOG_BUFFER, driver::JIT_ERROR_LOG_BYTES];
    let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(LOG_BYTES - 1)];
    // SAFETY: the image is complete and terminated, the log has the size stated, and the two calls are a pair.
    let module = unsafe {
        let (image, count) = (image.as_ptr().cast(), keys.len() as c_uint);
        let load =
            |cu: &Driver, out| call!(cu, cuModuleLoadDataEx(out, image, count, keys.as_ptr(), values.as_mut_ptr()));
        Owned::new(context, load, |cu| cu.cuModuleUnload)
    };
    module.map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        error.with_log(&log)
    })
}

fn list_kernels(module: &Owned) -> Result<Vec<KernelEntry>> {
    let (cu, reflection) = (module.context.enter()?, driver::reflection()?);
    let checked = |code| check(cu, "listing a module's kernels", code);
    let mut count = 0;
    // SAFETY: the module is alive, each list has the length given, and the driver's names are C strings.
    let symbols = unsafe {
        checked((reflection.cuModuleGetFunctionCount)(&raw mut count, module.handle))?;
        let mut functions = vec![Handle::default(); count as usize];
        if count > 0 {
            checked((reflection.cuModuleEnumerateFunctions)(functions.as_mut_ptr(), count, module.handle))?;
        }
        let symbol = |function| {
            let mut name = std::ptr::null();
            checked((reflection.cuFuncGetName)(&raw mut name, function))?;
            Ok(CStr::from_ptr(name).to_string_lossy().into_owned())
        };
        functions.into_iter().map(symbol).collect::<Result<Vec<_>>>()?
    };
    let entry = |(name, symbol)| KernelEntry { name, symbol, ..KernelEntry::default() };
    Ok(binary::source_names(&symbols).into_iter().zip(symbols).map(entry).collect())
}

/// The driver does not tell their number, but refuses an index past the last.
fn parameter_sizes(cu: &Driver, function: Handle) -> Result<Vec<usize>> {
    let reflection = driver::reflection()?;
    let mut sizes = Vec::new();
    loop {
        let (mut offset, mut size) = (0, 0);
        // SAFETY: writes two numbers.
        match unsafe { (reflection.cuFuncGetParamInfo)(function, sizes.len(), &raw mut offset, &raw mut size) } {
            error::INVALID_VALUE => return Ok(sizes),
            code => check(cu, "cuFuncGetParamInfo", code)?,
        }
        sizes.push(size);
    }
}
