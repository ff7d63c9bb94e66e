//! The installed `mli_prof.h` and `libmli_prof.so`, from C.

use kernmux_e2e::{Outcome, Sandbox, Trial, install, trials};

use crate::xrt::rig::{self, Rig};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![the_cpu_is_profiled_from_c_and_cpp, a_missing_device_is_explained_and_measures_nothing];
    all.extend(rig::need().gate(trials![an_npu_has_no_cycles]));
    all
}

/// Compiles `source` against the install.
fn build(sandbox: &Sandbox, compiler: &str, source: &str, flags: &[&str]) {
    sandbox.write("source.c", source);
    // Cargo's own value would find the library in its build folder, away from the plugins.
    sandbox.set_env("LD_LIBRARY_PATH", "");
    let prefix = install::prefix().display();
    let mut command = sandbox.command(compiler);
    command.args(["-Wall", "-Wextra", "-Werror", "-pedantic"]).args(flags).args(["source.c", "-lmli_prof"]);
    command.args([format!("-I{prefix}/include"), format!("-L{prefix}/lib"), format!("-Wl,-rpath,{prefix}/lib")]);
    Outcome::of(&mut command).succeeds();
}

fn build_client(sandbox: &Sandbox, compiler: &str, standard: &str) {
    build(sandbox, compiler, include_str!("client.c"), &[standard, "-o", "client"]);
}

fn the_cpu_is_profiled_from_c_and_cpp(sandbox: &Sandbox) {
    for (compiler, standard) in [("cc", "-std=c99"), ("c++", "-std=c++11")] {
        build_client(sandbox, compiler, standard);
        let outcome = Outcome::of(&mut sandbox.command(sandbox.path("client"))).succeeds();
        let text = outcome.prints("CLOCK_MONOTONIC").prints("inbound: bytes").prints("unknown: unmeasured").stdout;
        assert!(text.contains("cycles: perf_event") || text.contains("counter, which ticks at a fixed rate"), "{text}");
    }
}

fn a_missing_device_is_explained_and_measures_nothing(sandbox: &Sandbox) {
    build_client(sandbox, "cc", "-std=c99");
    sandbox.set_env("KERNMUX_PROF_DEVICE", "cpu:abacus");
    Outcome::of(&mut sandbox.command(sandbox.path("client"))).succeeds().prints("no device").says("cpu:abacus");
}

fn an_npu_has_no_cycles(sandbox: &Sandbox) {
    build_client(sandbox, "cc", "-std=c99");
    let outcome = Outcome::of(Rig(sandbox).command("./client", &[]).arg("xrt")).succeeds();
    outcome.prints("cycles: unmeasured").prints("outbound: bytes synced");
}
