//! Text-file tests of the CPU passes. Each file in `passes/` is a kernel `k`, after comment lines that say how to
//! compile it and what its snapshots should show:
//!
//! - `target:` (default `cpu:x86-64-v4`), `options:`, and `global:`, `local:`, `value:` (`INDEX NUMBER`, a 32-bit
//!   argument) and `bytes:` (`INDEX SIZE`, a buffer) for its shape. With `global:`, no two buffers overlap.
//! - `stage:` picks the snapshot, or `remark`, that the lines after it are about.
//! - `has:` and `lacks:` give text that must be there, or must not.

use std::path::Path;

use kernmux_abi::json::{ArgumentFact, CompileRequest, InputInfo, Shape, format};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let files = std::fs::read_dir(folder).expect("the folder of cases").map(|entry| entry.expect("a case").path());
    let trials = files.map(|path| {
        Trial::test(path.file_stem().expect("a name").to_string_lossy().into_owned(), move || check(&path))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn numbers(text: &str) -> Vec<u64> {
    text.split_whitespace().map(|word| word.parse().expect("a number")).collect()
}

fn sizes(text: &str) -> Option<[u64; 3]> {
    Some([0, 1, 2].map(|dimension| numbers(text).get(dimension).copied().unwrap_or(1)))
}

fn request(directives: &[(&str, &str)]) -> CompileRequest {
    let input = InputInfo::new("case.cl", format::OPENCL_C);
    let (target, output) = ("cpu:x86-64-v4".to_owned(), format::BINARY.to_owned());
    let mut request = CompileRequest { target, output, inputs: vec![input], ..CompileRequest::default() };
    let mut shape = Shape::general("k");
    for &(key, text) in directives {
        match key {
            "target" => request.target = text.to_owned(),
            "options" => request.options = text.split_whitespace().map(str::to_owned).collect(),
            "stage" if text != "remark" => request.snapshots.push(text.to_owned()),
            "global" => {
                let buffer = ArgumentFact::Buffer { alignment: 128, exclusive: true, max_bytes: 1 << 30 };
                shape = Shape {
                    global: sizes(text),
                    local: Some([0; 3]),
                    offset: Some([0; 3]),
                    arguments: vec![buffer; 8],
                    ..shape
                };
            }
            "local" => shape.local = sizes(text),
            "bytes" => {
                let fact = ArgumentFact::Buffer { alignment: 128, exclusive: true, max_bytes: numbers(text)[1] };
                shape.arguments[numbers(text)[0] as usize] = fact;
            }
            "value" => {
                let bytes = (numbers(text)[1] as u32).to_le_bytes().to_vec();
                shape.arguments[numbers(text)[0] as usize] = ArgumentFact::Value { bytes };
            }
            _ => {}
        }
    }
    CompileRequest { shapes: vec![shape], ..request }
}

/// Declarations outlive their calls, so they do not count.
fn shows(snapshot: &str, text: &str) -> bool {
    snapshot.lines().any(|line| !line.starts_with("declare") && line.contains(text))
}

fn check(path: &Path) -> Result<(), Failed> {
    let source = std::fs::read_to_string(path)?;
    let directives: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": ")).collect();
    let mut report = kernmux_codegen::compile(&request(&directives), &[source.as_bytes()])?.report;
    let remark = &report.remarks[0];
    report.snapshots.insert("remark".to_owned(), format!("line {}: {}", remark.line.unwrap_or(0), remark.message));
    let (mut stage, mut checks) = ("remark", 0);
    for (key, text) in directives {
        match key {
            "stage" => stage = text,
            "has" | "lacks" if shows(&report.snapshots[stage], text) == (key == "has") => checks += 1,
            "has" | "lacks" => {
                return Err(format!("not true of {stage}: {key} `{text}`\n{}", report.snapshots[stage]).into());
            }
            _ => {}
        }
    }
    if checks == 0 { Err("the file checks nothing".into()) } else { Ok(()) }
}
