//! Kernel signatures, from clang's metadata where a kernel has it, and from its LLVM types otherwise.

use kernmux_abi::json::{Parameter, ParameterKind, Scalar, Signature};

use crate::llvm::{Function, Module, Type, Value};
use crate::spir;

/// The signature of each kernel, in the order of the source.
pub fn of_module(module: &Module) -> Vec<Signature> {
    module.kernels().into_iter().map(of_kernel).collect()
}

fn of_kernel(kernel: Function) -> Signature {
    let required = kernel.metadata("reqd_work_group_size").unwrap_or_default();
    Signature {
        name: kernel.name(),
        parameters: kernel
            .parameters()
            .into_iter()
            .enumerate()
            .map(|(at, value)| parameter(kernel, at, value))
            .collect(),
        required_local_size: Vec::from_iter(required.into_iter().filter_map(Value::as_uint)).try_into().ok(),
        ..Signature::default()
    }
}

fn parameter(kernel: Function, index: usize, value: Value) -> Parameter {
    let fact = |name: &str| kernel.metadata(&format!("kernel_arg_{name}"))?.get(index)?.as_metadata_text();
    let says = |name, word| fact(name).is_some_and(|text| text.contains(word));
    let (ty, by_value) = (value.ty(), kernel.by_value_type(index));
    let type_name = fact("type").unwrap_or_else(|| opaque_name(ty).unwrap_or_default());
    let base_name = fact("base_type").unwrap_or_else(|| type_name.clone());
    let kind = match ty.address_space() {
        _ if by_value.is_some() => ParameterKind::Value,
        _ if base_name == "sampler_t" => ParameterKind::Sampler,
        _ if base_name.starts_with("image")
            && base_name.ends_with("_t")
            && !ty.is_float()
            && ty.int_bits().is_none() =>
        {
            ParameterKind::Image
        }
        Some(spir::LOCAL) => ParameterKind::Local,
        Some(_) => ParameterKind::Buffer,
        None if ty.has_target_type() => ParameterKind::Unknown,
        None => ParameterKind::Value,
    };
    let passed = Some(by_value.unwrap_or(ty)).filter(|_| kind == ParameterKind::Value);
    let number = number_named(&base_name).or_else(|| number_of(kernel, passed?));
    let number_bytes =
        number.map(|(scalar, lanes)| scalar.bytes() as u64 * u64::from(lanes.unwrap_or(1).next_power_of_two()));
    Parameter {
        name: fact("name").unwrap_or_else(|| value.name()),
        kind,
        type_name,
        scalar: number.map(|(scalar, _)| scalar),
        lanes: number.and_then(|(_, lanes)| lanes),
        size: passed.map(|ty| kernel.layout().size(ty)).or(number_bytes),
        alignment: passed.map(|ty| kernel.layout().alignment(ty)).or(number_bytes),
        read_only: says("access_qual", "read_only")
            || (kind == ParameterKind::Buffer
                && (says("type_qual", "const") || ty.address_space() == Some(spir::CONSTANT))),
        write_only: says("access_qual", "write_only"),
        ..Parameter::default()
    }
}

/// OpenCL C's name for one of clang's opaque types.
fn opaque_name(ty: Type) -> Option<String> {
    let text = format!("{ty:?}");
    let fields: Vec<_> = text.strip_prefix("target(\"spirv.")?.split(", ").collect();
    let ["Image\"", _, dimension, _, arrayed, ..] = fields[..] else {
        return text.contains("Sampler").then(|| "sampler_t".to_owned());
    };
    let shape =
        [("0", "1d"), ("1", "2d"), ("2", "3d"), ("5", "1d_buffer")].into_iter().find(|pair| pair.0 == dimension)?;
    Some(format!("image{}{}_t", shape.1, if arrayed == "1" { "_array" } else { "" }))
}

/// The number that a type with its typedefs resolved is, or points at.
fn number_named(name: &str) -> Option<(Scalar, Option<u32>)> {
    let name = name.strip_suffix('*').unwrap_or(name);
    let name = name.strip_prefix("_Atomic(").and_then(|inner| inner.strip_suffix(')')).unwrap_or(name);
    match name.split_once(" __attribute__((ext_vector_type(") {
        Some((element, lanes)) => Scalar::from_opencl(&format!("{element}{}", lanes.trim_end_matches(')'))),
        None => Scalar::from_opencl(name),
    }
}

/// The number that an LLVM type is. Integers are taken to be signed.
fn number_of(kernel: Function, ty: Type) -> Option<(Scalar, Option<u32>)> {
    let element = if ty.vector_length().is_some() { ty.element() } else { ty };
    let choices: &[Scalar] = match element.int_bits() {
        Some(_) => &[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64],
        None if element.is_float() => &[Scalar::F16, Scalar::F32, Scalar::F64],
        None => return None,
    };
    let scalar = choices.iter().find(|scalar| scalar.bytes() as u64 == kernel.layout().size(element))?;
    Some((*scalar, ty.vector_length().map(|lanes| lanes as u32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sort_of_parameter_is_described() {
        let module = crate::input::from_source(
            "typedef struct { char tag; double weight; } Item;
             typedef unsigned char byte;
             __attribute__((reqd_work_group_size(8, 2, 1)))
             kernel void k(global const uint3 *in, local byte *shared, Item item, ushort2 pair, global Item *items,
                           write_only image2d_array_t image, sampler_t sampler, global atomic_uint *count) {}",
        );
        let [signature] = &of_module(&module)[..] else { panic!("there is one kernel") };
        let describe = |it: &Parameter| {
            let access = if it.read_only {
                " in"
            } else if it.write_only {
                " out"
            } else {
                ""
            };
            format!("{} {} {:?} {:?} {:?} {:?}{access}", it.type_name, it.name, it.kind, it.scalar, it.lanes, it.size)
        };
        assert_eq!(signature.required_local_size, Some([8, 2, 1]));
        assert_eq!(
            signature.parameters.iter().map(describe).collect::<Vec<_>>(),
            [
                "uint3* in Buffer Some(U32) Some(3) Some(16) in",
                "byte* shared Local Some(U8) None Some(1)",
                "Item item Value None None Some(16)",
                "ushort2 pair Value Some(U16) Some(2) Some(4)",
                "Item* items Buffer None None None",
                "image2d_array_t image Image None None None out",
                "sampler_t sampler Sampler None None None",
                "atomic_uint* count Buffer Some(U32) None Some(4)",
            ]
        );
    }
}
