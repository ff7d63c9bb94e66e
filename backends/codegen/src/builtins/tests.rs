//! Checks the generator against every declaration in clang's `opencl-c.h`.

use std::collections::BTreeSet;

use super::*;
use crate::clang::front_end;
use crate::tools::CLANG;

const TARGET: Target = Target { overrides: "", max_work_group_size: 256 };

/// The flattening pass answers these itself.
const LOWERED_LATER: [&str; 2] = ["printf", "get_fence"];

fn run_clang(standard: &str, flags: &[&str], input: &[u8]) -> Vec<u8> {
    let output = CLANG.start(front_end(standard).unwrap().args(flags)).unwrap().finish(input).unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A module with a function of the right name and type for every builtin.
fn every_builtin(standard: &str) -> Module {
    let header = String::from_utf8(run_clang(standard, &["-E", "-P"], b"")).unwrap();
    let with_body = |line: &str| match line.strip_suffix(");") {
        Some(head) if !line.starts_with("typedef") => format!("{head}) {{}}\n"),
        _ => format!("{line}\n"),
    };
    // These repeat the overloads for `ulong`.
    let source: String = header.lines().filter(|line| !line.contains("atomic_uintptr_t *")).map(with_body).collect();
    let flags = ["-w", "-D_OPENCL_H_", "-D_OPENCL_BASE_H_", "-emit-llvm-bc"];
    spir::with_plain_types(Module::parse("header", &run_clang(standard, &flags, source.as_bytes())).unwrap()).unwrap()
}

fn check_every_builtin(standard: &str) {
    let expected = every_builtin(standard);
    let program = Module::parse("program", spir::HEADER.as_bytes()).unwrap();
    let builtins = expected.functions().into_iter().filter(|function| function.intrinsic().is_none());
    // Clang declares depth images whether or not they are enabled.
    let builtins = builtins.filter(|function| !function.name().contains("_depth_"));
    let builtins: Vec<_> = builtins.filter(|function| !LOWERED_LATER.contains(&plain_name(&function.name()))).collect();
    assert!(builtins.len() > 9000, "{}", builtins.len());
    let caller = program.add_function("caller", crate::llvm::Type::function(crate::llvm::Type::void(), &[]));
    let builder = crate::llvm::Builder::at_end(caller.append_block("entry"));
    for builtin in &builtins {
        let arguments: Vec<_> = builtin.parameters().iter().map(|parameter| parameter.ty().zero()).collect();
        builder.call(program.add_function(&builtin.name(), builtin.value().global_type()), &arguments);
    }
    builder.finish();

    link(&program, TARGET).unwrap();
    program.verify().unwrap();
    let is_wrong = |symbol: &String| {
        let (ours, theirs) = (program.function(symbol).unwrap().value(), expected.function(symbol).unwrap().value());
        ours.is_declaration() || ours.global_type() != theirs.global_type()
    };
    let wrong: Vec<_> = builtins.iter().map(|builtin| builtin.name()).filter(is_wrong).collect();
    assert_eq!(
        wrong.iter().map(|symbol| plain_name(symbol)).collect::<BTreeSet<_>>(),
        BTreeSet::new(),
        "{:?}",
        wrong.first()
    );
}

#[test]
fn every_builtin_of_opencl_c_1_2_is_defined() {
    check_every_builtin("CL1.2");
}

#[test]
fn every_builtin_of_opencl_c_3_0_is_defined() {
    check_every_builtin("CL3.0");
}

#[test]
fn a_target_can_replace_maths() {
    let text = "declare <2 x float> @_Z10native_expDv2_f(<2 x float>)
        define <2 x float> @f(<2 x float> %x) {
          %y = call <2 x float> @_Z10native_expDv2_f(<2 x float> %x)
          ret <2 x float> %y
        }";
    let overrides = "define float @__kmx_exp_float(float %x) {\n ret float 4.25\n}";
    let program = Module::parse("program", format!("{}{text}", spir::HEADER).as_bytes()).unwrap();
    link(&program, Target { overrides, ..TARGET }).unwrap();
    program.run_passes("default<O1>", None).unwrap();
    assert!(program.text().contains("ret <2 x float> splat (float 4.25"), "{}", program.text());
}
