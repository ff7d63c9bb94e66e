//! Finds and opens GPUs.

use std::ffi::{CStr, c_int};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kernmux_codegen_client::{catalog, ptx_binary};
use kernmux_sdk::json::{
    Capabilities, DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, Limits, ListOptions, Machine,
};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, Error, ImageDesc, MemoryKind, Profiler, Result};

use crate::commands::CommandList;
use crate::context::Context;
use crate::driver::{self, Driver, call};
use crate::executable::{Executable, Kernel};
use crate::image::Image;
use crate::memory::{Buffer, PinnedWords};
use crate::staging::Staging;
use crate::{binary, profiler};

/// What the driver promises for every allocation.
const BUFFER_ALIGNMENT: u64 = 256;

/// Finds and opens NVIDIA GPUs.
pub struct CudaBackend;

/// An open GPU.
pub struct CudaDevice {
    pub(crate) context: Arc<Context>,
    pub(crate) machine: Machine,
    pub(crate) local_memory_bytes: u64,
    pub(crate) trackers: PinnedWords,
    staging: Mutex<Staging>,
}

/// A GPU that need not be open.
struct Gpu {
    cu: &'static Driver,
    id: c_int,
}

impl Gpu {
    fn new(index: c_int) -> Result<Self> {
        let (cu, mut id) = (driver::driver()?, 0);
        // SAFETY: writes one number.
        unsafe { call!(cu, cuDeviceGet(&raw mut id, index)) }?;
        Ok(Self { cu, id })
    }

    fn attribute(&self, which: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: writes one number.
        unsafe { call!(self.cu, cuDeviceGetAttribute(&raw mut value, which, self.id)) }?;
        Ok(value as u32)
    }

    /// Times ten.
    fn capability(&self) -> Result<u32> {
        let [major, minor] = driver::DEVICE_CAPABILITY.map(|which| self.attribute(which));
        Ok(major? * 10 + minor?)
    }

    fn info(&self) -> Result<DeviceInfo> {
        let (mut name, mut memory, mut version) = ([0_u8; 256], 0, 0);
        // SAFETY: each call writes within the variable that it is given.
        unsafe {
            call!(self.cu, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, self.id))?;
            call!(self.cu, cuDeviceTotalMem_v2(&raw mut memory, self.id))?;
            call!(self.cu, cuDriverGetVersion(&raw mut version))?;
        }
        let capability = self.capability()?;
        Ok(DeviceInfo {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            vendor: "NVIDIA".to_owned(),
            kind: "gpu".to_owned(),
            driver: format!("CUDA {}.{}", version / 1000, version % 1000 / 10),
            machine: ptx_binary::machine(capability),
            capabilities: Capabilities {
                transfer_commands: true,
                shared_memory: true,
                images: true,
                ..Capabilities::default()
            },
            limits: Limits {
                compute_units: Some(self.attribute(driver::DEVICE_MULTIPROCESSORS)?.into()),
                memory_bytes: Some(memory as u64),
                buffer_bytes: Some(memory as u64),
                local_memory_bytes: Some(self.attribute(driver::DEVICE_MAX_SHARED_BYTES)?.into()),
                work_group_size: Some(ptx_binary::MAX_WORK_GROUP_SIZE),
                local_size: Some(ptx_binary::MAX_LOCAL_SIZE),
                buffer_alignment: Some(BUFFER_ALIGNMENT),
                sub_buffer_alignment: Some(1),
                image_size: Some(i32::MAX as u64),
            },
            extensions: catalog::EXTENSIONS.iter().map(|&name| name.to_owned()).collect(),
            clock: Some(profiler::CLOCK.to_owned()),
            properties: [("compute capability".to_owned(), format!("{}.{}", capability / 10, capability % 10))].into(),
            ..DeviceInfo::default()
        })
    }
}

impl Backend for CudaBackend {
    type Device = CudaDevice;

    fn devices() -> Result<Vec<DeviceInfo>> {
        let (cu, mut count) = (driver::driver()?, 0);
        // SAFETY: writes one number.
        unsafe { call!(cu, cuDeviceGetCount(&raw mut count)) }?;
        if count == 0 {
            return Err(Error::unavailable("NVIDIA's driver sees no GPU; check CUDA_VISIBLE_DEVICES"));
        }
        (0..count).map(|index| Gpu::new(index)?.info()).collect()
    }

    fn open(index: usize) -> Result<CudaDevice> {
        let gpu = Gpu::new(index as c_int)?;
        let context = Context::new(gpu.cu, gpu.id)?;
        Ok(CudaDevice {
            machine: ptx_binary::machine(gpu.capability()?),
            local_memory_bytes: gpu.attribute(driver::DEVICE_MAX_SHARED_BYTES)?.into(),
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

    fn executable_info(&self, executable: &Executable) -> ExecutableInfo {
        ExecutableInfo { kernels: Some(executable.kernel_names()), ..ExecutableInfo::default() }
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
