//! Loaded binaries, and the kernels that a backend finds in them.

use std::sync::Arc;

use kernmux_abi::json::{ExecutableInfo, ExecutableOptions, KernelInfo};
use kernmux_abi::{Bytes, Handle, Sink};

use super::Kernel;
use crate::call::{REQUIRED, Raw, decode, encode, receive};
use crate::error::{ensure, error, listed};
use crate::{Device, Result};

/// Finished binaries, loaded on a device. [`Program`](crate::Program) also takes source.
#[derive(Clone, Debug)]
pub struct Executable(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    raw: Raw,
    device: Device,
}

/// A backend's kernel.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) raw: Raw,
    pub(crate) info: KernelInfo,
    _executable: Option<Executable>,
    device: Device,
}

impl Device {
    /// Loads binaries in the device's own format: one, unless it has the capability `grouped_binaries`.
    ///
    /// # Safety
    /// A kernel is native code. Loading the binaries must be harmless, and every launch of their kernels must stay
    /// inside its arguments.
    pub unsafe fn create_executable(&self, binaries: &[&[u8]], options: &ExecutableOptions) -> Result<Executable> {
        let count = binaries.len();
        let allowed = count == 1 || (count > 1 && self.info().capabilities.grouped_binaries);
        ensure!(allowed, InvalidValue, "{self} makes an executable from one binary, not {count}");
        ensure!(binaries.iter().all(|binary| !binary.is_empty()), InvalidBinary, "the binary is empty");
        let binaries: Vec<_> = binaries.iter().map(|binary| Bytes::new(binary)).collect();
        let (create, options) = (self.table().create_executable.expect(REQUIRED), encode(options)?);
        let mut raw = Raw::NULL;
        // SAFETY: everything outlives the call, and the caller trusts the binaries.
        self.call(|device, error| unsafe {
            create(device, binaries.as_ptr(), count, Bytes::new(&options), &mut raw.0, error)
        })?;
        Ok(Executable(Arc::new(Inner { raw, device: self.clone() })))
    }

    /// One of the `builtin_kernels` of its [`info`](Self::info), which need no executable.
    pub fn builtin_kernel(&self, name: &str) -> Result<Kernel> {
        let builtins = &self.info().builtin_kernels;
        let signature = builtins.iter().find(|signature| signature.name == name).ok_or_else(|| {
            let known = listed(builtins.iter().map(|signature| &signature.name));
            error!(MissingKernel, "{self} has no built-in kernel `{name}`; it has {known}")
        })?;
        Ok(Kernel::fixed(self, name, Some(signature), Loaded::new(self, None, name, &[])?))
    }
}

impl Executable {
    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// What the backend can tell about it.
    pub fn info(&self) -> Result<ExecutableInfo> {
        let Some(describe) = self.device().table().executable_info else { return Ok(ExecutableInfo::default()) };
        // SAFETY: the executable is live.
        receive(|out| self.device().call(|device, error| unsafe { describe(device, self.raw(), out, error) }))
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Ok(Kernel::fixed(self.device(), name, None, self.load(name, &[])?))
    }

    pub(crate) fn load(&self, name: &str, control_code: &[u8]) -> Result<Loaded> {
        Loaded::new(self.device(), Some(self), name, control_code)
    }

    pub(crate) fn raw(&self) -> Handle {
        self.0.raw.0
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // SAFETY: its kernels and debug buffers hold the executable, so none is left.
        unsafe { self.device.table().destroy_executable.expect(REQUIRED)(self.device.raw(), self.raw.0) }
    }
}

impl Loaded {
    fn new(device: &Device, executable: Option<&Executable>, name: &str, control_code: &[u8]) -> Result<Self> {
        ensure!(!name.is_empty() && !name.contains('\0'), MissingKernel, "{name:?} is not a kernel's name");
        let create = device.table().create_kernel.expect(REQUIRED);
        let parent = executable.map_or(std::ptr::null_mut(), Executable::raw);
        let (name, code) = (Bytes::new(name.as_bytes()), Bytes::new(control_code));
        let (mut raw, mut json) = (Raw::NULL, Vec::new());
        let info = Sink::into_vec(&mut json);
        // SAFETY: the executable is live or null, and the rest outlives the call.
        device.call(|device, error| unsafe { create(device, parent, name, code, &mut raw.0, info, error) })?;
        // Owned before its description is read, so that a bad one does not leave the kernel behind.
        let mut loaded =
            Self { raw, info: KernelInfo::default(), _executable: executable.cloned(), device: device.clone() };
        loaded.info = decode(&json)?;
        Ok(loaded)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Some(destroy) = self.device.table().destroy_kernel {
            // SAFETY: every list that launches the kernel holds it, so none is left.
            unsafe { destroy(self.device.raw(), self.raw.0) }
        }
    }
}
