//! The compiler half: a cross compiler for each device that `ocloc` names, and one for each GPU that is present.
//!
//! Without `ocloc`, a present GPU still takes SPIR-V, which its driver builds when the binary is loaded.

mod cmc;
mod ocloc;
mod tool;

use std::collections::HashSet;

use kernmux_cm::{Input, Language, resolve_typedefs, zebin};
use kernmux_sdk::json::{CompileReport, CompileRequest, CompilerInfo, Machine, Remark, Signature, format};
use kernmux_sdk::{Compiled, Compiler, Error, Result, Status};

use crate::discovery::adapters;
use crate::{binary, targets};
use tool::Tool;

const TARGET_PREFIX: &str = "level-zero:";

pub struct LevelZeroCompiler;

impl Compiler for LevelZeroCompiler {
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
        let mut models = HashSet::new();
        let present = adapters().unwrap_or_default().iter().filter(|it| it.takes_spirv && models.insert(it.device_id));
        let mut all: Vec<CompilerInfo> = present
            .map(|it| describe(&targets::exact_target(it.device_id), &it.info.name, it.info.machine.clone()))
            .collect();
        let named = ocloc.iter().flat_map(ocloc::devices);
        all.extend(named.map(|name| describe(&name, &format!("Intel GPU {name}"), targets::of_target(&name))));
        Ok(all)
    }

    fn compile(request: &CompileRequest, contents: &[&[u8]]) -> Result<Compiled> {
        let device = request.target.strip_prefix(TARGET_PREFIX).unwrap_or(&request.target);
        let mut report = CompileReport::default();
        let inputs = Input::all(request, contents, &mut report)?;
        let output = match (ocloc::find(), &inputs[..]) {
            (Some(ocloc), _) => build(&ocloc, device, &inputs, &mut report)?,
            (None, [input]) => leave_to_driver(device, input, &mut report)?,
            (None, _) => {
                return Err(Error::unavailable("linking for an Intel GPU needs ocloc (Debian: intel-opencl-icd)"));
            }
        };
        Ok(Compiled { output, report })
    }
}

fn build(ocloc: &Tool, device: &str, inputs: &[Input], report: &mut CompileReport) -> Result<Vec<u8>> {
    // `ocloc` is unavailable for CM source where it has no front end.
    let binary = match (ocloc::build(ocloc, device, inputs, &mut report.log), inputs, cmc::find()) {
        (Err(error), [input], Some(cmc)) if error.status == Status::UNAVAILABLE && input.language == Language::Cm => {
            let spirv = cmc::to_spirv(&cmc, device, input, &mut report.log)?;
            ocloc::build(ocloc, device, &[spirv], &mut report.log)
        }
        (outcome, ..) => outcome,
    }?;
    let kernels = zebin::kernels(&binary)?.unwrap_or_default();
    if kernels.is_empty() {
        return Err(inputs[0].without_kernels());
    }
    if let Some(function) = zebin::undefined_function(&binary) {
        return Err(Error::compile_failed(format!("{} calls `{function}`, which is not defined", inputs[0].name)));
    }
    report.remarks = kernels.iter().map(remark).collect();
    let mut found = signatures(kernels);
    resolve_typedefs(inputs, &mut found, |probe| {
        let binary = ocloc::build(ocloc, device, &[probe], &mut String::new())?;
        Ok(signatures(zebin::kernels(&binary)?.unwrap_or_default()))
    });
    report.signatures = Some(found);
    Ok(binary)
}

fn signatures(kernels: Vec<zebin::Kernel>) -> Vec<Signature> {
    kernels.into_iter().map(|kernel| kernel.signature).collect()
}

fn leave_to_driver(device: &str, input: &Input, report: &mut CompileReport) -> Result<Vec<u8>> {
    let pack = |spirv: &Input| Ok(binary::pack(&spirv.option_string()?, &spirv.bytes));
    match (input.language.is_source(), cmc::find()) {
        (false, _) => pack(input),
        (true, Some(cmc)) => pack(&cmc::to_spirv(&cmc, device, input, &mut report.log)?),
        (true, None) => Err(kernmux_cm::missing_front_end(&input.name)),
    }
}

fn remark(kernel: &zebin::Kernel) -> Remark {
    let message = match kernel.simd_size {
        1 => "SIMD1: each work-item is one hardware thread".to_owned(),
        lanes => format!("SIMD{lanes}: {lanes} work-items share a hardware thread"),
    };
    Remark { kernel: kernel.signature.name.clone(), message, ..Remark::default() }
}
