//! An open device.

use std::ptr::NonNull;
use std::sync::Arc;

use kernmux_sdk::json::{DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, ListOptions};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, Error, ImageDesc, Profiler, Result};

use crate::commands::CommandList;
use crate::context::Context;
use crate::discovery::adapters;
use crate::executable::{Executable, Kernel};
use crate::image::Image;
use crate::memory::Buffer;
use crate::transfer::Transfer;

/// Finds and opens the devices of every driver.
pub struct LevelZeroBackend;

impl Backend for LevelZeroBackend {
    type Device = LevelZeroDevice;

    fn devices() -> Result<Vec<DeviceInfo>> {
        Ok(adapters()?.iter().map(|adapter| adapter.info.clone()).collect())
    }

    fn open(index: usize) -> Result<LevelZeroDevice> {
        let missing = || Error::invalid_value(format!("there is no Level Zero device {index}"));
        Ok(LevelZeroDevice { context: Arc::new(Context::new(adapters()?.get(index).ok_or_else(missing)?)?) })
    }

    fn claims(binary: &[u8]) -> bool {
        kernmux_cm::zebin::is_gpu_binary(binary)
    }
}

/// A context on one device.
pub struct LevelZeroDevice {
    pub context: Arc<Context>,
}

impl Device for LevelZeroDevice {
    type Buffer = Buffer;
    type Image = Image;
    type Executable = Executable;
    type Kernel = Kernel;
    type Commands = CommandList;

    fn create_buffer(&self, request: BufferRequest<'_, Self>) -> Result<Buffer> {
        Buffer::new(&self.context, request.size as usize, request.kind)
    }

    fn mapping(&self, buffer: &Buffer) -> Option<NonNull<u8>> {
        buffer.mapping()
    }

    fn read(&self, buffer: &Buffer, offset: u64, into: &mut [u8]) -> Result<()> {
        // SAFETY: the host checked the range, and `into` has its size.
        unsafe {
            Transfer::Copy { from: buffer.at(offset), to: into.as_mut_ptr(), size: into.len() }.run(&self.context)
        }
    }

    fn write(&self, buffer: &Buffer, offset: u64, from: &[u8]) -> Result<()> {
        // SAFETY: the host checked the range, and `from` has its size.
        unsafe { Transfer::Copy { from: from.as_ptr(), to: buffer.at(offset), size: from.len() }.run(&self.context) }
    }

    fn create_image(&self, desc: &ImageDesc) -> Result<Image> {
        Image::new(&self.context, desc)
    }

    fn read_image(&self, image: &Image, into: &mut [u8]) -> Result<()> {
        image.read(into)
    }

    fn write_image(&self, image: &Image, from: &[u8]) -> Result<()> {
        image.write(from)
    }

    fn create_executable(&self, binaries: &[&[u8]], _options: &ExecutableOptions) -> Result<Executable> {
        Executable::load(&self.context, binaries[0])
    }

    fn executable_info(&self, executable: &Executable) -> Result<ExecutableInfo> {
        let names = executable.kernels.as_ref().map(|all| all.iter().map(|it| it.signature.name.clone()).collect());
        Ok(ExecutableInfo { kernels: names, ..ExecutableInfo::default() })
    }

    fn create_kernel(
        &self,
        executable: &Arc<Executable>,
        name: &str,
        _control_code: &[u8],
    ) -> Result<(Kernel, KernelInfo)> {
        Kernel::find(executable, name)
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<CommandList> {
        CommandList::new(&self.context, commands, options)
    }

    fn profiler(&self) -> &dyn Profiler {
        &crate::profiler::PROFILER
    }
}
