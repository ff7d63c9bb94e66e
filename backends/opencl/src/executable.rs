//! Loaded programs and their kernels.

use std::sync::Arc;

use kernmux_cm::{check_spirv, is_spirv, option_string, zebin};
use kernmux_sdk::json::KernelInfo;
use kernmux_sdk::{Error, Result, Status};
use opencl_sys::*;

use crate::context::Context;
use crate::driver::Owned;
use crate::program::Program;

pub struct Executable {
    pub program: Program,
    /// What Intel's binary says of its kernels.
    described: Vec<zebin::Kernel>,
}

pub struct Kernel {
    executable: Arc<Executable>,
    pub name: String,
    pub required_local_size: Option<[u64; 3]>,
    /// On Intel's GPUs, what a launch is checked against.
    pub described: Option<zebin::Kernel>,
}

impl Executable {
    /// Loads the driver's own binary, or SPIR-V.
    pub fn load(context: &Context, binary: &[u8]) -> Result<Executable> {
        let info = &context.adapter.info;
        let refused =
            |cause: String| Error::invalid_binary(format!("{} cannot load it on {}: {cause}", info.driver, info.name));
        let described = zebin::kernels(binary)?.unwrap_or_default();
        let (program, options) = if is_spirv(binary) {
            let language = check_spirv(binary).map_err(refused)?;
            (Program::from_spirv(context, binary), option_string(language, &[])?)
        } else {
            (Program::from_binary(context, binary), String::new())
        };
        let program = program.map_err(|error| refused(error.message))?;
        if let Err(error) = program.build(&options) {
            return Err(refused(format!("{error}\n{}", program.log().unwrap_or_default()).trim_end().into()));
        }
        Ok(Executable { program, described })
    }
}

impl Kernel {
    pub fn find(context: &Context, executable: &Arc<Executable>, name: &str) -> Result<(Kernel, KernelInfo)> {
        let program = &executable.program;
        let probe = program.kernel(name).map_err(|error| match error.status {
            Status::MISSING_KERNEL => Error::missing_kernel(format!("the program has no kernel `{name}`")),
            _ => error,
        })?;
        let number = |property| program.group_info(&probe, property).map(|info| info.number()).ok();
        let mut described = executable.described.iter().find(|kernel| kernel.signature.name == name).cloned();
        let signature = match &described {
            Some(kernel) => kernel.signature.clone(),
            None => program.signature(&probe, name)?,
        };
        // Intel's older binaries have no description, but the driver still tells the SIMD size.
        if described.is_none() && context.adapter.is_intel_gpu {
            let simd_size = number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).map_or(0, intel_simd_size);
            described = Some(zebin::Kernel { signature: signature.clone(), simd_size, ..zebin::Kernel::default() });
        }
        let required_local_size = signature.required_local_size;
        let info = KernelInfo {
            signature: Some(signature),
            work_group_size: number(CL_KERNEL_WORK_GROUP_SIZE),
            // PoCL 5 answers 0 whatever the kernel declares.
            local_memory_bytes: number(CL_KERNEL_LOCAL_MEM_SIZE).filter(|&bytes| bytes > 0),
            ..KernelInfo::default()
        };
        Ok((Kernel { executable: executable.clone(), name: name.to_owned(), required_local_size, described }, info))
    }

    /// A kernel object for one launch, so that its arguments are set once and not on every run.
    pub fn instantiate(&self) -> Result<Owned> {
        self.executable.program.kernel(&self.name)
    }
}

/// The preferred multiple is doubled where threads run in pairs, so CM's SIMD1 may show as 2.
fn intel_simd_size(preferred_multiple: u64) -> u64 {
    const NARROWEST_BESIDE_CM: u64 = 8;
    if preferred_multiple < NARROWEST_BESIDE_CM { 1 } else { preferred_multiple }
}
