//! Jobs that run, among them those on which xrt-runner goes wrong.

use std::path::PathBuf;

use kernmux_e2e::{Outcome, Sandbox, Trial, files, install, job, json, trials};

use super::rig::{self, COPY, Rig, commands, copy, executing, profile, recipe, three_buffers, two_contexts};
use crate::conformance;

/// Names a folder of public recipes and profiles, which are not ours to ship.
pub const CORPUS: &str = "KERNMUX_XRT_CORPUS";

pub fn trials() -> Vec<Trial> {
    trials![
        shim_agrees_with_xrts_headers,
        npu_is_listed,
        backend_conforms_as_far_as_no_kernel_is_needed,
        fixture_validates_only_if_the_npu_computes,
        data_flows_between_contexts,
        each_instance_keeps_its_own_internal_buffer,
        refills_reach_the_npu_in_their_own_iteration,
        one_buffer_can_be_two_arguments,
        threshold_counts_inside_executions,
        rebinding_waits_for_control_code,
        layers_are_timed_and_cycles_are_null,
        cpu_kernels_and_npu_runs_share_a_graph,
        dtrace_is_written_whether_or_not_waits_poll,
    ]
}

pub fn corpus_trials() -> Vec<Trial> {
    trials![public_files_are_accepted]
}

fn backend_conforms_as_far_as_no_kernel_is_needed(sandbox: &Sandbox) {
    conformance::passes_at_least(90, Rig::new(sandbox).kernmux(&[], "conform --device xrt"));
}

fn shim_agrees_with_xrts_headers(sandbox: &Sandbox) {
    let mut compile = sandbox.command("c++");
    compile.args(["-std=c++17", "-o", "layout"]).arg(install::checkout().join("tests/xrt/layout.cpp"));
    compile.arg("-I").arg(install::checkout().join("backends/xrt/shim"));
    compile.arg("-isystem").arg(rig::folder().join("root/usr/include"));
    Outcome::of(&mut compile).succeeds();
    Outcome::of(&mut Rig(sandbox).command("./layout", &[])).succeeds();
}

fn npu_is_listed(sandbox: &Sandbox) {
    let listing = Rig(sandbox).kernmux(&[], "devices --json").succeeds().json();
    let npus = listing["devices"].as_array().unwrap().iter().filter(|device| device["backend"] == "xrt");
    assert_eq!(npus.map(|npu| &npu["name"]).collect::<Vec<_>>(), ["NPU Strix"]);
}

fn fixture_validates_only_if_the_npu_computes(sandbox: &Sandbox) {
    let rig = Rig::new(sandbox);
    let report = rig.run(&[COPY], "--report -").succeeds().json();
    assert_eq!((&report["device"]["backend"], &report["validation"]["status"]), (&json!("xrt"), &json!("passed")));
    let report = rig.run(&[], "--report -").exits(1).json();
    assert_eq!(report["validation"]["failures"][0]["buffer"], "out");
    rig.kernmux(&[], "--recipe recipe.json --profile profile.json").exits(1);
}

fn data_flows_between_contexts(sandbox: &Sandbox) {
    let checked = executing(json!({"mode": "validate", "runlist_threshold": 1}));
    Rig::with_job(sandbox, &two_contexts(), &checked).run(&[COPY], "").succeeds();
}

fn each_instance_keeps_its_own_internal_buffer(sandbox: &Sandbox) {
    let recipe = recipe(three_buffers(), &[copy("in", "middle"), copy("middle", "out")]);
    let rig = Rig::with_job(sandbox, &recipe, &executing(json!({"mode": "throughput", "depth": 2, "validate": true})));
    let sent = commands(&rig.run(&[COPY], "").succeeds());
    let buffers = |line: &String| line.split("=bo").skip(1).map(|rest| &rest[..1]).collect::<String>();
    assert_eq!(sent[1..].iter().map(buffers).collect::<Vec<_>>(), ["01", "12", "03", "32"]);
}

fn refills_reach_the_npu_in_their_own_iteration(sandbox: &Sandbox) {
    let bindings = json!([
        {"name": "in", "size": 2, "init": {"file": "data.bin"}, "reinit": true},
        {"name": "out", "size": 2, "validate": {"name": "in"}},
    ]);
    let execution = json!({"iterations": 3, "iteration": {"init": true, "validate": true}});
    let profile = json!({"bindings": bindings, "executions": [execution]});
    let rig = Rig::with_job(sandbox, &recipe(json!({}), &[copy("in", "out")]), &profile);
    sandbox.write("data.bin", [1, 2, 3, 4, 5]);
    let sent = commands(&rig.run(&[COPY], "").succeeds());
    let input = |line: &String| line.split_once("[0]=bo0+0:").unwrap().1[..4].to_owned();
    assert_eq!(sent[1..].iter().map(input).collect::<Vec<_>>(), ["0102", "0304", "0501"]);
}

