//! The CUDA backend. Without a GPU, NVIDIA's assembler checks the PTX; with one, `hardware` and `language` run it.

mod hardware;
mod language;

use kernmux_e2e::needs::{self, Need};
use kernmux_e2e::{Sandbox, Trial, files, install, job, trial, trials};

use crate::samples::{ramp, use_program};

/// For results that must be the CPU's to the bit.
pub const EXACT_ARITHMETIC: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
pub const ON_GPU: [&str; 2] = ["--device", "cuda"];

pub fn trials() -> Vec<Trial> {
    let mut all = trials![nvidia_gpus_are_cross_targets, a_gpu_binary_is_refused_on_the_cpu, missing_nvrtc_is_named];
    all.extend(
        Need::new(!needs::has_nvidia_gpu(), "an NVIDIA driver is installed").gate(trials![a_missing_driver_is_named]),
    );
    let suites = ["classic", "everyday"]
        .map(|suite| trial(format!("cuda::{suite}_kernels_assemble"), |it| assemble_suite(it, suite)));
    all.extend(needs::program("ptxas").gate(suites.into_iter().chain(trials![every_target_assembles]).collect()));
    all.extend(needs::variable("KERNMUX_NVRTC").and(needs::program("ptxas")).gate(trials![cuda_cpp_cross_compiles]));
    all.extend(needs::nvidia_gpu().gate(hardware::trials().into_iter().chain(language::trials()).collect()));
    all
}

/// Cross-compiles, and has NVIDIA's assembler accept the PTX inside the `.kmx`.
fn assemble(sandbox: &Sandbox, source: &str, architecture: &str) {
    sandbox.kernmux(&["compile", source, "--target", &format!("cuda:{architecture}"), "-o", "k.kmx"]).succeeds();
    let file = String::from_utf8_lossy(&sandbox.take("k.kmx")).into_owned();
    let (start, end) = (file.find("\n.version").unwrap(), file.rfind("\n}").unwrap() + 2);
    assert!(file[start..end].contains(".entry"), "{source} has no kernel");
    sandbox.write("k.ptx", &file[start..end]);
    sandbox.tool("ptxas", ["-O1", "--warning-as-error", "-arch", architecture, "k.ptx"]);
}

fn assemble_suite(sandbox: &Sandbox, suite: &str) {
    let sources = files::with_extension(install::checkout().join("tests/bench/suites").join(suite), "cl");
    assert!(sources.len() >= 12);
    sources.iter().for_each(|source| assemble(sandbox, source.to_str().unwrap(), "sm_90"));
}

fn every_target_assembles(sandbox: &Sandbox) {
    sandbox.write("k.cl", language::SOURCE);
    // NVIDIA's current assembler no longer knows sm_70.
    for architecture in ["sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90", "sm_100", "sm_120"] {
        assemble(sandbox, "k.cl", architecture);
    }
    sandbox.write("ramp.cl", job::RAMP);
    sandbox.line("compile ramp.cl --target spirv -o ramp.spv").succeeds();
    assemble(sandbox, "ramp.spv", "sm_80");
}

fn cuda_cpp_cross_compiles(sandbox: &Sandbox) {
    sandbox.write("step.h", "#define STEP 5");
    sandbox.write("k.cu", "#include \"step.h\"\n__global__ void ramp(int *out) { out[threadIdx.x] = STEP; }");
    assemble(sandbox, "k.cu", "sm_80");
    sandbox.write("k.cu", "\n__global__ void ramp(int *out) { *out = unknown; }");
    sandbox.line("compile k.cu --target cuda:sm_80 -o k.kmx").exits(2).says("k.cu(2)").says("unknown");
}

fn nvidia_gpus_are_cross_targets(sandbox: &Sandbox) {
    sandbox.line("compile --list-targets").succeeds().prints("cuda:sm_80").prints("cuda:sm_90");
}

fn a_gpu_binary_is_refused_on_the_cpu(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.line("compile recipe.json --target cuda:sm_90 -o ramp.kmx").succeeds();
    use_program(sandbox, "ramp.kmx");
    sandbox.run(&[]).exits(2).says("ramp.kmx").says("cuda:sm_90");
}

fn missing_nvrtc_is_named(sandbox: &Sandbox) {
    sandbox.write("k.cu", "__global__ void k() {}");
    sandbox.set_env("KERNMUX_NVRTC", sandbox.path("libnvrtc-absent.so"));
    sandbox.line("compile k.cu --target cuda:sm_80 -o k.kmx").exits(2).says("needs NVRTC").says("libnvrtc-absent.so");
}

fn a_missing_driver_is_named(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.run(&ON_GPU).exits(2).says("NVIDIA's driver");
}
