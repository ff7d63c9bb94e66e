//! The marker override file, as far as the sites that it leaves in a small program.

#![no_main]

use kernmux_codegen_client::MemoryFile;
use kernmux_sdk::json::{CompileRequest, InputInfo, format};

const PROGRAM: &str = r#"
    target triple = "spir64-unknown-unknown"
    define spir_func void @_Z1fi(i32 %n) { ret void }
    define spir_kernel void @k() {
        call spir_func void @_Z1fi(i32 1)
        ret void
    }"#;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = MemoryFile::inherited(data).unwrap();
    let path = file.path().display().to_string();
    let request = CompileRequest {
        inputs: vec![InputInfo { format: format::LLVM.into(), ..InputInfo::default() }],
        output: format::LLVM.into(),
        options: vec!["-fmarker-count=me".into(), format!("-foverride-marker-count-file={path}")],
        ..CompileRequest::default()
    };
    if let Err(error) = kernmux_codegen::compile(&request, &[PROGRAM.as_bytes()]) {
        assert!(error.message.starts_with(&path), "the file is not named: {error}");
    }
});