fn one_buffer_can_be_two_arguments(sandbox: &Sandbox) {
    let rig = Rig::with_job(sandbox, &recipe(json!({}), &[copy("in", "in")]), &profile(json!({})));
    let sent = commands(&rig.run(&[], "").succeeds());
    assert!(sent[1].contains("[0]=bo0+0") && sent[1].contains("[1]=bo0+0"), "{sent:?}");
}

fn threshold_counts_inside_executions(sandbox: &Sandbox) {
    let executions = json!({"executions": [{"runlist_threshold": 2}, {"runlist_threshold": 3}]});
    let rig = Rig::with_job(sandbox, &recipe(json!({}), &vec![copy("in", "out"); 2]), &profile(executions));
    let sent = commands(&rig.run(&[], "").succeeds());
    assert_eq!((sent.len(), sent[1].as_str()), (6, "chain of 2"), "{sent:?}");
}

fn rebinding_waits_for_control_code(sandbox: &Sandbox) {
    let recipe = recipe(json!({"kernels": [{"name": "DPU", "ctrlcode": "nop.elf"}]}), &[copy("in", "out")]);
    let mut profile = executing(json!({"iterations": 3, "iteration": {"bind": true}}));
    profile["bindings"][0]["rebind"] = true.into();
    assert_eq!(commands(&Rig::with_job(sandbox, &recipe, &profile).run(&[], "").succeeds()).len(), 4);
}

fn layers_are_timed_and_cycles_are_null(sandbox: &Sandbox) {
    let recipe = recipe(json!({}), &vec![copy("in", "out"); 7]);
    let rig = Rig::with_job(sandbox, &recipe, &executing(json!({"mode": "latency", "iterations": 3})));
    let report = rig.run(&[], "--level layer --report -").succeeds().json();
    let layers = report["executions"][0]["layers"].as_array().unwrap();
    assert_eq!(layers.len(), 7);
    assert!(
        layers.iter().all(|layer| layer["median_ns"].as_u64() > Some(0) && layer["cycles"].is_null()),
        "{layers:?}"
    );
}

fn cpu_kernels_and_npu_runs_share_a_graph(sandbox: &Sandbox) {
    let resources = json!({
        "hwctxs": [{"name": "npu", "xclbin": "npu.xclbin"}, {"name": "host", "programs": ["k.cl"], "device": "cpu"}],
        "kernels": [{"name": "DPU", "hwctx": "npu"}, {"name": "bump", "hwctx": "host"}],
    });
    let bump = |buffer: &str| job::launch("bump", &[16], &[buffer.into()]);
    let runs = [copy("in", "middle"), bump("middle"), copy("middle", "out"), bump("out")];
    let mut recipe = recipe(job::with(three_buffers(), resources), &runs);
    recipe.as_object_mut().unwrap().remove("header");
    let checked = job::with(job::zeros("out", "i32", 16), json!({"validate": {"values": (2..18).collect::<Vec<_>>()}}));
    let profile =
        job::profile(&[job::filled("in", "i32", 0..16), checked], &[json!({"mode": "validate", "iterations": 2})]);
    sandbox.write("k.cl", "kernel void bump(global int *x) { x[get_global_id(0)]++; }");
    Rig::with_job(sandbox, &recipe, &profile).run(&[COPY], "").succeeds();
}

/// The stand-in records nothing, but XRT compiles the script, and writes it out after a run that it was attached to.
fn dtrace_is_written_whether_or_not_waits_poll(sandbox: &Sandbox) {
    let runs = ["plain", "traced"].map(|name| json!({"name": name, "kernel": "DPU", "arguments": []}));
    let recipe = job::with(recipe(json!({"buffers": []}), &runs), json!({"header": {"program": "traceable.elf"}}));
    sandbox.write("probe.ct", "end\n{\n  print(\"the end\")\n}\n");
    for poll in [false, true] {
        let profile = json!({"dtrace": [{"name": "traced", "file": "probe.ct"}], "executions": [{"poll": poll}]});
        Rig::with_job(sandbox, &recipe, &profile).run(&[], "").succeeds();
        let names = sandbox.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let dumps: Vec<_> = names.filter(|name| name.starts_with("dtrace_dump")).collect();
        assert_eq!(dumps.len(), 1, "{dumps:?}");
        assert!(String::from_utf8_lossy(&sandbox.take(&dumps[0])).contains("the end"));
    }
}

fn public_files_are_accepted(sandbox: &Sandbox) {
    let corpus = PathBuf::from(std::env::var_os(CORPUS).unwrap());
    let files = files::with_extension(&corpus, "json");
    assert!(!files.is_empty(), "{} holds no JSON", corpus.display());
    for file in files {
        assert_eq!(Outcome::of(sandbox.command(install::kernmux()).arg("check").arg(file)).succeeds().stderr, "");
    }
}
