//! Compilers for a language of lines: `kernel NAME`, `include FILE`, and a few that misbehave.

use std::cell::RefCell;

use kernmux_sdk::json::*;
use kernmux_sdk::{Compiled, Compiler, Error, Result};

thread_local!(static REQUESTS: RefCell<Vec<CompileRequest>> = RefCell::default());

/// The requests that this thread has made since it last asked.
pub fn requests() -> Vec<CompileRequest> {
    REQUESTS.take()
}

fn info(target: &str, architecture: &str, features: &[&str], inputs: &[&str], stage: &str) -> CompilerInfo {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    CompilerInfo {
        target: target.into(),
        machine: Machine::new(architecture, features),
        inputs: owned(inputs),
        outputs: owned(&[format::BINARY]),
        stages: vec![Described::new(stage, "")],
        ..CompilerInfo::default()
    }
}

/// Reads source, and specialises.
pub struct Full;

impl Compiler for Full {
    fn compilers() -> Result<Vec<CompilerInfo>> {
        let target = |name: &str, features: &[&str]| CompilerInfo {
            outputs: vec![format::BINARY.into(), "ir".into()],
            deferred_format: Some("ir".into()),
            fingerprint: Some("1".into()),
            ..info(name, "mock", features, &[format::OPENCL_C, "ir"], "parsed")
        };
        Ok(vec![target("mock:base", &[]), target("mock:future", &["wide", "warp"]), target("mock:wide", &["wide"])])
    }

    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
        let mut compiled = noted(request);
        let mut kernels = Vec::new();
        for (input, bytes) in request.inputs.iter().zip(inputs) {
            parse(str::from_utf8(bytes).unwrap(), input, &mut kernels, &mut compiled.report)?;
        }
        compiled.output = kernels.iter().flat_map(|name| format!("kernel {name}\n").into_bytes()).collect();
        compiled.output.extend(format!("target {}\n", request.target).bytes());
        compiled.report.signatures = Some(kernels.into_iter().map(signature).collect());
        // A variant's name is its shape, so that the device can check the conditions for itself.
        compiled.report.variants = request.shapes.iter().map(|shape| serde_json::to_string(shape).unwrap()).collect();
        Ok(compiled)
    }
}

/// Reads only `ir`, knows no signatures, and has no fingerprint.
pub struct BackEndOnly;

impl Compiler for BackEndOnly {
    fn compilers() -> Result<Vec<CompilerInfo>> {
        let options = vec![Described::new("-fvendor=", "")];
        Ok(vec![CompilerInfo { options, ..info("vendor:dsp", "dsp", &[], &["ir"], "packed") }])
    }

    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
        Ok(Compiled { output: inputs.concat(), ..noted(request) })
    }
}

fn noted(request: &CompileRequest) -> Compiled {
    REQUESTS.with_borrow_mut(|requests| requests.push(request.clone()));
    let snapshots = request.snapshots.iter().map(|stage| (stage.clone(), request.target.clone())).collect();
    Compiled { output: Vec::new(), report: CompileReport { snapshots, ..CompileReport::default() } }
}

fn parse(text: &str, input: &InputInfo, kernels: &mut Vec<String>, report: &mut CompileReport) -> Result<()> {
    for line in text.lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("kernel", name) => kernels.push(name.into()),
            ("include", name) => {
                let path = input.folder.as_ref().unwrap().join(name);
                parse(&std::fs::read_to_string(&path).unwrap_or_default(), input, kernels, report)?;
                report.dependencies.push(path);
            }
            ("overwrite", name) => std::fs::write(input.folder.as_ref().unwrap().join(name), "kernel late").unwrap(),
            ("pause", _) => std::thread::sleep(std::time::Duration::from_millis(30)),
            ("error", text) => return Err(Error::compile_failed(text)),
            ("uncacheable", _) => report.uncacheable = true,
            _ => {}
        }
    }
    Ok(())
}

fn signature(name: String) -> Signature {
    let buffer = Parameter { kind: ParameterKind::Buffer, type_name: "uint*".into(), ..Parameter::default() };
    let value = Parameter {
        name: "value".into(),
        kind: ParameterKind::Value,
        type_name: "uint".into(),
        scalar: Some(Scalar::U32),
        size: Some(4),
        ..Parameter::default()
    };
    Signature { name, parameters: vec![buffer.clone(), buffer, value], ..Signature::default() }
}
