//! One compiler for each device, called `opencl:INDEX`: the driver's own.

use std::fs::File;
use std::os::fd::AsRawFd;

use kernmux_cm::{Input, Language, explain_log, resolve_typedefs, zebin};
use kernmux_sdk::json::{CompileReport, CompileRequest, CompilerInfo, Signature, format};
use kernmux_sdk::{Compiled, Compiler, Error, Result};

use crate::context::Context;
use crate::discovery::{Adapter, adapter, adapters};
use crate::program::Program;

const TARGET_PREFIX: &str = "opencl:";
/// Variables through which drivers take further options.
const OPTION_VARIABLES: [&str; 3] =
    ["POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"];
/// NVIDIA's driver writes PTX that it cannot read when it describes a kernel that has no parameters.
const NVIDIA_BAD_PTX: &str = "ptxas application ptx input";
// What the drivers that ignore `#line` call every source in their logs.
const NVIDIA_SOURCE_NAME: &str = "<kernel>";
const OCLGRIND_SOURCE_NAME: &str = "input.cl";

pub struct OpenClCompiler;

impl Compiler for OpenClCompiler {
    fn compilers() -> Result<Vec<CompilerInfo>> {
        let adapters = adapters().unwrap_or_default().iter().enumerate();
        Ok(adapters.filter(|(_, it)| it.has_compiler).map(|(index, it)| describe(index, it)).collect())
    }

    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
        let index = request.target.strip_prefix(TARGET_PREFIX).and_then(|index| index.parse().ok());
        let index = index.ok_or_else(|| Error::invalid_value(format!("there is no target {}", request.target)))?;
        let mut report = CompileReport::default();
        let mut sources = Input::all(request, inputs, &mut report)?;
        let _folders: Vec<File> = sources.iter_mut().flat_map(rename_spaced_folders).collect();
        let context = Context::new(adapter(index)?)?;
        let _turn = context.exclusive();
        let program = match &sources[..] {
            [source] => translate(&context, source, Program::build, &mut report)?,
            _ => link(&context, &sources, &mut report)?,
        };
        let output = program.binary()?;
        let mut found = signatures(&program, &output)?;
        if found.is_empty() {
            return Err(sources[0].without_kernels());
        }
        resolve_typedefs(&sources, &mut found, |probe| {
            signatures(&translate(&context, &probe, Program::build, &mut CompileReport::default())?, &[])
        });
        Ok(Compiled { output, report: CompileReport { signatures: Some(found), ..report } })
    }
}

/// Some drivers split options at every space, quoted or not. The new names last as long as the returned files.
fn rename_spaced_folders(source: &mut Input) -> Vec<File> {
    let mut opened = Vec::new();
    for at in 1..source.options.len() {
        let [flag, folder] = &mut source.options[at - 1..=at] else { continue };
        if flag == "-I"
            && folder.contains(' ')
            && let Ok(file) = File::open(&folder)
        {
            *folder = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
            opened.push(file);
        }
    }
    opened
}

fn describe(index: usize, adapter: &Adapter) -> CompilerInfo {
    let info = &adapter.info;
    let inputs = [(format::OPENCL_C, true), (format::SPIRV, adapter.takes_spirv), (format::CM, adapter.is_intel_gpu)];
    let settings = OPTION_VARIABLES.map(std::env::var_os);
    CompilerInfo {
        target: format!("{TARGET_PREFIX}{index}"),
        description: format!("{} for {}", info.driver, info.name),
        machine: info.machine.clone(),
        inputs: inputs.into_iter().filter(|(_, taken)| *taken).map(|(name, _)| name.into()).collect(),
        outputs: vec![format::BINARY.into()],
        options: if adapter.is_intel_gpu { kernmux_cm::described_options() } else { Vec::new() },
        fingerprint: Some(format!(
            "{} {:?} {:?} {settings:?}",
            env!("CARGO_PKG_VERSION"),
            info.machine,
            info.properties
        )),
        ..CompilerInfo::default()
    }
}

/// Makes a program of `source`, and runs `step` on it: a build, or a compilation for linking.
fn translate(
    context: &Context,
    source: &Input,
    step: fn(&Program, &str) -> Result<()>,
    report: &mut CompileReport,
) -> Result<Program> {
    let (adapter, name) = (context.adapter, &source.name);
    if matches!(source.language, Language::Cm | Language::VectorSpirv) && !adapter.is_intel_gpu {
        return Err(Error::unsupported(format!("{name} is CM, which needs an Intel GPU, not {}", adapter.info.name)));
    }
    let make = if source.language.is_source() { Program::from_source } else { Program::from_spirv };
    let program = make(context, &source.bytes)?;
    let outcome = step(&program, &source.option_string()?);
    let alias = if adapter.is_oclgrind { OCLGRIND_SOURCE_NAME } else { NVIDIA_SOURCE_NAME };
    let log = source.relocate(&program.log().unwrap_or_default(), alias);
    if let Err(error) = outcome {
        if log.contains(NVIDIA_BAD_PTX)
            && let Some(plain) = source.without_argument_info()
        {
            return translate(context, &plain, step, report);
        }
        return Err(explain_log(name, format!("{log}\n{error}").trim()));
    }
    // Some drivers narrate a clean build.
    if log.contains("warning") {
        report.log += &log;
    }
    Ok(program)
}

fn link(context: &Context, sources: &[Input], report: &mut CompileReport) -> Result<Program> {
    let parts = sources.iter().map(|source| translate(context, source, Program::compile, report));
    Program::link(context, &parts.collect::<Result<Vec<_>>>()?).map_err(|error| {
        let names: Vec<&str> = sources.iter().map(|source| source.name.as_str()).collect();
        Error::compile_failed(format!("cannot link {}: {error}", names.join(", ")))
    })
}

fn signatures(program: &Program, binary: &[u8]) -> Result<Vec<Signature>> {
    if let Some(kernels) = zebin::kernels(binary)? {
        return Ok(kernels.into_iter().map(|kernel| kernel.signature).collect());
    }
    // A program without kernels makes some drivers fail the query.
    let names = program.kernel_names().unwrap_or_default();
    names.iter().map(|name| program.signature(&program.kernel(name)?, name)).collect()
}
