//! Devices, programs, contexts, kernels and buffers.
//!
//! Every call here passes live objects of the types that the shim function takes, terminated strings, and slices with
//! their own lengths. The safety comments call that "typed arguments".

use std::collections::BTreeMap;
use std::ptr::NonNull;

use super::{Object, Outcome, Xrt, c_string, check, collect, fetch, ffi};

/// An `xrt::device`.
pub struct Device(Object);
/// An `xrt::xclbin`.
pub struct Xclbin(Object);
/// An `xrt::elf`: a whole program, or control code for a kernel of an xclbin.
pub struct Elf(Object);
/// An `xrt::hw_context`.
pub struct Context(pub(super) Object);
/// An `xrt::kernel`.
pub struct Kernel(pub(super) Object);
/// An `xrt::bo`.
pub struct Bo(pub(super) Object);

/// A kernel's name and how many arguments it declares.
pub type KernelEntry = (String, usize);

impl Xrt {
    /// Opens a device.
    pub fn open(self, index: u32) -> Outcome<Device> {
        // SAFETY: typed arguments.
        Object::make(|out| unsafe { ffi::kmx_xrt_open_device(index, out) }).map(Device)
    }

    /// Parses a copy of `bytes`.
    pub fn read_xclbin(self, bytes: &[u8]) -> Outcome<Xclbin> {
        // SAFETY: typed arguments.
        Object::make(|out| unsafe { ffi::kmx_xrt_read_xclbin(bytes.as_ptr(), bytes.len(), out) }).map(Xclbin)
    }

    /// Parses a copy of `bytes`.
    pub fn read_elf(self, bytes: &[u8]) -> Outcome<Elf> {
        // SAFETY: typed arguments.
        Object::make(|out| unsafe { ffi::kmx_xrt_read_elf(bytes.as_ptr(), bytes.len(), out) }).map(Elf)
    }
}

impl Device {
    /// Its model, if XRT tells.
    pub fn name(&self) -> Option<String> {
        self.text(false)
    }

    /// Its place on the PCI bus, if it has one.
    pub fn bus_address(&self) -> Option<String> {
        self.text(true)
    }

    fn text(&self, bus_address: bool) -> Option<String> {
        // SAFETY: typed arguments.
        let texts = collect(|sink, list| unsafe { ffi::kmx_xrt_device_text(self.0.raw, bus_address, sink, list) });
        texts.ok()?.pop().map(|(text, _)| text).filter(|text| !text.is_empty())
    }

    /// A context that runs `xclbin`, or without one an empty context for [`Context::add`].
    pub fn context(&self, xclbin: Option<&Xclbin>, qos: &BTreeMap<String, u32>) -> Outcome<Context> {
        let keys = qos.keys().map(|key| c_string(key.as_str())).collect::<Outcome<Vec<_>>>()?;
        let qos: Vec<_> =
            keys.iter().zip(qos.values()).map(|(key, &value)| ffi::Setting { key: key.as_ptr(), value }).collect();
        // SAFETY: typed arguments; `keys` outlives the call.
        let context = Object::make(|out| unsafe {
            match xclbin {
                Some(xclbin) => ffi::kmx_xrt_xclbin_context(self.0.raw, xclbin.0.raw, qos.as_ptr(), qos.len(), out),
                None => ffi::kmx_xrt_elf_context(self.0.raw, qos.as_ptr(), qos.len(), out),
            }
        });
        context.map(Context)
    }

    /// A buffer of zeros.
    pub fn allocate(&self, size: usize) -> Outcome<Bo> {
        // SAFETY: typed arguments.
        Object::make(|out| unsafe { ffi::kmx_xrt_allocate(self.0.raw, size, out) }).map(Bo)
    }

    /// A buffer over the caller's memory.
    ///
    /// # Safety
    /// `memory` must hold `size` bytes, and outlive the buffer and every run that is given it.
    pub unsafe fn wrap(&self, memory: NonNull<u8>, size: usize) -> Outcome<Bo> {
        // SAFETY: typed arguments; the memory is the caller's duty.
        Object::make(|out| unsafe { ffi::kmx_xrt_wrap(self.0.raw, memory.as_ptr(), size, out) }).map(Bo)
    }
}

impl Xclbin {
    /// Its kernels.
    pub fn kernels(&self) -> Outcome<Vec<KernelEntry>> {
        // SAFETY: typed arguments.
        collect(|sink, list| unsafe { ffi::kmx_xrt_xclbin_kernels(self.0.raw, sink, list) })
    }
}

impl Elf {
    /// Its kernels. Older releases of XRT cannot list them.
    pub fn kernels(&self) -> Outcome<Vec<KernelEntry>> {
        // SAFETY: typed arguments.
        collect(|sink, list| unsafe { ffi::kmx_xrt_elf_kernels(self.0.raw, sink, list) })
    }
}

impl Context {
    /// Adds a program to a context that has no xclbin.
    pub fn add(&mut self, program: &Elf) -> Outcome<()> {
        // SAFETY: typed arguments.
        check(unsafe { ffi::kmx_xrt_add_elf(self.0.raw, program.0.raw) })
    }

    /// A kernel of the context's xclbin.
    pub fn xclbin_kernel(&self, name: &str, control_code: Option<&Elf>) -> Outcome<Kernel> {
        let name = c_string(name)?;
        // SAFETY: typed arguments.
        let kernel = Object::make(|out| unsafe {
            match control_code {
                Some(elf) => ffi::kmx_xrt_control_code_kernel(self.0.raw, elf.0.raw, name.as_ptr(), out),
                None => ffi::kmx_xrt_xclbin_kernel(self.0.raw, name.as_ptr(), out),
            }
        });
        kernel.map(Kernel)
    }

    /// A kernel of one of the context's programs.
    pub fn elf_kernel(&self, name: &str) -> Outcome<Kernel> {
        let name = c_string(name)?;
        // SAFETY: typed arguments.
        Object::make(|out| unsafe { ffi::kmx_xrt_elf_kernel(self.0.raw, name.as_ptr(), out) }).map(Kernel)
    }

    /// A buffer that the firmware writes its debug records to.
    pub fn debug_buffer(&self, size: usize) -> Outcome<Bo> {
        // SAFETY: typed arguments.
        Object::make(|out| unsafe { ffi::kmx_xrt_debug_buffer(self.0.raw, size, out) }).map(Bo)
    }
}

impl Bo {
    /// Part of this buffer.
    pub fn slice(&self, offset: usize, size: usize) -> Outcome<Bo> {
        // SAFETY: typed arguments; XRT checks the range.
        Object::make(|out| unsafe { ffi::kmx_xrt_slice(self.0.raw, offset, size, out) }).map(Bo)
    }

    /// Where the host reaches its bytes, for as long as it lives.
    pub fn map(&self) -> Outcome<*mut u8> {
        // SAFETY: typed arguments.
        fetch(|address| unsafe { ffi::kmx_xrt_map(self.0.raw, address) })
    }

    /// Makes one side's writes to a range visible to the other.
    pub fn sync(&self, to_device: bool, offset: usize, size: usize) -> Outcome<()> {
        // SAFETY: typed arguments; XRT checks the range.
        check(unsafe { ffi::kmx_xrt_sync(self.0.raw, to_device, offset, size) })
    }
}
