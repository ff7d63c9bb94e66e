//! The one device of this backend: the processor that the host runs on.

use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

use kernmux_sdk::json::{DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, ListOptions};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, ImageDesc, Profiler, Result};

use crate::builtin::Builtin;
use crate::commands::CommandList;
use crate::executable::{Executable, Kernel};
use crate::image::Image;
use crate::memory::Buffer;
use crate::pool::Pool;
use crate::queue::Queue;
use crate::{discovery, lock};

/// Finds and opens the processor.
pub struct CpuBackend;

/// The processor, open for work.
pub struct CpuDevice {
    pub pool: Arc<Pool>,
    pub queue: Queue,
}

impl Backend for CpuBackend {
    type Device = CpuDevice;

    fn devices() -> Result<Vec<DeviceInfo>> {
        Ok(vec![discovery::describe()?])
    }

    fn open(_index: usize) -> Result<CpuDevice> {
        // There is one set of cores however often it is opened.
        static POOL: Mutex<Weak<Pool>> = Mutex::new(Weak::new());
        let mut current = lock(&POOL);
        let pool = match current.upgrade() {
            Some(pool) => pool,
            None => Arc::new(Pool::new(discovery::threads()?)),
        };
        *current = Arc::downgrade(&pool);
        Ok(CpuDevice { queue: Queue::new(Arc::clone(&pool)), pool })
    }
}

impl Device for CpuDevice {
    type Buffer = Buffer;
    type Image = Image;
    type Executable = Executable;
    type Kernel = Kernel;
    type Commands = CommandList;

    fn create_buffer(&self, request: BufferRequest<'_, Self>) -> Result<Buffer> {
        request.host_memory.map_or_else(|| Buffer::allocate(request.size), |memory| Ok(Buffer::adopt(memory)))
    }

    fn mapping(&self, buffer: &Buffer) -> Option<NonNull<u8>> {
        Some(buffer.start())
    }

    fn create_image(&self, desc: &ImageDesc) -> Result<Image> {
        Image::new(desc)
    }

    fn read_image(&self, image: &Image, into: &mut [u8]) -> Result<()> {
        image.read(into);
        Ok(())
    }

    fn write_image(&self, image: &Image, from: &[u8]) -> Result<()> {
        image.write(from);
        Ok(())
    }

    fn create_executable(&self, binaries: &[&[u8]], _options: &ExecutableOptions) -> Result<Executable> {
        Executable::load(binaries.first().copied().unwrap_or_default())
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
        executable.kernel(name)
    }

    fn create_builtin_kernel(&self, name: &str) -> Result<(Kernel, KernelInfo)> {
        let builtin = Builtin::find(name)?;
        Ok((Kernel::Builtin(builtin), KernelInfo { signature: Some(builtin.signature()), ..KernelInfo::default() }))
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<CommandList> {
        CommandList::new(commands, options, &self.pool)
    }

    fn profiler(&self) -> &dyn Profiler {
        self
    }
}
