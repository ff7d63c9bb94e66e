//! Reads the inputs of a request, whatever their formats, into one `spir64` module.

use kernmux_abi::json::{CompileReport, InputInfo, format};
use kernmux_sdk::{Error, Result};

use crate::clang::{self, Inline};
use crate::llvm::Module;
use crate::options::Options;
use crate::{flatten, spir, spirv};

/// Reads and links `inputs`. Warnings and dependencies go to `report`.
pub fn read(infos: &[InputInfo], inputs: &[&[u8]], options: &Options, report: &mut CompileReport) -> Result<Module> {
    if infos.len() != inputs.len() {
        return Err(Error::invalid_value(format!("{} inputs are described, and {} given", infos.len(), inputs.len())));
    }
    let before = report.clone();
    let module = link(infos, inputs, options, Inline::C99, report)?;
    // A function that is both `inline` and `noinline` looks undefined, until the source is read by GNU's older rules.
    if infos.iter().any(|info| info.format == format::OPENCL_C) && flatten::lacks_a_function(&module) {
        let mut again = before;
        let whole = link(infos, inputs, options, Inline::Gnu, &mut again);
        if let Some(whole) = whole.ok().filter(|whole| !flatten::lacks_a_function(whole)) {
            *report = again;
            return Ok(whole);
        }
    }
    Ok(module)
}

fn link(
    infos: &[InputInfo],
    inputs: &[&[u8]],
    options: &Options,
    inline: Inline,
    report: &mut CompileReport,
) -> Result<Module> {
    let mut linked: Option<Module> = None;
    for (info, bytes) in infos.iter().zip(inputs) {
        let module = read_one(info, bytes, options, inline, report)?;
        match &linked {
            Some(linked) => linked.link(module).map_err(|cause| refusal(info, cause))?,
            None => linked = Some(module),
        }
    }
    linked.ok_or_else(|| Error::invalid_value("there is nothing to compile"))
}

fn read_one(
    info: &InputInfo,
    bytes: &[u8],
    options: &Options,
    inline: Inline,
    report: &mut CompileReport,
) -> Result<Module> {
    match info.format.as_str() {
        format::OPENCL_C => {
            let translation = clang::translate(info, bytes, options, inline)?;
            report.log += &translation.warnings;
            report.dependencies.extend(translation.dependencies);
            Module::parse(&info.name, &translation.bitcode).map_err(|cause| refusal(info, cause))
        }
        format::SPIRV => {
            let translation = spirv::translate(bytes, &options.spec_constants).map_err(|cause| refusal(info, cause))?;
            report
                .log
                .extend(translation.warnings.iter().map(|warning| format!("{}: warning: {warning}\n", info.name)));
            checked(translation.ir.as_bytes()).map_err(|cause| refusal(info, format!("invalid SPIR-V: {cause}")))
        }
        format::LLVM => checked(bytes).map_err(|cause| refusal(info, format!("invalid LLVM bitcode: {cause}"))),
        other => Err(Error::unsupported(format!("{}: this compiler does not read {other}", info.name))),
    }
}

/// The module of one OpenCL C source.
#[cfg(test)]
pub fn from_source(source: &str) -> Module {
    let info = InputInfo::new("k.cl", format::OPENCL_C);
    read_one(&info, source.as_bytes(), &Options::default(), Inline::C99, &mut CompileReport::default()).unwrap()
}

/// A module that another program made.
fn checked(bytes: &[u8]) -> Result<Module, String> {
    let module = Module::parse("", bytes).map_err(|cause| cause.trim_start_matches([':', ' ']).to_owned())?;
    let triple = module.triple();
    if !triple.starts_with("spir64") && !triple.starts_with("spirv64") {
        return Err(format!("it is for the target {triple:?}; compile it with --target=spir64"));
    }
    module.verify()?;
    module.retarget_like(&Module::parse("", spir::HEADER.as_bytes())?);
    Ok(module)
}

fn refusal(info: &InputInfo, cause: impl ToString) -> Error {
    Error::compile_failed(format!("{}: {}", info.name, cause.to_string().trim_end()))
}
