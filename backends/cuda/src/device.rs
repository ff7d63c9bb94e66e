//! An open device.

use std::ffi::c_int;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kernmux_codegen_client::ptx_binary;
use kernmux_sdk::json::{DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, ListOptions, Machine};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, ImageDesc, MemoryKind, Profiler, Result};

use crate::commands::CommandList;
use crate::context::Context;
use crate::discovery::{Adapter, adapters};
use crate::executable::{Executable, Kernel};
use crate::image::Image;
use crate::memory::{Buffer, PinnedWords};
use crate::staging::Staging;
use crate::{binary, profiler};

/// Finds and opens NVIDIA GPUs.
pub struct CudaBackend;

/// An open GPU.
pub struct CudaDevice {
    pub context: Arc<Context>,
    pub machine: Machine,
    pub local_memory_bytes: u64,
    /// For command lists, to learn how far the GPU has got.
    pub trackers: PinnedWords,
    staging: Mutex<Staging>,
}

impl Backend for CudaBackend {
    type Device = CudaDevice;

    fn devices() -> Result<Vec<DeviceInfo>> {
        adapters()?.iter().map(Adapter::describe).collect()
    }

    fn open(index: usize) -> Result<CudaDevice> {
        let gpu = Adapter::new(index as c_int)?;
        let context = Context::new(gpu.cu, gpu.id)?;
        Ok(CudaDevice {
            machine: ptx_binary::machine(gpu.capability()?),
            local_memory_bytes: gpu.local_memory_bytes()?,
            trackers: PinnedWords::default(),
            staging: Mutex::new(Staging::new(&context)?),
            context,
        })
    }

    fn claims(binary: &[u8]) -> bool {
        binary::is_machine_code(binary)
    }
}

impl CudaDevice {
    fn staging(&self) -> MutexGuard<'_, Staging> {
        self.staging.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Device for CudaDevice {
    type Buffer = Buffer;
    type Image = Image;
    type Executable = Executable;
    type Kernel = Kernel;
    type Commands = CommandList;

    fn create_buffer(&self, request: BufferRequest<'_, Self>) -> Result<Buffer> {
        if request.kind == MemoryKind::SHARED {
            return Buffer::pinned(&self.context, request.size);
        }
        let buffer = Buffer::on_device(&self.context, request.size)?;
        // SAFETY: the range is the new buffer.
        unsafe { self.staging().clear(self.context.enter()?, buffer.address(), request.size) }?;
        Ok(buffer)
    }

    fn mapping(&self, buffer: &Buffer) -> Option<NonNull<u8>> {
        buffer.mapping()
    }

    fn read(&self, buffer: &Buffer, offset: u64, into: &mut [u8]) -> Result<()> {
        // SAFETY: the host has checked the range.
        unsafe { self.staging().download(self.context.enter()?, buffer.address() + offset, into) }
    }

    fn write(&self, buffer: &Buffer, offset: u64, from: &[u8]) -> Result<()> {
        // SAFETY: the host has checked the range.
        unsafe { self.staging().upload(self.context.enter()?, buffer.address() + offset, from) }
    }

    fn create_image(&self, desc: &ImageDesc) -> Result<Image> {
        Image::new(self, desc)
    }

    fn read_image(&self, image: &Image, into: &mut [u8]) -> Result<()> {
        self.read(&image.pixels, 0, into)
    }

    fn write_image(&self, image: &Image, from: &[u8]) -> Result<()> {
        self.write(&image.pixels, 0, from)
    }

    fn create_executable(&self, binaries: &[&[u8]], _options: &ExecutableOptions) -> Result<Executable> {
        Executable::load(self, binaries.first().copied().unwrap_or_default())
    }

    fn executable_info(&self, executable: &Executable) -> Result<ExecutableInfo> {
        Ok(ExecutableInfo { kernels: Some(executable.kernel_names()), ..ExecutableInfo::default() })
    }

    fn create_kernel(
        &self,
        executable: &Arc<Executable>,
        name: &str,
        _control_code: &[u8],
    ) -> Result<(Kernel, KernelInfo)> {
        executable.kernel(self, name)
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<CommandList> {
        CommandList::new(self, commands, options)
    }

    fn profiler(&self) -> &dyn Profiler {
        &profiler::PROFILER
    }
}
