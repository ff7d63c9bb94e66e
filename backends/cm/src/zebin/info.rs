//! The YAML of `.ze_info`. Each compiler release adds keys, so unknown ones are ignored.

use std::collections::HashMap;

use kernmux_sdk::json::{Parameter, ParameterKind, Signature};
use kernmux_sdk::vendor::{AddressSpace, ArgInfo};
use serde::Deserialize;

use super::Kernel;

/// Far above what fits in a kernel's payload.
const MAX_PARAMETERS: usize = 4096;
/// The compiler's holder of functions that are no kernels.
const SYMBOL_TABLE_KERNEL: &str = "Intel_Symbol_Table_Void_Program";

#[derive(Default, Deserialize)]
#[serde(default)]
struct ZeInfo {
    kernels: Vec<KernelEntry>,
    kernels_misc_info: Vec<SourceEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct KernelEntry {
    name: String,
    execution_env: Environment,
    payload_arguments: Vec<Payload>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Environment {
    simd_size: u64,
    slm_size: u64,
    required_work_group_size: Option<[u64; 3]>,
}

/// A piece of what the driver hands a kernel. A parameter may have several; one without an index is implicit.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    arg_type: String,
    arg_index: Option<usize>,
    size: u64,
    source_offset: Option<u64>,
    addrmode: String,
    addrspace: String,
    access_type: String,
    image_type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceEntry {
    name: String,
    args_info: Vec<SourceArgument>,
}

/// A parameter as written. Only OpenCL C kernels have these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceArgument {
    index: usize,
    name: String,
    address_qualifier: String,
    access_qualifier: String,
    /// The type, a semicolon, and the argument's size.
    type_name: String,
    type_qualifiers: String,
}

/// The kernels that the text of a `.ze_info` section describes, or what is wrong with it.
pub fn parse_ze_info(text: &[u8]) -> Result<Vec<Kernel>, String> {
    let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
    // The compiler writes no anchors, and a few lines of them can stand for gigabytes.
    if text.windows(2).any(|pair| pair[1] == b'&' && b" \t\r\n[{,:".contains(&pair[0])) {
        return Err("it uses YAML anchors".into());
    }
    let info: ZeInfo = serde_norway::from_slice(text).map_err(|error| error.to_string())?;
    let sources: HashMap<&str, &[SourceArgument]> =
        info.kernels_misc_info.iter().map(|entry| (entry.name.as_str(), entry.args_info.as_slice())).collect();
    let entries = info.kernels.iter().filter(|entry| entry.name != SYMBOL_TABLE_KERNEL);
    entries.map(|entry| kernel(entry, sources.get(entry.name.as_str()).copied().unwrap_or_default())).collect()
}

fn kernel(entry: &KernelEntry, source: &[SourceArgument]) -> Result<Kernel, String> {
    let payloads = &entry.payload_arguments;
    let last = payloads.iter().filter_map(|it| it.arg_index).chain(source.iter().map(|it| it.index)).max();
    if let Some(index) = last.filter(|&index| index >= MAX_PARAMETERS) {
        return Err(format!("the kernel `{}` has a parameter number {index}", entry.name));
    }
    let mut parameters = vec![Parameter::default(); last.map_or(0, |index| index + 1)];
    for argument in source {
        parameters[argument.index] = as_written(argument);
    }
    let is_cm = entry.execution_env.simd_size == 1;
    let mut surfaces = Vec::new();
    for payload in payloads {
        let Some(index) = payload.arg_index else { continue };
        let is_surface = payload.addrmode == "stateful" && payload.addrspace != "sampler";
        if is_surface && !surfaces.contains(&index) {
            surfaces.push(index);
        }
        apply(payload, &mut parameters[index], is_cm);
    }
    for (index, parameter) in parameters.iter_mut().enumerate().filter(|(_, it)| it.type_name.is_empty()) {
        parameter.type_name = match (parameter.kind, parameter.size) {
            (ParameterKind::Buffer, _) if is_cm && surfaces.contains(&index) => "buffer_t".into(),
            (ParameterKind::Buffer, _) if is_cm => "svmptr_t".into(),
            (ParameterKind::Value, Some(size)) => format!("{size}-byte value"),
            _ => continue,
        };
    }
    let required_local_size = entry.execution_env.required_work_group_size.filter(|size| !size.contains(&0));
    Ok(Kernel {
        signature: Signature { name: entry.name.clone(), parameters, required_local_size, ..Signature::default() },
        simd_size: entry.execution_env.simd_size,
        local_memory_bytes: entry.execution_env.slm_size,
        surfaces,
        has_hidden_effects: payloads.iter().any(|payload| payload.arg_type == "printf_buffer"),
    })
}

fn as_written(argument: &SourceArgument) -> Parameter {
    let (type_name, size) = argument.type_name.rsplit_once(';').unwrap_or((&argument.type_name, ""));
    let space = match argument.address_qualifier.as_str() {
        "__global" => AddressSpace::Global,
        "__constant" => AddressSpace::Constant,
        "__local" => AddressSpace::Local,
        _ => AddressSpace::Private,
    };
    let read_only = argument.access_qualifier == "__read_only" || argument.type_qualifiers.contains("const");
    let write_only = argument.access_qualifier == "__write_only";
    let mut parameter = Parameter::from(ArgInfo { name: &argument.name, type_name, space, read_only, write_only });
    if parameter.kind == ParameterKind::Value {
        parameter.size = size.parse().ok().or(parameter.size);
    }
    parameter
}

/// Adds what the machine code expects. It decides the kind, since it is what the driver acts on.
fn apply(payload: &Payload, parameter: &mut Parameter, is_cm: bool) {
    match (payload.arg_type.as_str(), payload.addrspace.as_str()) {
        ("arg_byvalue", _) => {
            parameter.kind = ParameterKind::Value;
            // Other compilers widen small values and drop the unused ends of large ones.
            if is_cm && parameter.type_name.is_empty() {
                let end = payload.source_offset.unwrap_or(0).saturating_add(payload.size);
                parameter.size = parameter.size.max(Some(end));
            }
        }
        ("arg_bypointer", "global" | "constant") => parameter.kind = ParameterKind::Buffer,
        ("arg_bypointer", "local") => parameter.kind = ParameterKind::Local,
        ("arg_bypointer", "sampler") => {
            (parameter.kind, parameter.type_name) = (ParameterKind::Sampler, "sampler_t".into());
        }
        ("arg_bypointer", "image") => {
            parameter.kind = ParameterKind::Image;
            parameter.read_only = payload.access_type == "readonly";
            parameter.write_only = payload.access_type == "writeonly";
            if let Some(name) = image_type_name(&payload.image_type, is_cm) {
                parameter.type_name = name.into();
            }
        }
        _ => {}
    }
}

fn image_type_name(image_type: &str, is_cm: bool) -> Option<&'static str> {
    Some(match image_type {
        "image_1d" if is_cm => crate::rules::CM_1D_IMAGE,
        "image_1d" => "image1d_t",
        "image_buffer" => "image1d_buffer_t",
        "image_1d_array" => "image1d_array_t",
        "image_2d" => "image2d_t",
        "image_2d_media_block" if is_cm => "image2d_media_block_t",
        "image_2d_media_block" | "image_2d_media" => "image2d_t",
        "image_2d_array" => "image2d_array_t",
        "image_3d" => "image3d_t",
        _ => return None,
    })
}
