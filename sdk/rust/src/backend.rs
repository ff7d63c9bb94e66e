//! The runtime half of a plugin.

use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use kernmux_abi::json::{DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, ListOptions};
use kernmux_abi::{Cost, Direction, Event, EventCount, ImageDesc, MemoryKind, Span};

use crate::{Argument, Command, Error, Profiler, Result, TransferProfiler};

/// Finds and opens devices.
pub trait Backend: 'static {
    /// Its devices.
    type Device: Device;

    /// Lists the devices. This is the place to open a vendor's library. With none, fail as unavailable and say why.
    fn devices() -> Result<Vec<DeviceInfo>>;

    /// Opens the device at `index` in that list.
    fn open(index: usize) -> Result<Self::Device>;

    /// Whether `binary` is in a format that only this backend runs. It must start no driver.
    fn claims(_binary: &[u8]) -> bool {
        false
    }
}

/// A request for a buffer.
pub struct BufferRequest<'a, D: Device> {
    /// In bytes; never 0.
    pub size: u64,
    /// Where it should live.
    pub kind: MemoryKind,
    /// Page-aligned memory to use as the buffer, which outlives it. Only with the capability `host_memory`.
    pub host_memory: Option<NonNull<u8>>,
    /// The executable that a debug buffer belongs to.
    pub executable: Option<&'a Arc<D::Executable>>,
}

/// An open device. Its objects are released by dropping them, which happens before the device is dropped.
pub trait Device: Sized + Send + Sync + 'static {
    /// Its buffers.
    type Buffer: Send + Sync + 'static;
    /// Its images; [`std::convert::Infallible`] if it has none.
    type Image: Send + Sync + 'static;
    /// Its loaded binaries.
    type Executable: Send + Sync + 'static;
    /// Its kernels.
    type Kernel: Send + Sync + 'static;
    /// Its prepared command lists.
    type Commands: Commands<Self>;

    /// Makes a buffer that holds zeros, or what `host_memory` holds.
    fn create_buffer(&self, request: BufferRequest<'_, Self>) -> Result<Self::Buffer>;

    /// Where the host can reach all of `buffer` for as long as it lives. Without one, it uses `read` and `write`.
    fn mapping(&self, _buffer: &Self::Buffer) -> Option<NonNull<u8>> {
        None
    }

    /// Makes writes on one side of a mapping visible on the other.
    fn flush(&self, _buffer: &Self::Buffer, _direction: Direction, _offset: u64, _size: u64) -> Result<()> {
        Ok(())
    }

    /// Copies out of a buffer that has no mapping, and waits.
    fn read(&self, _buffer: &Self::Buffer, _offset: u64, _into: &mut [u8]) -> Result<()> {
        Err(Error::unsupported("this backend can neither map nor read its buffers"))
    }

    /// Copies into a buffer that has no mapping, and waits.
    fn write(&self, _buffer: &Self::Buffer, _offset: u64, _from: &[u8]) -> Result<()> {
        Err(Error::unsupported("this backend can neither map nor write its buffers"))
    }

    /// Makes an image, whose contents are undefined.
    fn create_image(&self, _desc: &ImageDesc) -> Result<Self::Image> {
        Err(no_images())
    }

    /// Copies a whole image out, tightly packed, and waits.
    fn read_image(&self, _image: &Self::Image, _into: &mut [u8]) -> Result<()> {
        Err(no_images())
    }

    /// Copies a whole image in, tightly packed, and waits.
    fn write_image(&self, _image: &Self::Image, _from: &[u8]) -> Result<()> {
        Err(no_images())
    }

    /// Loads binaries: one, unless the device has the capability `grouped_binaries`.
    fn create_executable(&self, binaries: &[&[u8]], options: &ExecutableOptions) -> Result<Self::Executable>;

    /// Describes an executable.
    fn executable_info(&self, _executable: &Self::Executable) -> Result<ExecutableInfo> {
        Ok(ExecutableInfo::default())
    }

    /// Finds a kernel. `control_code` is usually empty.
    fn create_kernel(
        &self,
        executable: &Arc<Self::Executable>,
        name: &str,
        control_code: &[u8],
    ) -> Result<(Self::Kernel, KernelInfo)>;

    /// Makes one of the device's `builtin_kernels`.
    fn create_builtin_kernel(&self, name: &str) -> Result<(Self::Kernel, KernelInfo)> {
        Err(Error::missing_kernel(format!("this device has no built-in kernel `{name}`")))
    }

    /// Prepares commands, of which there is at least one, to be run many times with their effects in order.
    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<Self::Commands>;

    /// Its counters.
    fn profiler(&self) -> &dyn Profiler {
        &TransferProfiler("bytes read, written and flushed by the host")
    }
}

/// A prepared command list. It is never changed, submitted or dropped while in flight.
pub trait Commands<D: Device>: Send + 'static {
    /// Starts the commands, and returns without waiting for them.
    fn submit(&mut self, device: &D) -> Result<()>;

    /// Waits for the submitted commands; `None` waits for ever. Returns false if they are still in flight.
    fn wait(&mut self, device: &D, timeout: Option<Duration>) -> Result<bool>;

    /// Runs the commands and waits for them. Override it where that can be done more cheaply.
    fn run(&mut self, device: &D) -> Result<()> {
        self.submit(device)?;
        while !self.wait(device, None)? {}
        Ok(())
    }

    /// Replaces all arguments of the command at `index`, which is a launch. If this is unsupported, the host makes a new list.
    fn update_arguments(&mut self, _device: &D, _index: usize, _arguments: Vec<Argument<D>>) -> Result<()> {
        Err(Error::unsupported("this backend does not update arguments in place"))
    }

    /// Fills in one span for each command of a timed list, from its last completed run.
    fn read_spans(&mut self, _device: &D, _spans: &mut [Span]) -> Result<()> {
        Err(Error::unsupported("this backend does not time commands"))
    }

    /// Fills in what the device's own counters gave for each command of a timed list, in its last completed run.
    /// The costs arrive unmeasured.
    fn read_costs(&mut self, _device: &D, _costs: &mut [Cost]) {}

    /// Copies as many of the last completed run's events as fit, from a list that has an `event_limit`.
    fn read_events(&mut self, _device: &D, _events: &mut [Event]) -> EventCount {
        EventCount::default()
    }
}

fn no_images() -> Error {
    Error::unsupported("this backend has no images")
}
