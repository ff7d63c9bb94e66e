//! Finds GPUs, and describes them.

use std::ffi::{CStr, c_int};

use kernmux_codegen_client::{catalog, ptx_binary};
use kernmux_sdk::json::{Capabilities, DeviceInfo, Limits};
use kernmux_sdk::{Error, Result};

use crate::driver::{self, Driver, call};
use crate::profiler;

/// What the driver promises for every allocation.
const BUFFER_ALIGNMENT: u64 = 256;

/// Every GPU, in the driver's order.
pub fn adapters() -> Result<Vec<Adapter>> {
    let (cu, mut count) = (driver::driver()?, 0);
    // SAFETY: writes one number.
    unsafe { call!(cu, cuDeviceGetCount(&raw mut count)) }?;
    if count == 0 {
        return Err(Error::unavailable("NVIDIA's driver sees no GPU; check CUDA_VISIBLE_DEVICES"));
    }
    (0..count).map(Adapter::new).collect()
}

/// A GPU that need not be open.
pub struct Adapter {
    pub cu: &'static Driver,
    pub id: c_int,
}

impl Adapter {
    pub fn new(index: c_int) -> Result<Self> {
        let (cu, mut id) = (driver::driver()?, 0);
        // SAFETY: writes one number.
        unsafe { call!(cu, cuDeviceGet(&raw mut id, index)) }?;
        Ok(Self { cu, id })
    }

    fn attribute(&self, which: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: writes one number.
        unsafe { call!(self.cu, cuDeviceGetAttribute(&raw mut value, which, self.id)) }?;
        Ok(value as u32)
    }

    /// Its compute capability, times ten.
    pub fn capability(&self) -> Result<u32> {
        Ok(self.attribute(driver::DEVICE_CAPABILITY_MAJOR)? * 10 + self.attribute(driver::DEVICE_CAPABILITY_MINOR)?)
    }

    /// The most that one work-group can be given.
    pub fn local_memory_bytes(&self) -> Result<u64> {
        self.attribute(driver::DEVICE_MAX_SHARED_BYTES).map(u64::from)
    }

    pub fn describe(&self) -> Result<DeviceInfo> {
        let (mut name, mut memory, mut version) = ([0_u8; 256], 0, 0);
        // SAFETY: each call writes within the variable that it is given.
        unsafe {
            call!(self.cu, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, self.id))?;
            call!(self.cu, cuDeviceTotalMem_v2(&raw mut memory, self.id))?;
            call!(self.cu, cuDriverGetVersion(&raw mut version))?;
        }
        let capability = self.capability()?;
        Ok(DeviceInfo {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            vendor: "NVIDIA".to_owned(),
            kind: "gpu".to_owned(),
            driver: format!("CUDA {}.{}", version / 1000, version % 1000 / 10),
            machine: ptx_binary::machine(capability),
            capabilities: Capabilities {
                transfer_commands: true,
                shared_memory: true,
                images: true,
                ..Capabilities::default()
            },
            limits: Limits {
                compute_units: Some(self.attribute(driver::DEVICE_MULTIPROCESSORS)?.into()),
                memory_bytes: Some(memory as u64),
                buffer_bytes: Some(memory as u64),
                local_memory_bytes: Some(self.local_memory_bytes()?),
                work_group_size: Some(ptx_binary::MAX_WORK_GROUP_SIZE),
                local_size: Some(ptx_binary::MAX_LOCAL_SIZE),
                buffer_alignment: Some(BUFFER_ALIGNMENT),
                sub_buffer_alignment: Some(1),
                image_size: Some(i32::MAX as u64),
                ..Limits::default()
            },
            extensions: catalog::EXTENSIONS.iter().map(|&name| name.to_owned()).collect(),
            clock: Some(profiler::CLOCK.to_owned()),
            properties: [("compute capability".to_owned(), format!("{}.{}", capability / 10, capability % 10))].into(),
            ..DeviceInfo::default()
        })
    }
}
