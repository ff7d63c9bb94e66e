//! The `opencl` backend on real drivers: PoCL, Oclgrind, and Intel's CPU runtime where it is installed.

use std::path::PathBuf;

use kernmux_e2e::job::{RAMP, launch, with, zeros};
use kernmux_e2e::{Sandbox, Trial, json, needs, trials};

use crate::samples::{edit, ramp, use_program};
use crate::{conformance, examples, portable};

const POCL: &str = "libpocl.so.2";
pub const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const DEVICE: &[&str] = &["--device", "opencl"];

pub fn trials() -> Vec<Trial> {
    let mut on_pocl = trials![
        examples_pass,
        pocl_conforms,
        a_broken_driver_hides_no_other,
        no_driver_is_explained,
        a_binary_runs_without_its_source,
        a_program_without_kernels_is_refused,
        cm_needs_an_intel_gpu,
        sources_are_linked,
        sources_that_clash_are_built_apart,
        the_lack_of_markers_is_explained,
    ];
    on_pocl.extend(portable::trials("opencl::pocl", use_pocl));
    on_pocl.extend(portable::benchmark_trials("opencl::pocl", use_pocl));
    let mut on_intel = trials![spirv_and_svm_run_on_intels_cpu_runtime, a_failed_link_shows_its_log];
    on_intel.extend(portable::trials("opencl::intel_cpu", use_intel_cpu));
    let on_oclgrind = trials![
        oclgrind_passes_a_sound_kernel,
        oclgrind_fails_an_overrun,
        oclgrind_fails_a_race,
        oclgrind_names_the_wrong_line
    ];
    let mut all = needs::pocl().gate(on_pocl);
    all.extend(needs::path(intel_cpu_vendors()).gate(on_intel));
    all.extend(needs::path(OCLGRIND).gate(on_oclgrind));
    all
}

fn pocl_conforms(sandbox: &Sandbox) {
    use_pocl(sandbox);
    conformance::passes_at_least(200, sandbox.line("conform --device opencl"));
}

/// Makes these the only drivers, in this order.
pub fn use_drivers(sandbox: &Sandbox, libraries: &[&str]) {
    for (index, library) in libraries.iter().enumerate() {
        sandbox.write(&format!("vendors/{index}.icd"), format!("{library}\n"));
    }
    sandbox.set_env("OCL_ICD_VENDORS", sandbox.path("vendors"));
    sandbox.set_env("POCL_CACHE_DIR", sandbox.path("pocl-cache"));
}

pub fn use_pocl(sandbox: &Sandbox) -> &'static str {
    use_drivers(sandbox, &[POCL]);
    "opencl"
}

/// Where `tests/bench/setup-peers` installs it.
fn intel_cpu_vendors() -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or(variable("HOME").map(|home| home.join(".cache"))).unwrap_or_default();
    variable("KERNMUX_PEERS").unwrap_or(cache.join("kernmux-peers")).join("intel/etc/OpenCL/vendors")
}

fn use_intel_cpu(sandbox: &Sandbox) -> &'static str {
    sandbox.set_env("OCL_ICD_VENDORS", intel_cpu_vendors());
    "opencl"
}

fn ramp_job(sandbox: &Sandbox, source: &str, items: u64) {
    sandbox.job(
        source,
        &[with(launch("ramp", &[items], &["out".into()]), json!({"local": [1]}))],
        &[zeros("out", "i32", 4)],
        &[],
    );
}

fn ramp_is_computed_from(sandbox: &Sandbox, target: &str, program: &str) {
    ramp_job(sandbox, RAMP, 4);
    sandbox.kernmux(&["compile", "k.cl", "--target", target, "-o", program]).succeeds();
    sandbox.take("k.cl");
    use_program(sandbox, program);
    assert_eq!(sandbox.saved::<i32>("out", DEVICE), [1, 4, 7, 10]);
}

fn examples_pass(sandbox: &Sandbox) {
    use_pocl(sandbox);
    for example in ["vadd", "linked-list"] {
        examples::passes(sandbox, example, DEVICE);
    }
}

fn a_broken_driver_hides_no_other(sandbox: &Sandbox) {
    let junk = sandbox.write("junk.so", "not a library");
    use_drivers(sandbox, &["libno-such-driver.so", junk.to_str().unwrap(), "libm.so.6", POCL]);
    ramp_job(sandbox, RAMP, 4);
    assert_eq!(sandbox.saved::<i32>("out", DEVICE), [1, 4, 7, 10]);
}

fn no_driver_is_explained(sandbox: &Sandbox) {
    use_drivers(sandbox, &["libno-such-driver.so"]);
    ramp_job(sandbox, RAMP, 4);
    sandbox.run(DEVICE).exits(2).says("no OpenCL driver").says("vendors");
}

