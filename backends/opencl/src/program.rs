//! Program objects: building them, and reading their binaries and kernel signatures.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use kernmux_sdk::json::{Parameter, Signature};
use kernmux_sdk::vendor::{AddressSpace, ArgInfo};
use kernmux_sdk::{Error, Result};
use opencl_sys::*;

use crate::context::Context;
use crate::driver::{Info, Owned, Raw, call, create, function, info};
use crate::error::check;

/// PoCL puts this before the name of a kernel that is called like a builtin, such as `dot`.
const POCL_BUILTIN_PREFIX: &str = "_cl_";

pub struct Program {
    program: Owned,
    device: Raw,
}

// SAFETY: any thread may use a root device.
unsafe impl Send for Program {}
// SAFETY: as above.
unsafe impl Sync for Program {}

impl Program {
    pub fn from_source(context: &Context, text: &[u8]) -> Result<Program> {
        // SAFETY: one string, with its length.
        let made = unsafe {
            create!(clCreateProgramWithSource(context.raw(), 1, &text.as_ptr(), &text.len()), clReleaseProgram)
        };
        Ok(Program { program: made?, device: context.adapter.id })
    }

    pub fn from_spirv(context: &Context, module: &[u8]) -> Result<Program> {
        if !context.adapter.takes_spirv {
            return Err(Error::unsupported(format!("{} does not take SPIR-V", context.adapter.info.driver)));
        }
        // SAFETY: the module, with its length.
        let made =
            unsafe { create!(clCreateProgramWithIL?(context.raw(), module.as_ptr(), module.len()), clReleaseProgram) };
        Ok(Program { program: made?, device: context.adapter.id })
    }

    pub fn from_binary(context: &Context, binary: &[u8]) -> Result<Program> {
        let (device, data, size) = (context.adapter.id, binary.as_ptr(), binary.len());
        // SAFETY: one device, and one binary with its length.
        let made = unsafe {
            create!(clCreateProgramWithBinary(context.raw(), 1, &device, &size, &data, null_mut()), clReleaseProgram)
        };
        Ok(Program { program: made?, device })
    }

    /// Links programs on which [`Self::compile`] has succeeded. A failure comes with the log, if there is one.
    pub fn link(context: &Context, parts: &[Program]) -> Result<Program> {
        let (device, count) = (context.adapter.id, parts.len() as cl_uint);
        let parts: Vec<Raw> = parts.iter().map(|part| part.program.raw()).collect();
        let (link, release, mut code) = (function!(clLinkProgram), function!(clReleaseProgram), CL_SUCCESS);
        // SAFETY: one device, and `count` live programs. A program that comes back is ours, even after a failure.
        let linked = unsafe {
            let raw = link(context.raw(), 1, &device, null(), count, parts.as_ptr(), None, null_mut(), &mut code);
            (!raw.is_null()).then(|| Program { program: Owned::new(raw, release), device })
        };
        if let Err(error) = check("clLinkProgram", code) {
            let log = linked.and_then(|program| program.log().ok()).unwrap_or_default();
            return Err(error.with_log(&log));
        }
        linked.ok_or_else(|| Error::failed("clLinkProgram made no program"))
    }

    pub fn build(&self, options: &str) -> Result<()> {
        let options = c_string(options)?;
        // SAFETY: the program is alive, and the options are terminated.
        unsafe { call!(clBuildProgram(self.program.raw(), 1, &self.device, options.as_ptr(), None, null_mut())) }
    }

    pub fn compile(&self, options: &str) -> Result<()> {
        let (options, none) = (c_string(options)?, null_mut());
        // SAFETY: the program is alive, the options are terminated, and no headers are passed.
        unsafe {
            call!(clCompileProgram(self.program.raw(), 1, &self.device, options.as_ptr(), 0, none, none, None, none))
        }
    }

    pub fn log(&self) -> Result<String> {
        // SAFETY: the program is alive.
        Ok(unsafe { info!(clGetProgramBuildInfo(self.program.raw(), self.device, CL_PROGRAM_BUILD_LOG)) }?.text())
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let program = self.program.raw();
        // SAFETY: the program has one device, so it writes one binary, of the size that it reported.
        unsafe {
            let mut binary = vec![0_u8; info!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))?.number() as usize];
            let mut places = [binary.as_mut_ptr()];
            let (size, value) = (size_of_val(&places), places.as_mut_ptr().cast());
            call!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, size, value, null_mut()))?;
            Ok(binary)
        }
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        // SAFETY: the program is alive.
        let names = unsafe { info!(clGetProgramInfo(self.program.raw(), CL_PROGRAM_KERNEL_NAMES)) }?.text();
        let names = names.split(';').filter(|name| !name.is_empty());
        Ok(names.map(|name| name.strip_prefix(POCL_BUILTIN_PREFIX).unwrap_or(name).into()).collect())
    }

    /// A new kernel object, with no arguments set.
    pub fn kernel(&self, name: &str) -> Result<Owned> {
        // SAFETY: the program is alive, and the name is terminated.
        let make =
            |name: CString| unsafe { create!(clCreateKernel(self.program.raw(), name.as_ptr()), clReleaseKernel) };
        make(c_string(name)?)
            .or_else(|error| make(c_string(&format!("{POCL_BUILTIN_PREFIX}{name}"))?).map_err(|_| error))
    }

    /// A property of one of this program's kernels.
    pub fn group_info(&self, kernel: &Owned, name: cl_kernel_work_group_info) -> Result<Info> {
        // SAFETY: the kernel is alive.
        unsafe { info!(clGetKernelWorkGroupInfo(kernel.raw(), self.device, name)) }
    }

    /// The signature of one of this program's kernels. Parameters that the driver cannot describe are unknown.
    pub fn signature(&self, kernel: &Owned, name: &str) -> Result<Signature> {
        // SAFETY: the kernel is alive.
        let count = unsafe { info!(clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS)) }?.number() as cl_uint;
        Ok(Signature {
            name: name.to_owned(),
            parameters: (0..count).map(|index| parameter(kernel, index).unwrap_or_default()).collect(),
            required_local_size: self.group_info(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.sizes(),
            ..Signature::default()
        })
    }
}

fn parameter(kernel: &Owned, index: cl_uint) -> Result<Parameter> {
    // SAFETY: the kernel is alive.
    let get = |name| unsafe { info!(clGetKernelArgInfo(kernel.raw(), index, name)) };
    let space = match get(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.number() as cl_uint {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
        CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
        _ => AddressSpace::Private,
    };
    let access = get(CL_KERNEL_ARG_ACCESS_QUALIFIER)?.number() as cl_uint;
    let is_const = get(CL_KERNEL_ARG_TYPE_QUALIFIER)?.number() & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    Ok(Parameter::from(ArgInfo {
        name: &get(CL_KERNEL_ARG_NAME).unwrap_or_default().text(),
        type_name: &get(CL_KERNEL_ARG_TYPE_NAME)?.text(),
        space,
        read_only: is_const || access == CL_KERNEL_ARG_ACCESS_READ_ONLY,
        write_only: access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
    }))
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::invalid_value(format!("{text:?} holds a NUL character")))
}
