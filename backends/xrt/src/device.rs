//! Finds and opens NPUs.

use std::convert::Infallible;
use std::ptr::NonNull;
use std::sync::Arc;

use kernmux_sdk::json::{
    Capabilities, DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, ListOptions, Machine,
};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, Direction, Error, Profiler, Result, Status};

use crate::commands::List;
use crate::driver::{self, Failure, Xrt};
use crate::executable::{Executable, Kernel};
use crate::memory::Buffer;
use crate::{format, profiler};

/// The backend.
pub struct XrtBackend;

impl Backend for XrtBackend {
    type Device = Npu;

    fn devices() -> Result<Vec<DeviceInfo>> {
        let xrt = Xrt::get()?;
        let count = match xrt.device_count() {
            Ok(count) => count,
            Err(Failure::TooOld(_)) => (0..).take_while(|&index| xrt.open(index).is_ok()).count().max(1) as u32,
            Err(failure) => return Err(failure.explain(Status::UNAVAILABLE, "list XRT's devices")),
        };
        if count == 0 {
            return Err(Error::unavailable(
                "XRT finds no device. It needs an NPU, the amdxdna kernel driver and XRT's NPU library; \
                 `xrt-smi examine` shows what it sees",
            ));
        }
        (0..count as usize).map(|index| Ok(XrtBackend::open(index)?.describe())).collect()
    }

    fn open(index: usize) -> Result<Npu> {
        let xrt = Xrt::get()?;
        let raw = xrt.open(index as u32);
        Ok(Npu { xrt, raw: raw.map_err(|failure| failure.explain(Status::UNAVAILABLE, format!("open NPU {index}")))? })
    }

    fn claims(binary: &[u8]) -> bool {
        format::is_npu_binary(binary)
    }
}

/// An open NPU.
pub struct Npu {
    pub(crate) xrt: Xrt,
    pub(crate) raw: driver::Device,
}

impl Npu {
    fn describe(&self) -> DeviceInfo {
        DeviceInfo {
            name: self.raw.name().unwrap_or_else(|| "NPU".into()),
            vendor: "AMD".into(),
            kind: "accelerator".into(),
            driver: self.xrt.version().map_or_else(|| "XRT".into(), |version| format!("XRT {version}")),
            machine: Machine { architecture: "aie".into(), features: Vec::new() },
            capabilities: Capabilities {
                host_memory: true,
                grouped_binaries: true,
                rangeless: true,
                ..Capabilities::default()
            },
            clock: Some(profiler::CLOCK.into()),
            properties: self.raw.bus_address().map(|address| ("pci".into(), address)).into_iter().collect(),
            ..DeviceInfo::default()
        }
    }
}

impl Device for Npu {
    type Buffer = Buffer;
    type Image = Infallible;
    type Executable = Executable;
    type Kernel = Kernel;
    type Commands = List;

    fn create_buffer(&self, request: BufferRequest<'_, Self>) -> Result<Buffer> {
        Buffer::new(&self.raw, &request)
    }

    fn mapping(&self, buffer: &Buffer) -> Option<NonNull<u8>> {
        Some(buffer.mapping)
    }

    fn flush(&self, buffer: &Buffer, direction: Direction, offset: u64, size: u64) -> Result<()> {
        buffer.sync(direction, offset, size)
    }

    fn create_executable(&self, binaries: &[&[u8]], options: &ExecutableOptions) -> Result<Executable> {
        Executable::new(self, binaries, options)
    }

    fn executable_info(&self, executable: &Executable) -> ExecutableInfo {
        executable.info()
    }

    fn create_kernel(
        &self,
        executable: &Arc<Executable>,
        name: &str,
        control_code: &[u8],
    ) -> Result<(Kernel, KernelInfo)> {
        // No signature: real recipes leave declared arguments unset, and pass numbers for pointers.
        Ok((Kernel::new(self.xrt, executable, name, control_code)?, KernelInfo::default()))
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<List> {
        List::new(commands, options)
    }

    fn profiler(&self) -> &dyn Profiler {
        &profiler::PROFILER
    }
}
