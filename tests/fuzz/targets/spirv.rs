//! A SPIR-V module: through the check that guards Intel's drivers, and through our reader to verified LLVM IR.

#![no_main]

use kernmux_sdk::json::{CompileRequest, InputInfo, format};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = kernmux_cm::check_spirv(data);
    let request = CompileRequest {
        inputs: vec![InputInfo::new("fuzz.spv", format::SPIRV)],
        output: format::LLVM.into(),
        ..CompileRequest::default()
    };
    if let Err(error) = kernmux_codegen::compile(&request, &[data]) {
        assert!(error.message.contains("fuzz.spv"), "the file is not named: {error}");
    }
});
