//! Modules and their kernels.

use std::ffi::CString;
use std::sync::Arc;

use kernmux_cm::{check_spirv, is_spirv, option_string, zebin};
use kernmux_sdk::json::{KernelInfo, Parameter, Signature};
use kernmux_sdk::{Error, Result, Status};

use crate::binary;
use crate::context::Context;
use crate::driver::*;

/// Makes a driver that builds patch tokens build a zebin, which describes its kernels.
const ASK_FOR_ZEBIN: &str = "-cl-intel-allow-zebin";

pub struct Executable {
    module: Owned,
    /// `None` unless the module is a zebin.
    pub kernels: Option<Vec<zebin::Kernel>>,
    context: Arc<Context>,
}

pub struct Kernel {
    executable: Arc<Executable>,
    pub described: zebin::Kernel,
}

impl Executable {
    /// Loads a native binary, a [package](binary), or plain SPIR-V.
    pub fn load(context: &Arc<Context>, binary: &[u8]) -> Result<Executable> {
        if let Some((options, module)) = binary::unpack(binary) {
            return Executable::from_spirv(context, module, Some(options));
        }
        if is_spirv(binary) {
            return Executable::from_spirv(context, binary, None);
        }
        let name = &context.adapter.info.name;
        // Intel's CM emulation exits when it is given a GPU's binary, and a GPU's driver may when given anything else.
        match (zebin::is_gpu_binary(binary), context.adapter.takes_spirv) {
            (true, false) => return Err(Error::invalid_binary(format!("it is for an Intel GPU, and {name} is none"))),
            (false, true) => return Err(Error::invalid_binary("it is neither SPIR-V nor an Intel GPU binary")),
            _ => {}
        }
        let kernels = zebin::kernels(binary)?;
        let module = create_module(context, MODULE_FORMAT_NATIVE, binary, "").map_err(|error| match error.status {
            Status::INVALID_BINARY => Error::invalid_binary(format!("it is not a binary for {name}: {error}")),
            _ => error,
        })?;
        Ok(Executable { module, kernels, context: context.clone() })
    }

    fn from_spirv(context: &Arc<Context>, spirv: &[u8], options: Option<&str>) -> Result<Executable> {
        let language =
            check_spirv(spirv).map_err(|cause| Error::invalid_binary(format!("unusable SPIR-V: {cause}")))?;
        let implied = option_string(language, &[])?;
        let options = options.unwrap_or(&implied);
        let build = |options: &str| {
            let module = create_module(context, MODULE_FORMAT_SPIRV, spirv, options)?;
            // SAFETY: the module is alive, and `list` passes as much room as it asks for.
            let native = list(|size, bytes| unsafe { call!(zeModuleGetNativeBinary(module.raw(), size, bytes)) });
            Result::<_>::Ok((module, native.unwrap_or_default()))
        };
        let (mut module, mut native) = build(options)?;
        if zebin::is_patch_tokens(&native)
            && let Ok(as_zebin) = build(format!("{options} {ASK_FOR_ZEBIN}").trim_start())
        {
            (module, native) = as_zebin;
        }
        let kernels = zebin::kernels(&native)?;
        if kernels.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::compile_failed("the driver built the SPIR-V module into no kernels"));
        }
        Ok(Executable { module, kernels, context: context.clone() })
    }

    fn create_kernel(&self, name: &str) -> Result<Owned> {
        let missing = || Error::missing_kernel(format!("the program has no kernel `{name}`"));
        let terminated = CString::new(name).map_err(|_| missing())?;
        let desc = KernelDesc { name: terminated.as_ptr(), ..KernelDesc::default() };
        // SAFETY: the module is alive, and the name is terminated.
        unsafe { create!(zeKernelCreate(self.module.raw(), &desc), zeKernelDestroy) }.map_err(|error| {
            match error.status {
                Status::MISSING_KERNEL => missing(),
                Status::INVALID_BINARY => {
                    Error::invalid_binary(format!("`{name}` calls an undefined function: {error}"))
                }
                _ => error,
            }
        })
    }
}

