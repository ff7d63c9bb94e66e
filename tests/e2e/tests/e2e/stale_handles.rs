//! No pass of the compiler uses an LLVM value after it has been deleted.

use kernmux_e2e::{Sandbox, Trial, needs, trials};

const TOUR: &str = include_str!("spirv/tour.cl");

pub fn trials() -> Vec<Trial> {
    needs::program("cc").gate(trials![none_is_used_for_any_target, none_is_used_with_markers])
}

fn compile_tour(sandbox: &Sandbox, targets: &[&str], options: &str) {
    sandbox.guard_handles();
    sandbox.write("k.cl", TOUR);
    let options = format!("-cl-std=CL2.0 {options}");
    for target in targets {
        sandbox.kernmux(&["compile", "k.cl", "--target", target, "-o", "k.kmx", "--options", &options]).succeeds();
    }
}

fn none_is_used_for_any_target(sandbox: &Sandbox) {
    compile_tour(sandbox, &["cpu:x86-64-v3", "cpu:x86-64-v4", "cpu:aarch64", "cuda:sm_80", "spirv"], "");
}

fn none_is_used_with_markers(sandbox: &Sandbox) {
    for options in ["-fmarker-count=me", "-fmarker-count=be"] {
        compile_tour(sandbox, &["cpu:x86-64-v3", "cuda:sm_80"], options);
    }
}
