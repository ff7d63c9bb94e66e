//! `cmc`, CM's stand-alone front end. It is used where `ocloc` has no front end of its own.

use kernmux_cm::{Input, Language, check_spirv, explain_log, is_vector_option};
use kernmux_sdk::{Error, Result};

use super::tool::{Tool, Workshop};
use crate::targets;

pub fn find() -> Option<Tool> {
    Tool::find("cmc", "KERNMUX_CMC")
}

/// Compiles CM source to SPIR-V, which keeps the options that are for the vector back end.
pub fn to_spirv(cmc: &Tool, device: &str, input: &Input, log: &mut String) -> Result<Input> {
    let march = format!("-march={}", targets::cmc_architecture(device));
    let mut arguments = vec!["input.cpp", "-fcmocl", &march, "-m64", "-emit-spirv", "-o", "output.spv"];
    let mut options = Vec::new();
    for (index, word) in input.options.iter().enumerate() {
        if word == "-cmc" || word == "-vc-codegen" {
            continue;
        }
        let for_back_end = is_vector_option(&input.options, index);
        if for_back_end || word == "-g" {
            options.push(word.clone());
        }
        if !for_back_end {
            arguments.push(word);
        }
    }
    let workshop = Workshop::new()?;
    workshop.write("input.cpp", &input.bytes)?;
    let (status, output) = cmc.run(workshop.path(), &arguments)?;
    let Some(bytes) = workshop.outputs("output.spv").next().filter(|_| status.success()) else {
        return Err(explain_log(&input.name, &format!("{}\ncmc ended with {status}", output.trim_end())));
    };
    check_spirv(&bytes)
        .map_err(|cause| Error::compile_failed(format!("cmc made unusable SPIR-V of {}: {cause}", input.name)))?;
    *log += &output;
    Ok(Input { name: input.name.clone(), language: Language::VectorSpirv, bytes, options })
}
