//! The reader on sample, damaged and foreign input.

use kernmux_sdk::json::{ParameterKind, Scalar};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The entries have the form that IGC 1.0.12504 writes.
const ZE_INFO: &str = "---
version: '1.20'
kernels:
  - name: cm
    execution_env: {simd_size: 1, slm_size: 64, a_later_key: true}
    payload_arguments:
      - {arg_type: arg_bypointer, size: 8, arg_index: 0, addrmode: stateless, addrspace: global}
      - {arg_type: arg_bypointer, size: 0, arg_index: 0, addrmode: stateful, addrspace: global}
      - {arg_type: arg_bypointer, size: 8, arg_index: 1, addrmode: stateless, addrspace: global}
      - {arg_type: arg_bypointer, size: 0, arg_index: 2, addrmode: stateful, addrspace: sampler}
      - {arg_type: arg_bypointer, arg_index: 3, addrmode: stateful, addrspace: image, access_type: writeonly,
         image_type: image_2d_media_block}
      - {arg_type: arg_bypointer, arg_index: 4, addrmode: stateful, addrspace: image, access_type: readonly,
         image_type: image_1d}
      - {arg_type: arg_byvalue, size: 2, arg_index: 5, source_offset: 0}
  - name: plain
    execution_env: {simd_size: 16, required_work_group_size: [8, 2, 1]}
    payload_arguments:
      - {arg_type: printf_buffer, size: 8}
      - {arg_type: arg_byvalue, size: 4, arg_index: 0}
  - name: Intel_Symbol_Table_Void_Program
kernels_misc_info:
  - name: plain
    args_info:
      - {index: 0, name: n, address_qualifier: __private, type_name: 'char;1'}
      - {index: 1, name: null, address_qualifier: __global, type_name: 'float*;8', type_qualifiers: const}
...
";

pub(crate) fn sample(index: usize) -> Kernel {
    parse_ze_info(ZE_INFO.as_bytes()).unwrap().remove(index)
}

#[test]
fn cm_parameters_get_their_descriptors() {
    let kernel = sample(0);
    let names: Vec<&str> = kernel.signature.parameters.iter().map(|it| it.type_name.as_str()).collect();
    assert_eq!(
        names,
        ["buffer_t", "svmptr_t", "sampler_t", "image2d_media_block_t", crate::rules::CM_1D_IMAGE, "2-byte value"]
    );
    assert_eq!(kernel.signature.parameters[5].size, Some(2));
    assert_eq!((kernel.is_cm(), kernel.local_memory_bytes, kernel.surfaces), (true, 64, vec![0, 3, 4]));
}

#[test]
fn the_source_tells_sizes_and_unused_parameters() {
    let kernel = sample(1);
    let [small, unused] = &kernel.signature.parameters[..] else { panic!("{kernel:?}") };
    assert_eq!((small.name.as_str(), small.scalar, small.size), ("n", Some(Scalar::I8), Some(1)));
    assert_eq!((unused.name.as_str(), unused.kind, unused.read_only), ("null", ParameterKind::Buffer, true));
    assert_eq!((kernel.signature.required_local_size, kernel.has_hidden_effects), (Some([8, 2, 1]), true));
}

#[test]
fn the_symbol_table_is_no_kernel() {
    assert_eq!(parse_ze_info(ZE_INFO.as_bytes()).unwrap().len(), 2);
}

#[test]
fn descriptions_that_would_exhaust_memory_are_refused() {
    let index = b"kernels: [{name: k, payload_arguments: [{arg_index: 99999999999}]}]";
    assert!(parse_ze_info(index).unwrap_err().contains("99999999999"));
    assert!(parse_ze_info(b"a: &a {name: k}\nkernels: [*a, *a]").unwrap_err().contains("anchors"));
}

#[test]
fn other_files_are_not_zebins() {
    let host_program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    for binary in [&host_program[..], b"", b"!<arch>\n"] {
        assert!(!is_gpu_binary(binary) && kernels(binary).unwrap().is_none());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damaged_text_gives_an_error_or_consistent_kernels(
        edits in prop::collection::vec((0..ZE_INFO.len(), prop::sample::select(&b"019 -:,[]{}&*'\n\0\xff"[..])), 1..6),
    ) {
        let mut text = ZE_INFO.as_bytes().to_vec();
        edits.into_iter().for_each(|(at, byte)| text[at] = byte);
        for kernel in parse_ze_info(&text).unwrap_or_default() {
            prop_assert!(kernel.surfaces.iter().all(|&index| index < kernel.signature.parameters.len()));
        }
    }
}
