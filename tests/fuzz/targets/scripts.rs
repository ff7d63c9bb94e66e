//! One file, read as a script, as a shard's report to merge, and as a baseline.

#![no_main]

use std::path::Path;

use kernmux_analysis::baseline::Baseline;
use kernmux_codegen_client::MemoryFile;
use kernmux_runner::internal::{Script, ScriptReport};
use kernmux_runner::{Dialect, ErrorKind};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = MemoryFile::inherited(data).unwrap();
    let path = file.path().to_owned();
    let errors = [
        Script::load(&path, Path::new("absent"), Dialect::Kernmux).err(),
        ScriptReport::merge_files(std::slice::from_ref(&path), true).err(),
        Baseline::load(&path).err(),
        Baseline::load_jobs(&path).err(),
    ];
    for error in errors.into_iter().flatten() {
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Input, "{message}");
        assert!(message.starts_with(&*path.to_string_lossy()), "the file is not named: {message}");
    }
});
