//! Counts NPUs, and describes them.

use kernmux_sdk::json::{Capabilities, DeviceInfo, Machine};
use kernmux_sdk::{Error, Result, Status};

use crate::device::XrtDevice;
use crate::driver::{Failure, Xrt};
use crate::profiler;

/// How many there are; never 0.
pub fn count(xrt: Xrt) -> Result<u32> {
    let count = match xrt.device_count() {
        Ok(count) => count,
        // At least one, so that opening it tells why there is none.
        Err(Failure::TooOld(_)) => (0..).take_while(|&index| xrt.open(index).is_ok()).count().max(1) as u32,
        Err(failure) => return Err(failure.explain(Status::UNAVAILABLE, "list XRT's devices")),
    };
    if count == 0 {
        return Err(Error::unavailable(
            "XRT finds no device. It needs an NPU, the amdxdna kernel driver and XRT's NPU library; \
                 `xrt-smi examine` shows what it sees",
        ));
    }
    Ok(count)
}

pub fn describe(npu: &XrtDevice) -> DeviceInfo {
    DeviceInfo {
        name: npu.raw.name().unwrap_or_else(|| "NPU".into()),
        vendor: "AMD".into(),
        kind: "accelerator".into(),
        driver: npu.xrt.version().map_or_else(|| "XRT".into(), |version| format!("XRT {version}")),
        machine: Machine::new("aie", &[]),
        capabilities: Capabilities {
            host_memory: true,
            grouped_binaries: true,
            rangeless: true,
            ..Capabilities::default()
        },
        clock: Some(profiler::CLOCK.into()),
        properties: npu.raw.bus_address().map(|address| ("pci".into(), address)).into_iter().collect(),
        ..DeviceInfo::default()
    }
}
