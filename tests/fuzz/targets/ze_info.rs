//! The text of `.ze_info`, or a whole zebin.

#![no_main]

use kernmux_cm::zebin;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = (zebin::is_gpu_binary(data), zebin::is_patch_tokens(data), zebin::undefined_function(data));
    let in_binary = zebin::kernels(data).ok().flatten();
    for kernel in in_binary.or_else(|| zebin::parse_ze_info(data).ok()).unwrap_or_default() {
        assert!(kernel.surfaces.iter().all(|&index| index < kernel.signature.parameters.len()), "{kernel:?}");
    }
});
