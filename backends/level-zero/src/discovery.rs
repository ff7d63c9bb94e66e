//! Finds devices, or the reason why there are none.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::sync::LazyLock;

use kernmux_sdk::json::{Capabilities, DeviceInfo, Limits, Machine};
use kernmux_sdk::{Error, Result};

use crate::driver::*;
use crate::memory::ALIGNMENT;
use crate::profiler::Clock;
use crate::targets;

const INTEL: u32 = 0x8086;
/// A surface starts at a multiple of this.
const SURFACE_ALIGNMENT: u64 = 4;

/// A device that could be opened.
pub struct Adapter {
    pub driver: Raw,
    pub device: Raw,
    pub info: DeviceInfo,
    pub device_id: u32,
    pub takes_spirv: bool,
    /// Its memory is the host's.
    pub is_integrated: bool,
    /// The queue group that runs kernels.
    pub ordinal: u32,
    pub max_fill_pattern: usize,
    pub max_group_count: [u32; 3],
    /// A work-group runs on one subslice, which has this many hardware threads.
    pub subslice_threads: u64,
    pub clock: Clock,
}

static ADAPTERS: LazyLock<Result<Vec<Adapter>>> = LazyLock::new(discover);

/// Every device, in the loader's order.
pub fn adapters() -> Result<&'static [Adapter]> {
    ADAPTERS.as_deref().map_err(Clone::clone)
}

fn discover() -> Result<Vec<Adapter>> {
    api()?;
    // SAFETY: `list` passes room for as many as it asks for. Flags of 0 bind no other user of the loader.
    let drivers = unsafe { call!(zeInit(0)).and_then(|()| list(|count, all| call!(zeDriverGet(count, all)))) };
    let mut failure = drivers.as_ref().err().cloned();
    let mut adapters = Vec::new();
    for driver in drivers.unwrap_or_default() {
        // SAFETY: as above, and the loader gave this driver.
        let devices = list(|count, all| unsafe { call!(zeDeviceGet(driver, count, all)) });
        for device in devices.inspect_err(|error| failure = Some(error.clone())).unwrap_or_default() {
            match describe(driver, device) {
                Ok(adapter) => adapters.push(adapter),
                Err(error) => log::info!("leaving out a Level Zero device: {}", failure.insert(error)),
            }
        }
    }
    if adapters.is_empty() {
        let detail = failure.map(|error| format!(" ({error})")).unwrap_or_default();
        return Err(Error::unavailable(format!("{}{detail}", diagnose(Path::new("/")))));
    }
    Ok(adapters)
}

/// The loader gives one code for every cause, so this looks at the system under `root`.
fn diagnose(root: &Path) -> String {
    let intel_entries = |folder: &str, vendor: &str| -> Vec<_> {
        let is_intel = |path: &Path| fs::read_to_string(path.join(vendor)).is_ok_and(|id| id.trim() == "0x8086");
        let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
        entries.filter(|entry| is_intel(&entry.path())).collect()
    };
    let nodes: Vec<_> = intel_entries("sys/class/drm", "device/vendor")
        .iter()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("renderD"))
        .map(|entry| root.join("dev/dri").join(entry.file_name()))
        .collect();
    let Some(node) = nodes.first() else {
        let is_display = |path: &Path| fs::read_to_string(path.join("class")).is_ok_and(|it| it.starts_with("0x03"));
        if intel_entries("sys/bus/pci/devices", "vendor").iter().any(|entry| is_display(&entry.path())) {
            return "there is an Intel GPU, but no kernel driver (i915 or xe) has taken it".into();
        }
        return "this machine has no Intel GPU".into();
    };
    let open = |node: &Path| File::options().read(true).write(true).open(node);
    match open(node) {
        Err(error) if nodes.iter().all(|node| open(node).is_err()) => format!(
            "cannot open {}: {error}; join the group `render`, or pass /dev/dri into the container",
            node.display()
        ),
        _ => "the Intel GPU is accessible, so its driver (libze_intel_gpu.so.1) is missing, is too old for it, or \
              does not suit the loader"
            .into(),
    }
}

/// Fills in a struct of properties, starting from `$value`.
macro_rules! query {
    ($name:ident($handle:expr), $value:expr) => {{
        let mut value = $value;
        // SAFETY: the loader gave the handle, and the struct is tagged with its type.
        unsafe { call!($name($handle, &mut value)) }.map(|()| value)
    }};
}