fn create_module(context: &Context, format: u32, input: &[u8], options: &str) -> Result<Owned> {
    let options = CString::new(options).map_err(|_| Error::invalid_value("the options hold a NUL character"))?;
    let desc = ModuleDesc {
        format,
        size: input.len(),
        input: input.as_ptr(),
        options: options.as_ptr(),
        ..ModuleDesc::default()
    };
    let (api, mut module, mut log) = (api()?, Raw::default(), Raw::default());
    // SAFETY: the description points at live data. The log is ours if there is one, and the module on success.
    let (module, log) = unsafe {
        let outcome = call!(zeModuleCreate(context.raw(), context.adapter.device, &desc, &mut module, &mut log));
        let log = (!log.is_null()).then(|| Owned::new(log, api.zeModuleBuildLogDestroy));
        let log = log.and_then(|log| list(|size, bytes| call!(zeModuleBuildLogGetString(log.raw(), size, bytes))).ok());
        (outcome.map(|()| Owned::new(module, api.zeModuleDestroy)), text(&log.unwrap_or_default()))
    };
    match module {
        Err(error) => Err(error.with_log(&log)),
        // Some drivers return success after a fatal error.
        Ok(_) if log.lines().any(|line| line.trim_start().starts_with("error")) => Err(Error::compile_failed(log)),
        Ok(module) => {
            let mut warnings: Vec<&str> = log.lines().filter(|line| line.to_lowercase().contains("warning")).collect();
            warnings.dedup();
            warnings.iter().for_each(|line| log::warn!("{}", line.trim_start_matches("warning: ")));
            Ok(module)
        }
    }
}

impl Kernel {
    pub fn find(executable: &Arc<Executable>, name: &str) -> Result<(Kernel, KernelInfo)> {
        let probe = executable.create_kernel(name)?;
        let described = match executable.kernels.iter().flatten().find(|kernel| kernel.signature.name == name) {
            Some(kernel) => kernel.clone(),
            None => ask_driver(&probe, name)?,
        };
        // The driver accepts groups with more threads than the subslice that must hold them.
        let items = executable.context.adapter.subslice_threads * described.simd_size;
        let max_group_items = Some(items).filter(|&items| items > 0);
        let device_limit = executable.context.adapter.info.limits.work_group_size.unwrap_or(u64::MAX);
        let info = KernelInfo {
            signature: Some(described.signature.clone()),
            work_group_size: max_group_items.filter(|&items| items < device_limit),
            local_memory_bytes: Some(described.local_memory_bytes),
            sub_group_size: Some(described.simd_size),
            vector_width: Some(described.simd_size),
            ..KernelInfo::default()
        };
        Ok((Kernel { executable: executable.clone(), described }, info))
    }

    /// A kernel object for one launch. Sharing one would need a lock, and some drivers read its arguments late.
    pub fn instantiate(&self) -> Result<Owned> {
        self.executable.create_kernel(&self.described.signature.name)
    }
}

/// The little that is known of a kernel without `.ze_info`.
fn ask_driver(kernel: &Owned, name: &str) -> Result<zebin::Kernel> {
    let mut properties = KernelProperties::default();
    // SAFETY: the kernel is alive, and the struct is tagged.
    unsafe { call!(zeKernelGetProperties(kernel.raw(), &mut properties)) }?;
    Ok(zebin::Kernel {
        signature: Signature {
            name: name.to_owned(),
            parameters: vec![Parameter::default(); properties.arguments as usize],
            required_local_size: Some(properties.required_group_size.map(u64::from)).filter(|size| !size.contains(&0)),
            ..Signature::default()
        },
        simd_size: properties.max_sub_group_size.into(),
        local_memory_bytes: properties.local_memory.into(),
        surfaces: Vec::new(),
        has_hidden_effects: true,
    })
}
