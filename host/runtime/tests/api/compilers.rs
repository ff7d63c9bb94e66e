//! Choosing compilers, and chaining them.

use std::sync::{Arc, Mutex};

use kernmux_runtime::json::format;
use kernmux_runtime::{BuildOptions, Config, Program, Snapshots, Source};

use crate::mock::compiler::requests;
use crate::mock::{self, Bench, assert_says, options};

#[test]
fn device_gets_the_best_compiler_that_it_can_run() {
    assert_eq!(Bench::new().device.compiler(format::OPENCL_C).unwrap().target(), "mock:wide");
}

#[test]
fn unknown_target_lists_its_plugins_targets() {
    let registry = mock::registry(mock::config());
    assert_says(
        registry.compiler("mock:abacus"),
        "no target `mock:abacus`; there is mock:base, mock:future, mock:wide",
    );
    assert_says(registry.compiler("abacus"), "vendor:dsp, mock:base");
}

#[test]
fn front_end_serves_another_plugins_compiler() {
    let bench = Bench::new();
    let compiler = bench.device.registry().compiler("vendor:dsp").unwrap();
    let binary =
        compiler.build(&[bench.source("kernel a"), bench.source("kernel b")], &options("-DX -fvendor=1")).unwrap();
    let steps: Vec<_> =
        requests().iter().map(|step| format!("{} {} {}", step.target, step.output, step.options.join(" "))).collect();
    assert_eq!(steps, ["mock:base ir -DX", "vendor:dsp binary -DX -fvendor=1"]);
    assert_eq!(binary.signatures.unwrap().len(), 2);
    assert!(binary.bytes.starts_with(b"kernel a\nkernel b\n"));
}

#[test]
fn snapshots_come_from_every_step_of_a_chain() {
    let (bench, taken) = (Bench::new(), Arc::new(Mutex::new(Vec::new())));
    let compiler = bench.device.registry().compiler("vendor:dsp").unwrap();
    let (stages, sink) = (compiler.stages().into_iter().map(|stage| stage.name).collect(), taken.clone());
    let snapshots =
        Some(Snapshots::new(stages, move |stage, text| sink.lock().unwrap().push(format!("{stage} {text}"))));
    compiler.build(&[bench.source("kernel a")], &BuildOptions { snapshots, ..options("") }).unwrap();
    assert_eq!(*taken.lock().unwrap(), ["parsed mock:base", "packed vendor:dsp"]);
}

#[test]
fn an_extension_that_a_compiler_reads_is_a_format() {
    let bench = Bench::new();
    let compiler = bench.device.registry().compiler("vendor:dsp").unwrap();
    compiler.build(&[Source::new("k.IR", "kernel a")], &options("")).unwrap();
    let program = bench.load(&[Source::new("k.ir", "\nkernel a")], &options("")).unwrap();
    assert_eq!(program.kernel_names(), ["a"]);
    assert_eq!(Vec::from_iter(requests().iter().map(|step| step.inputs[0].format.clone())), ["ir", "ir"]);
    let claimed = Source::new("k.ir", "kernel a");
    assert!(bench.device.plugin().recognise(&claimed).is_native());
    assert_says(compiler.build(&[Source::new("k.other", "")], &options("")), "makes that from binary");
}

#[test]
fn missing_front_end_names_the_file_and_the_formats() {
    let alone = mock::registry(Config { linked: vec![("vendor", mock::vendor::entry)], ..Config::default() });
    let built = alone.compiler("vendor:dsp").unwrap().build(&[Source::new("k.cl", "")], &options(""));
    assert_says(
        built,
        "k.cl: the compiler for vendor:dsp reads ir, and no installed compiler makes that from opencl-c",
    );
}

#[test]
fn compile_error_names_its_file_once() {
    let bench = Bench::new();
    for (text, message) in [("error oops", "test.cl: oops"), ("error test.cl:3: oops", "test.cl:3: oops")] {
        assert_eq!(bench.load(&[bench.source(text)], &options("")).unwrap_err().to_string(), message);
    }
}

#[test]
fn merged_programs_offer_all_their_kernels() {
    let bench = Bench::new();
    let program =
        Program::merge(["kernel a", "kernel b"].map(|text| bench.load(&[bench.source(text)], &options("")).unwrap()));
    assert_eq!(program.kernel("b").unwrap().name(), "b");
    assert_says(program.kernel("c"), "no kernel `c`; there is a, b");
}

#[test]
fn format_is_told_by_content_and_then_by_name() {
    let samples: [(&str, &[u8], &str); 6] = [
        ("k.CL", b"kernel", format::OPENCL_C),
        ("k.cl", b"\x03\x02\x23\x07", format::SPIRV),
        ("k.spv", b"junk", format::SPIRV),
        ("k.bin", b"BC\xc0\xde", format::LLVM),
        ("k.cpp", b"", format::CM),
        ("k.xclbin", b"xclbin2", format::BINARY),
    ];
    samples.into_iter().for_each(|(name, bytes, format)| assert_eq!(Source::new(name, bytes).format, format, "{name}"));
}