fn a_binary_runs_without_its_source(sandbox: &Sandbox) {
    use_pocl(sandbox);
    ramp_is_computed_from(sandbox, "opencl:0", "k.kmx");
    sandbox.run(&["--device", "cpu"]).exits(2).says("k.kmx");
}

fn a_program_without_kernels_is_refused(sandbox: &Sandbox) {
    use_pocl(sandbox);
    ramp_job(sandbox, "int helper(void) { return 1; }", 4);
    sandbox.run(DEVICE).exits(2).says("k.cl has no kernels");
}

/// A job whose kernel calls `stride`, with a second source that may define it.
fn linking_job(sandbox: &Sandbox, second_source: &str) {
    ramp_job(sandbox, "int stride(void); kernel void ramp(global int *out) { out[get_global_id(0)] = stride(); }", 4);
    edit(sandbox, "recipe.json", |recipe| recipe["header"]["programs"] = json!(["k.cl", "more.cl"]));
    sandbox.write("more.cl", second_source);
}

fn sources_that_clash_are_built_apart(sandbox: &Sandbox) {
    use_pocl(sandbox);
    ramp(sandbox);
    sandbox.write("own.cl", format!("#define STEP 5\n{RAMP}"));
    let programs = json!(["k.cl", {"file": "own.cl", "backend": "opencl"}]);
    edit(sandbox, "recipe.json", |recipe| recipe["header"]["programs"] = programs);
    assert_eq!(sandbox.saved::<i32>("out", DEVICE)[1], 6);
}

fn the_lack_of_markers_is_explained(sandbox: &Sandbox) {
    use_pocl(sandbox);
    ramp(sandbox);
    let span = "--device opencl --marker-span 0:9 --trace t.json";
    for (line, code) in [
        ("compare recipe.json profile.json --b-device opencl --time-limit 0.1".to_owned(), 0),
        (format!("run recipe.json profile.json {span}"), 2),
        (format!("run k.cl --global 4 --arg out=zeros:4 {span}"), 2),
    ] {
        let outcome = sandbox.line(&line).exits(code).says("has no markers");
        assert!(!outcome.stderr.contains("-fmarker-count"), "{}", outcome.stderr);
    }
}

fn sources_are_linked(sandbox: &Sandbox) {
    use_pocl(sandbox);
    linking_job(sandbox, "int stride(void) { return 5; }");
    assert_eq!(sandbox.saved::<i32>("out", DEVICE), [5; 4]);
}

/// PoCL gives no log there.
fn a_failed_link_shows_its_log(sandbox: &Sandbox) {
    use_intel_cpu(sandbox);
    linking_job(sandbox, "int other(void) { return 5; }");
    sandbox.run(DEVICE).exits(2).says("cannot link").says("stride");
}

fn cm_needs_an_intel_gpu(sandbox: &Sandbox) {
    use_pocl(sandbox);
    ramp_job(sandbox, RAMP, 4);
    sandbox.run(&[DEVICE, &["--options", "-cmc"]].concat()).exits(2).says("needs an Intel GPU");
}

fn spirv_and_svm_run_on_intels_cpu_runtime(sandbox: &Sandbox) {
    use_intel_cpu(sandbox);
    ramp_is_computed_from(sandbox, "spirv", "k.spv");
    ramp_is_computed_from(sandbox, "spirv", "k.kmx");
    examples::passes(sandbox, "linked-list", DEVICE);
}

fn oclgrind_passes_a_sound_kernel(sandbox: &Sandbox) {
    use_drivers(sandbox, &[OCLGRIND]);
    examples::passes(sandbox, "vadd", DEVICE);
}

fn oclgrind_fails_an_overrun(sandbox: &Sandbox) {
    use_drivers(sandbox, &[OCLGRIND]);
    ramp_job(sandbox, RAMP, 5);
    sandbox.run(DEVICE).exits(3).says("Invalid write of size 4").says("ramp");
}

fn oclgrind_names_the_wrong_line(sandbox: &Sandbox) {
    use_drivers(sandbox, &[OCLGRIND]);
    ramp_job(sandbox, "\nkernel void ramp(global int *out) { *out = unknown; }", 4);
    sandbox.run(&[DEVICE, &["--options", "-DA -DB"]].concat()).exits(2).says("k.cl:2:");
}

fn oclgrind_fails_a_race(sandbox: &Sandbox) {
    use_drivers(sandbox, &[OCLGRIND]);
    ramp_job(sandbox, "kernel void ramp(global int *out) { *out = get_global_id(0); }", 4);
    sandbox.run(DEVICE).exits(3).says("data race");
}
