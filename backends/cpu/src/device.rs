//! The one device of this backend: the processor that the host runs on.

use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

use kernmux_codegen_client::{catalog, cpu_binary, cpu_machine};
use kernmux_sdk::json::{Capabilities, DeviceInfo, ExecutableInfo, ExecutableOptions, KernelInfo, Limits, ListOptions};
use kernmux_sdk::{Backend, BufferRequest, Command, Device, Error, ImageDesc, Profiler, Result};

use crate::builtin::Builtin;
use crate::commands::CommandList;
use crate::executable::{Code, Executable, Kernel};
use crate::image::Image;
use crate::memory::{self, Buffer};
use crate::pool::Pool;
use crate::queue::Queue;
use crate::{launch, lock, machine};

/// Finds and opens the processor.
pub struct CpuBackend;

/// The processor, open for work.
pub struct CpuDevice {
    pub(crate) pool: Arc<Pool>,
    pub(crate) queue: Queue,
}

impl Backend for CpuBackend {
    type Device = CpuDevice;

    fn devices() -> Result<Vec<DeviceInfo>> {
        let (name, vendor) = machine::model_and_vendor();
        let memory_bytes = machine::memory_bytes();
        Ok(vec![DeviceInfo {
            name,
            vendor,
            kind: "cpu".to_owned(),
            driver: concat!("kernmux ", env!("CARGO_PKG_VERSION")).to_owned(),
            machine: cpu_machine::native(),
            capabilities: Capabilities {
                transfer_commands: true,
                host_memory: true,
                shared_memory: true,
                images: true,
                in_process: true,
                ..Capabilities::default()
            },
            limits: Limits {
                compute_units: Some(machine::threads()? as u64),
                memory_bytes,
                buffer_bytes: memory_bytes,
                local_memory_bytes: Some(launch::LOCAL_MEMORY_BYTES),
                work_group_size: Some(cpu_binary::MAX_WORK_GROUP_SIZE),
                local_size: Some([cpu_binary::MAX_WORK_GROUP_SIZE; 3]),
                buffer_alignment: Some(memory::ALIGNMENT as u64),
                sub_buffer_alignment: Some(1),
                image_size: Some(i32::MAX as u64),
            },
            builtin_kernels: Builtin::ALL.map(Builtin::signature).into(),
            extensions: catalog::EXTENSIONS.iter().map(|&name| name.to_owned()).collect(),
            clock: Some("CLOCK_MONOTONIC".to_owned()),
            ..DeviceInfo::default()
        }])
    }

    fn open(_index: usize) -> Result<CpuDevice> {
        // There is one set of cores however often it is opened.
        static POOL: Mutex<Weak<Pool>> = Mutex::new(Weak::new());
        let mut current = lock(&POOL);
        let pool = match current.upgrade() {
            Some(pool) => pool,
            None => Arc::new(Pool::new(machine::threads()?)),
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

    fn executable_info(&self, executable: &Executable) -> ExecutableInfo {
        ExecutableInfo { kernels: Some(executable.kernel_names()), ..ExecutableInfo::default() }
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
        let builtin = Builtin::ALL.into_iter().find(|builtin| builtin.signature().name == name).ok_or_else(|| {
            let names = Builtin::ALL.map(|builtin| builtin.signature().name).join(", ");
            Error::missing_kernel(format!("the CPU has no built-in kernel `{name}`; it has: {names}"))
        })?;
        Ok((
            Kernel(Code::Builtin(builtin)),
            KernelInfo { signature: Some(builtin.signature()), ..KernelInfo::default() },
        ))
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, options: &ListOptions) -> Result<CommandList> {
        CommandList::new(commands, options, &self.pool)
    }

    fn profiler(&self) -> &dyn Profiler {
        self
    }
}
