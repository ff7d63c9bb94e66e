//! An open device.

use std::convert::Infallible;
use std::ptr::NonNull;
use std::sync::Arc;

use kernmux_sdk::json::{DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, ListOptions};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, Direction, Profiler, Result, Status};

use crate::commands::CommandList;
use crate::driver::{self, Xrt};
use crate::executable::{Executable, Kernel};
use crate::memory::Buffer;
use crate::{binary, discovery, profiler};

/// Finds and opens NPUs.
pub struct XrtBackend;

impl Backend for XrtBackend {
    type Device = XrtDevice;

    fn devices() -> Result<Vec<DeviceInfo>> {
        let count = discovery::count(Xrt::get()?)?;
        (0..count as usize).map(|index| Ok(discovery::describe(&XrtBackend::open(index)?))).collect()
    }

    fn open(index: usize) -> Result<XrtDevice> {
        let xrt = Xrt::get()?;
        let raw = xrt.open(index as u32);
        Ok(XrtDevice {
            xrt,
            raw: raw.map_err(|failure| failure.explain(Status::UNAVAILABLE, format!("open NPU {index}")))?,
        })
    }

    fn claims(binary: &[u8]) -> bool {
        binary::is_npu_binary(binary)
    }
}

/// An open NPU.
pub struct XrtDevice {
    pub xrt: Xrt,
    pub raw: driver::Device,
}

impl Device for XrtDevice {
    type Buffer = Buffer;
    type Image = Infallible;
    type Executable = Executable;
    type Kernel = Kernel;
    type Commands = CommandList;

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
        Executable::load(self, binaries, options)
    }

    fn executable_info(&self, executable: &Executable) -> Result<ExecutableInfo> {
        Ok(executable.info())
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

    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<CommandList> {
        CommandList::new(commands, options)
    }

    fn profiler(&self) -> &dyn Profiler {
        &profiler::PROFILER
    }
}
