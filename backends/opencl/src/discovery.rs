//! Finds the devices of every platform. A platform that fails is left out, and the others stay.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::LazyLock;

use kernmux_sdk::json::{Capabilities, DeviceInfo, Limits, Machine};
use kernmux_sdk::{Error, Result};
use opencl_sys::*;

use crate::driver::{Info, Raw, api, function, info};
use crate::error::check;

const INTEL: u64 = 0x8086;

/// How a device shares memory with the host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Svm {
    None,
    /// The host may touch it only while it is mapped.
    Coarse,
    Fine,
}

/// A device that could be opened.
pub struct Adapter {
    pub platform: Raw,
    pub id: Raw,
    pub info: DeviceInfo,
    pub svm: Svm,
    pub has_compiler: bool,
    pub takes_spirv: bool,
    /// Only these compile CM.
    pub is_intel_gpu: bool,
    pub is_oclgrind: bool,
}

// SAFETY: platforms and root devices last as long as the process, and any thread may use them.
unsafe impl Send for Adapter {}
// SAFETY: as above.
unsafe impl Sync for Adapter {}

static ADAPTERS: LazyLock<Result<Vec<Adapter>>> = LazyLock::new(discover);

/// Every device, in the loader's order.
pub fn adapters() -> Result<&'static [Adapter]> {
    ADAPTERS.as_deref().map_err(Clone::clone)
}

pub fn adapter(index: usize) -> Result<&'static Adapter> {
    adapters()?.get(index).ok_or_else(|| Error::invalid_value(format!("there is no OpenCL device {index}")))
}

fn discover() -> Result<Vec<Adapter>> {
    let get_platforms = api()?.clGetPlatformIDs;
    // SAFETY: `handles` passes room for as many as it asks for.
    let platforms = handles("clGetPlatformIDs", |room, ids, count| unsafe { get_platforms(room, ids, count) });
    let (mut adapters, mut reasons) = (Vec::new(), Vec::new());
    for platform in platforms.unwrap_or_default() {
        // SAFETY: the loader gave this platform.
        let name = unsafe { info!(clGetPlatformInfo(platform, CL_PLATFORM_NAME)) }.unwrap_or_default().text();
        match devices_of(platform, &name) {
            Ok(found) => adapters.extend(found),
            Err(error) => {
                log::info!("leaving out the OpenCL platform `{name}`: {error}");
                reasons.push(format!("`{name}`: {error}"));
            }
        }
    }
    if !adapters.is_empty() {
        return Ok(adapters);
    }
    if reasons.is_empty() {
        let folder = std::env::var("OCL_ICD_VENDORS").unwrap_or_else(|_| "/etc/OpenCL/vendors".into());
        reasons
            .push(format!("no OpenCL driver that {folder} names loads and finds a device (for CPUs: pocl-opencl-icd)"));
    }
    Err(Error::unavailable(reasons.join("; ")))
}

fn handles(name: &str, list: impl Fn(cl_uint, *mut Raw, *mut cl_uint) -> cl_int) -> Result<Vec<Raw>> {
    let mut count = 0;
    check(name, list(0, null_mut(), &mut count))?;
    let mut found = vec![null_mut(); count as usize];
    check(name, list(count, found.as_mut_ptr(), null_mut()))?;
    Ok(found)
}

fn devices_of(platform: Raw, platform_name: &str) -> Result<Vec<Adapter>> {
    let get = function!(clGetDeviceIDs);
    // SAFETY: the loader gave this platform, and `handles` passes room for as many as it asks for.
    let ids =
        handles("clGetDeviceIDs", |room, ids, count| unsafe { get(platform, CL_DEVICE_TYPE_ALL, room, ids, count) });
    ids?.into_iter().map(|id| describe(platform, platform_name, id)).collect()
}

fn property(device: Raw, name: cl_device_info) -> Result<Info> {
    // SAFETY: the driver gave this device.
    unsafe { info!(clGetDeviceInfo(device, name)) }
}

fn describe(platform: Raw, platform_name: &str, id: Raw) -> Result<Adapter> {
    let get = |name| property(id, name).unwrap_or_default();
    let name = property(id, CL_DEVICE_NAME)?.text();
    let driver = format!("{platform_name} {}", get(CL_DRIVER_VERSION).text());
    let kind = match get(CL_DEVICE_TYPE).number() {
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => "cpu",
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => "gpu",
        _ => "accelerator",
    };
    let svm = match get(CL_DEVICE_SVM_CAPABILITIES).number() {
        bits if bits & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0 => Svm::Fine,
        bits if bits & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0 => Svm::Coarse,
        _ => Svm::None,
    };
    let takes_spirv = get(CL_DEVICE_IL_VERSION).text().contains("SPIR-V");
    let info = DeviceInfo {
        vendor: get(CL_DEVICE_VENDOR).text(),
        kind: kind.into(),
        // A program binary suits one driver version on one device. SPIR-V needs no feature, and so suits many.
        machine: Machine {
            architecture: if takes_spirv { "spirv64" } else { "opencl" }.into(),
            features: vec![format!("{driver} on {name}")],
            ..Machine::default()
        },
        capabilities: Capabilities {
            transfer_commands: true,
            shared_memory: svm != Svm::None,
            images: get(CL_DEVICE_IMAGE_SUPPORT).number() != 0,
            in_process: kind == "cpu",
            ..Capabilities::default()
        },
        limits: limits(get),
        extensions: get(CL_DEVICE_EXTENSIONS).text().split_whitespace().map(Into::into).collect(),
        clock: Some("OpenCL event profiling".into()),
        properties: BTreeMap::from([("version".into(), get(CL_DEVICE_VERSION).text())]),
        name,
        driver,
        ..DeviceInfo::default()
    };
    Ok(Adapter {
        platform,
        id,
        info,
        svm,
        has_compiler: get(CL_DEVICE_COMPILER_AVAILABLE).number() != 0,
        takes_spirv,
        is_intel_gpu: kind == "gpu" && get(CL_DEVICE_VENDOR_ID).number() == INTEL,
        is_oclgrind: platform_name == "Oclgrind",
    })
}

fn limits(get: impl Fn(cl_device_info) -> Info) -> Limits {
    let known = |name| Some(get(name).number()).filter(|&value| value > 0);
    let alignment = known(CL_DEVICE_MEM_BASE_ADDR_ALIGN).map(|bits| bits / 8);
    Limits {
        compute_units: known(CL_DEVICE_MAX_COMPUTE_UNITS),
        memory_bytes: known(CL_DEVICE_GLOBAL_MEM_SIZE),
        buffer_bytes: known(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        local_memory_bytes: known(CL_DEVICE_LOCAL_MEM_SIZE),
        work_group_size: known(CL_DEVICE_MAX_WORK_GROUP_SIZE),
        local_size: get(CL_DEVICE_MAX_WORK_ITEM_SIZES).sizes(),
        buffer_alignment: alignment,
        sub_buffer_alignment: alignment,
        image_size: known(CL_DEVICE_IMAGE2D_MAX_WIDTH).max(known(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)),
        ..Limits::default()
    }
}
