//! An open device.

use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use kernmux_sdk::json::{DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, ListOptions};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, Direction, ImageDesc, MemoryKind, Profiler, Result};

use crate::commands::CommandList;
use crate::context::Context;
use crate::discovery::{adapter, adapters};
use crate::driver::{Owned, call};
use crate::executable::{Executable, Kernel};
use crate::image::Image;
use crate::memory::Buffer;
use crate::svm::SharedHeap;
use crate::transfer::{Place, Transfer};

/// Finds and opens the devices of every driver.
pub struct OpenClBackend;

impl Backend for OpenClBackend {
    type Device = OpenClDevice;

    fn devices() -> Result<Vec<DeviceInfo>> {
        Ok(adapters()?.iter().map(|adapter| adapter.info.clone()).collect())
    }

    fn open(index: usize) -> Result<OpenClDevice> {
        let context = Arc::new(Context::new(adapter(index)?)?);
        let _turn = context.exclusive();
        Ok(OpenClDevice { queue: context.queue(false)?, heap: Arc::new(SharedHeap::new(context.clone())?), context })
    }
}

/// A context on one device.
pub struct OpenClDevice {
    /// For transfers outside lists.
    queue: Owned,
    pub heap: Arc<SharedHeap>,
    pub context: Arc<Context>,
}

impl OpenClDevice {
    /// Runs `transfers` and waits for them.
    ///
    /// # Safety
    /// Their ranges must lie inside live memory.
    unsafe fn transfer(&self, transfers: &[Transfer]) -> Result<()> {
        let _turn = self.context.exclusive();
        let queue = self.queue.raw();
        // SAFETY: the caller's duty, and nothing is still running when this returns.
        unsafe {
            let enqueued = transfers.iter().try_for_each(|transfer| transfer.enqueue(queue, null_mut()));
            enqueued.and(call!(clFinish(queue)))
        }
    }
}

impl Device for OpenClDevice {
    type Buffer = Buffer;
    type Image = Image;
    type Executable = Executable;
    type Kernel = Kernel;
    type Commands = CommandList;

    fn create_buffer(&self, request: BufferRequest<'_, Self>) -> Result<Buffer> {
        let size = request.size as usize;
        if request.kind == MemoryKind::SHARED {
            return self.heap.allocate(size).map(Buffer::Shared);
        }
        let _turn = self.context.exclusive();
        let buffer = Buffer::on_device(&self.context, size)?;
        // SAFETY: the range is the whole buffer.
        unsafe { self.transfer(&Transfer::clear(buffer.place(0), size)) }.map(|()| buffer)
    }

    fn mapping(&self, buffer: &Buffer) -> Option<NonNull<u8>> {
        match buffer {
            Buffer::Shared(block) => Some(block.address),
            Buffer::Device(_) => None,
        }
    }

    fn flush(&self, _buffer: &Buffer, _direction: Direction, _offset: u64, _size: u64) -> Result<()> {
        if self.heap.is_coarse() { self.heap.settle() } else { Ok(()) }
    }

    fn read(&self, buffer: &Buffer, offset: u64, into: &mut [u8]) -> Result<()> {
        let (from, to) = (buffer.place(offset), Place::Address(into.as_mut_ptr()));
        // SAFETY: the host checked the range, and `into` has its size.
        unsafe { self.transfer(&[Transfer::Copy { from, to, size: into.len() }]) }
    }

    fn write(&self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        let (from, to) = (Place::Address(bytes.as_ptr().cast_mut()), buffer.place(offset));
        // SAFETY: the host checked the range, and `bytes` has its size and is only read.
        unsafe { self.transfer(&[Transfer::Copy { from, to, size: bytes.len() }]) }
    }

    fn create_image(&self, desc: &ImageDesc) -> Result<Image> {
        let _turn = self.context.exclusive();
        Image::new(&self.context, desc)
    }

    fn read_image(&self, image: &Image, into: &mut [u8]) -> Result<()> {
        let _turn = self.context.exclusive();
        image.read(&self.queue, into)
    }

    fn write_image(&self, image: &Image, from: &[u8]) -> Result<()> {
        let _turn = self.context.exclusive();
        image.write(&self.queue, from)
    }

    fn create_executable(&self, binaries: &[&[u8]], _options: &ExecutableOptions) -> Result<Executable> {
        let _turn = self.context.exclusive();
        Executable::load(&self.context, binaries[0])
    }

    fn executable_info(&self, executable: &Executable) -> Result<ExecutableInfo> {
        let _turn = self.context.exclusive();
        Ok(ExecutableInfo { kernels: executable.program.kernel_names().ok(), ..ExecutableInfo::default() })
    }

    fn create_kernel(
        &self,
        executable: &Arc<Executable>,
        name: &str,
        _control_code: &[u8],
    ) -> Result<(Kernel, KernelInfo)> {
        let _turn = self.context.exclusive();
        Kernel::find(&self.context, executable, name)
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<CommandList> {
        let _turn = self.context.exclusive();
        CommandList::new(self, commands, options)
    }

    fn profiler(&self) -> &dyn Profiler {
        &crate::profiler::PROFILER
    }
}
