//! The compiler half: a cross compiler for each device that `ocloc` names, and one for each GPU that is present.
//!
//! Without `ocloc`, a present GPU still takes SPIR-V, which its driver builds when the binary is loaded.

mod cmc;
mod ocloc;
mod tool;

use kernmux_cm::{Language, Program, resolve_typedefs, zebin};
use kernmux_sdk::json::{CompileReport, CompileRequest, CompilerInfo, Machine, Remark, Signature, format};
use kernmux_sdk::{Compiled, Compiler, Error, Result, Status};

use crate::discovery::adapters;
use crate::{machine, package};
use tool::Tool;

const TARGET_PREFIX: &str = "level-zero:";

pub struct IntelCompiler;

impl Compiler for IntelCompiler {
    fn compilers() -> Result<Vec<CompilerInfo>> {
        let (ocloc, cmc) = (ocloc::find(), cmc::find());
        let mut inputs = vec![format::SPIRV.to_owned(), format::CM.to_owned()];
        inputs.extend(ocloc.as_ref().map(|_| format::OPENCL_C.to_owned()));
        let common = CompilerInfo {
            inputs,
            outputs: vec![format::BINARY.into()],
            vectorizable: true,
            options: kernmux_cm::described_options(),
            fingerprint: Some(tool::fingerprint(ocloc.iter().chain(&cmc))),
            ..CompilerInfo::default()
        };
        let through = if ocloc.is_some() { "ocloc" } else { "its driver" };
        let describe = |name: &str, gpu: &str, machine: Machine| CompilerInfo {
            target: format!("{TARGET_PREFIX}{name}"),
            description: format!("{gpu}, through {through}"),
            machine,
            ..common.clone()
        };
        let present = adapters().unwrap_or_default().iter().filter(|adapter| adapter.takes_spirv);
        let mut all: Vec<CompilerInfo> = present
            .map(|it| describe(&machine::exact_target(it.device_id), &it.info.name, it.info.machine.clone()))
            .collect();
        all.dedup_by(|a, b| a.target == b.target);
        let named = ocloc.iter().flat_map(ocloc::devices);
        all.extend(named.map(|name| describe(&name, &format!("Intel GPU {name}"), machine::of_target(&name))));
        Ok(all)
    }

    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
        let device = request.target.strip_prefix(TARGET_PREFIX).unwrap_or(&request.target);
        let mut report = CompileReport::default();
        let programs = Program::all(request, inputs, &mut report)?;
        let output = match (ocloc::find(), &programs[..]) {
            (Some(ocloc), _) => build(&ocloc, device, &programs, &mut report)?,
            (None, [program]) => leave_to_driver(device, program, &mut report)?,
            (None, _) => {
                return Err(Error::unavailable("linking for an Intel GPU needs ocloc (Debian: intel-opencl-icd)"));
            }
        };
        Ok(Compiled { output, report })
    }
}

fn build(ocloc: &Tool, device: &str, programs: &[Program], report: &mut CompileReport) -> Result<Vec<u8>> {
    let binary = match (ocloc::build(ocloc, device, programs, &mut report.log), programs, cmc::find()) {
        (Err(error), [program], Some(cmc))
            if error.status == Status::UNAVAILABLE && program.language == Language::Cm =>
        {
            let spirv = cmc::to_spirv(&cmc, device, program, &mut report.log)?;
            ocloc::build(ocloc, device, &[spirv], &mut report.log)
        }
        (outcome, ..) => outcome,
    }?;
    let kernels = zebin::kernels(&binary)?.unwrap_or_default();
    if kernels.is_empty() {
        return Err(programs[0].without_kernels());
    }
    if let Some(function) = zebin::undefined_function(&binary) {
        return Err(Error::compile_failed(format!("{} calls `{function}`, which is not defined", programs[0].name)));
    }
    report.remarks = kernels.iter().map(remark).collect();
    let mut found = signatures(kernels);
    resolve_typedefs(programs, &mut found, |probe| {
        let binary = ocloc::build(ocloc, device, &[probe], &mut String::new())?;
        Ok(signatures(zebin::kernels(&binary)?.unwrap_or_default()))
    });
    report.signatures = Some(found);
    Ok(binary)
}

fn signatures(kernels: Vec<zebin::Kernel>) -> Vec<Signature> {
    kernels.into_iter().map(|kernel| kernel.signature).collect()
}

fn leave_to_driver(device: &str, program: &Program, report: &mut CompileReport) -> Result<Vec<u8>> {
    let pack = |spirv: &Program| Ok(package::pack(&spirv.option_string()?, &spirv.bytes));
    match (program.language.is_source(), cmc::find()) {
        (false, _) => pack(program),
        (true, Some(cmc)) => pack(&cmc::to_spirv(&cmc, device, program, &mut report.log)?),
        (true, None) => Err(kernmux_cm::missing_front_end(&program.name)),
    }
}

fn remark(kernel: &zebin::Kernel) -> Remark {
    let message = match kernel.simd_size {
        1 => "SIMD1: each work-item is one hardware thread".to_owned(),
        lanes => format!("SIMD{lanes}: {lanes} work-items share a hardware thread"),
    };
    Remark { kernel: kernel.signature.name.clone(), line: None, message }
}
