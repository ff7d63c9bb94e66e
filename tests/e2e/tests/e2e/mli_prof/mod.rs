//! The installed `mli_prof.h` and `libmli_prof.so`, from C.

use kernmux_e2e::{Outcome, Sandbox, Trial, install, job, json, trials};

use crate::xrt::rig::{self, COPY, Rig};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![the_cpu_is_profiled_from_c_and_cpp, a_missing_device_is_explained_and_measures_nothing];
    all.extend(rig::need().gate(trials![an_npu_has_no_cycles, a_cpu_function_sees_the_runners_transfers]));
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

fn a_cpu_function_sees_the_runners_transfers(sandbox: &Sandbox) {
    let source = r#"#include <kernmux.h>
        #include <mli_prof.h>
        KernmuxStatus totals(const KernmuxFunctionArgument *arguments, size_t count, KernmuxSink error) {
            mli_prof_measurement in, out;
            (void)count, (void)error;
            mli_prof_get_metric(MLI_PROF_METRIC_DATA_INBOUND, &in);
            mli_prof_get_metric(MLI_PROF_METRIC_DATA_OUTBOUND, &out);
            uint64_t *middle = (uint64_t *)arguments[0].data;
            middle[1] = in.measurement, middle[2] = out.measurement;
            return KERNMUX_STATUS_OK;
        }"#;
    build(sandbox, "cc", source, &["-shared", "-fPIC", "-o", "libtotals.so"]);
    let resources = job::with(rig::three_buffers(), json!({"cpus": [{"name": "totals", "library_name": "totals"}]}));
    let call = json!({"name": "totals", "where": "cpu", "arguments": [{"argidx": 0, "name": "middle"}]});
    let recipe = rig::recipe(resources, &[rig::copy("in", "middle"), call, rig::copy("middle", "out")]);
    let rig = Rig::with_job(
        sandbox,
        &recipe,
        &job::profile(&[job::filled("in", "u64", [9; 8]), job::zeros("out", "u64", 8)], &[]),
    );
    // Each iteration syncs the 64 bytes of `middle` out for the function, and back in afterwards.
    let [first, third] = [1, 3].map(|iterations| {
        let flags = format!("--iterations {iterations} --save out=out.bin");
        rig.run(&[COPY, ("KERNMUX_PROF_DEVICE", "xrt")], &flags).succeeds();
        bytemuck::pod_collect_to_vec::<u8, u64>(&sandbox.take("out.bin"))
    });
    assert_eq!((first[0], first[2]), (9, 64));
    assert_eq!((third[1] - first[1], third[2] - first[2]), (128, 128));
}
