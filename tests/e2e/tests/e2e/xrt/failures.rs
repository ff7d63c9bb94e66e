//! What goes wrong, and whether the message says what to do.

use kernmux_e2e::{Outcome, Sandbox, Trial, Value, install, job, json, trials};

use super::rig::{self, Rig, copy, executing, profile, recipe};

pub fn trials() -> Vec<Trial> {
    trials![
        every_ending_but_completed_fails,
        the_run_that_failed_is_named,
        a_command_that_never_ends_times_out,
        a_low_memory_limit_is_explained,
        too_many_arguments_are_explained,
        an_unknown_kernel_lists_the_known,
        damaged_binaries_are_input_errors,
        dtrace_without_control_code_is_explained,
    ]
}

pub fn trials_without_xrt() -> Vec<Trial> {
    trials![a_missing_xrt_is_explained, an_old_xrt_is_explained]
}

/// Runs that are called `step0`, `step1` and so on.
fn steps(count: usize) -> Value {
    let step = |index| job::with(copy("in", "out"), json!({"name": format!("step{index}"), "kernel": "DPU"}));
    recipe(json!({}), &(0..count).map(step).collect::<Vec<_>>())
}

/// Every way of waiting: for single runs or a runlist, asleep or polling.
fn each_wait(sandbox: &Sandbox, runs: usize, check: impl Fn(Rig)) {
    for (threshold, poll) in [(0, false), (0, true), (1, false), (1, true)] {
        check(Rig::with_job(sandbox, &steps(runs), &executing(json!({"runlist_threshold": threshold, "poll": poll}))));
    }
}

fn every_ending_but_completed_fails(sandbox: &Sandbox) {
    each_wait(sandbox, 2, |rig| {
        for state in ["5", "6", "7", "8", "9"] {
            rig.run(&[("FAKE_NPU_STATE", state)], "").exits(3).says(&format!("ended in state {state}"));
        }
        rig.kernmux(&[("FAKE_NPU_STATE", "5")], "--recipe recipe.json --profile profile.json").exits(1);
    });
}

fn the_run_that_failed_is_named(sandbox: &Sandbox) {
    each_wait(sandbox, 30, |rig| {
        rig.run(&[("FAKE_NPU_STATE", "5"), ("FAKE_NPU_AFTER", "26")], "").exits(3).says("`step26`").says("DPU");
    });
}

fn a_command_that_never_ends_times_out(sandbox: &Sandbox) {
    each_wait(sandbox, 2, |rig| {
        rig.run(&[("FAKE_NPU_STATE", "3")], "--timeout 0.3").exits(3).says("0.3 s");
    });
}

fn a_low_memory_limit_is_explained(sandbox: &Sandbox) {
    Rig::new(sandbox);
    let mut shell = sandbox.command("sh");
    shell.args(["-c", r#"ulimit -l 64 && exec "$@""#, "sh"]).arg(install::checkout().join("tests/xrt/with-npu"));
    shell.arg(rig::folder()).arg(install::kernmux()).args(["run", "recipe.json", "profile.json"]);
    Outcome::of(shell.env("FAKE_NPU_LOCK", "1")).exits(3).says("allows 64 KiB").says("ulimit -l unlimited");
}

fn too_many_arguments_are_explained(sandbox: &Sandbox) {
    let mut run = copy("in", "out");
    run["arguments"][1]["argidx"] = 5.into();
    let rig = Rig::with_job(sandbox, &recipe(json!({}), &[run]), &profile(json!({})));
    rig.run(&[], "").exits(2).says("argument 5").says("xclbin declares only 5").says("argidx");
}

fn an_unknown_kernel_lists_the_known(sandbox: &Sandbox) {
    let recipe = recipe(json!({"kernels": [{"name": "DPU", "instance": "GPU"}]}), &[copy("in", "out")]);
    Rig::with_job(sandbox, &recipe, &profile(json!({}))).run(&[], "").exits(2).says("no kernel `GPU`; it has DPU");
}

fn damaged_binaries_are_input_errors(sandbox: &Sandbox) {
    let with_code = recipe(json!({"kernels": [{"name": "DPU", "ctrlcode": "nop.elf"}]}), &[copy("in", "out")]);
    let rig = Rig::with_job(sandbox, &with_code, &profile(json!({})));
    let (xclbin, code) = (sandbox.take("npu.xclbin"), sandbox.take("nop.elf"));
    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    let damaged: [(&[u8], &[u8], &str, &str); 4] = [
        (&xclbin[..1000], &code, "npu.xclbin", "cut short"),
        (pointer, &code, "npu.xclbin", "git lfs pull"),
        (&xclbin, &code[..40], "DPU", "cannot read the ELF"),
        (&xclbin, &xclbin, "DPU", "expected an NPU ELF"),
    ];
    for (xclbin, code, place, cause) in damaged {
        sandbox.write("npu.xclbin", xclbin);
        sandbox.write("nop.elf", code);
        rig.run(&[], "--device xrt").exits(2).says(place).says(cause);
    }
}

fn dtrace_without_control_code_is_explained(sandbox: &Sandbox) {
    let rig = Rig::with_job(sandbox, &steps(2), &profile(json!({"dtrace": [{"name": "step1", "file": "probe.ct"}]})));
    sandbox.write("probe.ct", "");
    rig.run(&[], "").exits(2).says("probe.ct to run `step1`").says("needs control code for AIE2PS");
}

fn run_without_xrt(sandbox: &Sandbox) -> Outcome {
    sandbox.write("npu.xclbin", b"xclbin2\0");
    sandbox.write_json("recipe.json", &steps(1));
    sandbox.write_json("profile.json", &profile(json!({})));
    sandbox.run(&[]).exits(2)
}

fn a_missing_xrt_is_explained(sandbox: &Sandbox) {
    sandbox.set_env("KERNMUX_XRT_LIBRARY", sandbox.path("absent.so"));
    run_without_xrt(sandbox).says("XRT is not installed").says("absent.so").says("XILINX_XRT");
}

fn an_old_xrt_is_explained(sandbox: &Sandbox) {
    sandbox.write("old/lib/empty.c", "int xrtDeviceOpen;");
    let build = ["-shared", "-fPIC", "old/lib/empty.c", "-o", "old/lib/libxrt_coreutil.so.2"];
    sandbox.tool("cc", build);
    sandbox.set_env("XILINX_XRT", sandbox.path("old"));
    sandbox.set_env("KERNMUX_XRT_LIBRARY", "");
    run_without_xrt(sandbox).says("old/lib").says("too old").says("2.16 or later");
}