fn describe(driver: Raw, device: Raw) -> Result<Adapter> {
    let general = query!(zeDeviceGetProperties(device), DeviceProperties::default())?;
    let newer = DeviceProperties { stype: DEVICE_PROPERTIES_1_2, ..DeviceProperties::default() };
    let timer_rate = query!(zeDeviceGetProperties(device), newer).map_or(0, |it| it.timer_resolution);
    let compute = query!(zeDeviceGetComputeProperties(device), ComputeProperties::default())?;
    let modules = query!(zeDeviceGetModuleProperties(device), ModuleProperties::default())?;
    let version = query!(zeDriverGetProperties(driver), DriverProperties::default()).map_or(0, |it| it.version);
    // SAFETY: `list` passes room for as many as it asks for, each tagged with its type.
    let groups = list(|count, all| unsafe { call!(zeDeviceGetCommandQueueGroupProperties(device, count, all)) })?;
    let ordinal = groups.iter().position(|group| group.flags & QUEUE_GROUP_COMPUTE != 0);
    let ordinal = ordinal.ok_or_else(|| Error::unsupported(format!("{} runs no kernels", text(&general.name))))?;
    let limits = limits(device, &general, &compute);
    let takes_spirv = modules.spirv_version != 0;
    let info = DeviceInfo {
        name: text(&general.name),
        vendor: if general.vendor_id == INTEL { "Intel".into() } else { format!("{:#06x}", general.vendor_id) },
        kind: match general.kind {
            DEVICE_TYPE_GPU => "gpu".into(),
            DEVICE_TYPE_CPU => "cpu".into(),
            _ => "accelerator".into(),
        },
        driver: format!("Level Zero {}.{}.{}", version >> 24, version >> 16 & 0xff, version & 0xffff),
        machine: match takes_spirv {
            true => targets::of_device(general.device_id),
            false => Machine::new("level-zero-native", &[]),
        },
        capabilities: Capabilities {
            transfer_commands: true,
            shared_memory: true,
            // Intel's CM emulation has images, and cannot tell their limits.
            images: limits.image_size != Some(0),
            ..Capabilities::default()
        },
        limits,
        extensions: extensions(modules.flags),
        clock: Some("Level Zero kernel timestamps".into()),
        properties: BTreeMap::from([("device id".into(), targets::exact_target(general.device_id))]),
        ..DeviceInfo::default()
    };
    Ok(Adapter {
        driver,
        device,
        info,
        device_id: general.device_id,
        takes_spirv,
        is_integrated: general.flags & DEVICE_INTEGRATED != 0,
        ordinal: ordinal as u32,
        max_fill_pattern: groups[ordinal].max_fill_pattern,
        max_group_count: compute.max_group_count,
        subslice_threads: u64::from(general.threads_per_eu) * u64::from(general.eus_per_subslice),
        clock: Clock::new(timer_rate, general.timer_resolution, general.kernel_timestamp_bits),
    })
}

fn limits(device: Raw, general: &DeviceProperties, compute: &ComputeProperties) -> Limits {
    // SAFETY: `list` passes room for as many as it asks for, each tagged with its type.
    let memories = list(|count, all| unsafe { call!(zeDeviceGetMemoryProperties(device, count, all)) });
    let images = query!(zeDeviceGetImageProperties(device), ImageProperties::default());
    let known = |value: u64| (value > 0).then_some(value);
    Limits {
        compute_units: known(
            [general.slices, general.subslices_per_slice, general.eus_per_subslice].map(u64::from).iter().product(),
        ),
        memory_bytes: known(memories.unwrap_or_default().iter().map(|memory| memory.total_size).sum()),
        buffer_bytes: known(general.max_allocation),
        local_memory_bytes: known(compute.max_local_memory.into()),
        work_group_size: known(compute.max_group_items.into()),
        local_size: Some(compute.max_group_size.map(u64::from)),
        buffer_alignment: Some(ALIGNMENT as u64),
        sub_buffer_alignment: Some(SURFACE_ALIGNMENT),
        image_size: images.ok().map(|it| it.max_size_2d.into()),
        ..Limits::default()
    }
}

fn extensions(flags: u32) -> Vec<String> {
    let all = [
        (0, "byte_addressable_store global_int32_base_atomics global_int32_extended_atomics"),
        (0, "local_int32_base_atomics local_int32_extended_atomics"),
        (MODULE_FP16, "fp16"),
        (MODULE_FP64, "fp64"),
        (MODULE_INT64_ATOMICS, "int64_base_atomics int64_extended_atomics"),
    ];
    let present = all.into_iter().filter(|&(needed, _)| flags & needed == needed);
    present.flat_map(|(_, names)| names.split(' ')).map(|name| format!("cl_khr_{name}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_of_no_devices_is_told_apart() {
        let root = tempfile::tempdir().unwrap();
        let diagnosis_after = |files: &[(&str, &str)]| {
            for (name, content) in files {
                let path = root.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
            }
            diagnose(root.path())
        };
        assert!(diagnosis_after(&[("sys/class/drm/renderD128/device/vendor", "0x10de\n")]).contains("no Intel GPU"));
        let card = [("sys/bus/pci/devices/2/vendor", "0x8086\n"), ("sys/bus/pci/devices/2/class", "0x030000\n")];
        assert!(diagnosis_after(&card).contains("no kernel driver"));
        assert!(diagnosis_after(&[("sys/class/drm/renderD129/device/vendor", "0x8086\n")]).contains("renderD129"));
        assert!(diagnosis_after(&[("dev/dri/renderD129", "")]).contains("libze_intel_gpu"));
    }
}
