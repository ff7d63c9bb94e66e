//! Hardware contexts and their kernels. A context runs one xclbin, or any number of self-contained ELFs.

use std::sync::Arc;

use kernmux_sdk::json::{ExecutableInfo, ExecutableOptions};
use kernmux_sdk::{Error, Result, Status};

use crate::binary;
use crate::device::XrtDevice;
use crate::driver::{self, Context, Elf, Failure, KernelEntry, Xrt};

const CREATE_CONTEXT: &str = "create a hardware context";

/// A hardware context.
pub struct Executable {
    pub context: Context,
    /// `None` for ELFs.
    xclbin_uuid: Option<String>,
    /// `None` if this XRT cannot list them.
    kernels: Option<Vec<KernelEntry>>,
}

/// A kernel of a context, with its control code if it has any.
pub struct Kernel {
    pub raw: driver::Kernel,
    pub executable: Arc<Executable>,
    pub name: String,
    declared_arguments: Option<usize>,
}

impl Executable {
    pub fn load(npu: &XrtDevice, binaries: &[&[u8]], options: &ExecutableOptions) -> Result<Executable> {
        match binaries {
            [xclbin] if binary::is_xclbin(xclbin) => Executable::from_xclbin(npu, xclbin, options),
            _ if binaries.iter().any(|binary| binary::is_xclbin(binary)) => Err(Error::invalid_value(
                "an xclbin must be the only program of its context; give control code as a kernel's `ctrlcode`",
            )),
            _ => Executable::from_elfs(npu, binaries, options),
        }
    }

    fn from_xclbin(npu: &XrtDevice, binary: &[u8], options: &ExecutableOptions) -> Result<Executable> {
        let uuid = binary::xclbin_uuid(binary)?;
        let xclbin = npu
            .xrt
            .read_xclbin(binary)
            .map_err(|failure| failure.explain(Status::INVALID_BINARY, "read the xclbin"))?;
        let context = npu.raw.context(Some(&xclbin), &options.qos);
        let context = context.map_err(|failure| failure.explain(Status::FAILED, CREATE_CONTEXT))?;
        Ok(Executable { context, xclbin_uuid: Some(uuid), kernels: xclbin.kernels().ok() })
    }

    fn from_elfs(npu: &XrtDevice, binaries: &[&[u8]], options: &ExecutableOptions) -> Result<Executable> {
        let read = |binary: &&[u8]| read_elf(npu.xrt, binary, "an xclbin or an NPU ELF");
        let programs = binaries.iter().map(read).collect::<Result<Vec<_>>>()?;
        let context = npu.raw.context(None, &options.qos);
        let mut context = context.map_err(|failure| failure.explain(Status::FAILED, CREATE_CONTEXT))?;
        for (index, program) in programs.iter().enumerate() {
            context.add(program).map_err(|failure| {
                // Only the driver's refusals carry a system error; the others are faults of the file.
                let in_file = matches!(failure, Failure::Thrown { errno: 0, .. });
                let status = if in_file { Status::INVALID_BINARY } else { Status::FAILED };
                failure.explain(status, format!("add program {} of {} to a context", index + 1, programs.len()))
            })?;
        }
        let kernels = programs.iter().map(Elf::kernels).collect::<Result<Vec<_>, _>>().ok();
        Ok(Executable { context, xclbin_uuid: None, kernels: kernels.map(|lists| lists.concat()) })
    }

    pub fn info(&self) -> ExecutableInfo {
        // No names: a kernel may also be asked for as `name:instance`, which only `Kernel::new` can judge.
        ExecutableInfo { uuid: self.xclbin_uuid.clone(), ..ExecutableInfo::default() }
    }

    fn container(&self) -> &'static str {
        if self.xclbin_uuid.is_some() { "xclbin" } else { "ELF" }
    }

    fn declared_arguments(&self, name: &str) -> Result<Option<usize>> {
        let Some(kernels) = &self.kernels else { return Ok(None) };
        let without_instance = name.split_once(':').map_or(name, |(kernel, _)| kernel);
        match kernels.iter().find(|(known, _)| known == without_instance) {
            Some(&(_, count)) => Ok(Some(count)),
            None => {
                let known: Vec<_> = kernels.iter().map(|(name, _)| name.as_str()).collect();
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                Err(Error::missing_kernel(format!("the {} has no kernel `{name}`; it has {known}", self.container())))
            }
        }
    }
}

impl Kernel {
    pub fn new(xrt: Xrt, executable: &Arc<Executable>, name: &str, control_code: &[u8]) -> Result<Kernel> {
        let declared_arguments = executable.declared_arguments(name)?;
        let context = &executable.context;
        let raw = match (executable.xclbin_uuid.is_some(), control_code) {
            (true, []) => context.xclbin_kernel(name, None),
            (true, _) => context.xclbin_kernel(name, Some(&read_elf(xrt, control_code, "an NPU ELF as control code")?)),
            (false, []) => context.elf_kernel(name),
            (false, _) => {
                return Err(Error::invalid_value(format!(
                    "kernel `{name}` is in an ELF, which holds its own control code; `ctrlcode` needs an xclbin"
                )));
            }
        };
        let raw = raw.map_err(|failure| failure.explain(Status::INVALID_BINARY, "open it"))?;
        Ok(Kernel { raw, executable: Arc::clone(executable), name: name.into(), declared_arguments })
    }

    /// XRT's own refusal names only a C++ container.
    pub fn check_argument_index(&self, index: usize) -> Result<()> {
        match self.declared_arguments {
            Some(count) if index >= count => Err(Error::invalid_value(format!(
                "argument {index} is given, but the {container} declares only {count} for kernel `{}`, counting from \
                 0. Correct the `argidx`, or build the {container} with more arguments",
                self.name,
                container = self.executable.container(),
            ))),
            _ => Ok(()),
        }
    }
}

fn read_elf(xrt: Xrt, binary: &[u8], wanted: &str) -> Result<Elf> {
    if !binary::is_elf(binary) {
        return Err(binary::unrecognised(binary, wanted));
    }
    xrt.read_elf(binary).map_err(|failure| failure.explain(Status::INVALID_BINARY, "read the ELF"))
}
