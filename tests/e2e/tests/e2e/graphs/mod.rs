//! Graphs that are more than kernels on one device: CPU functions, several devices, reference devices, linked data.

use kernmux_e2e::job::{self, filled, launch, with, zeros};
use kernmux_e2e::{Outcome, Sandbox, Trial, Value, install, json, needs, trials};

use crate::opencl::use_pocl;
use crate::samples::{AFFINE, affine, edit};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        a_reference_device_repeats_every_iteration,
        stored_pointers_lead_into_shared_buffers,
        a_mapped_file_is_read_and_never_written,
        built_in_kernels_need_no_program,
    ];
    all.extend(
        needs::program("cc").gate(trials![cpu_functions_run_between_kernels, a_cpu_function_that_fails_is_named]),
    );
    all.extend(needs::pocl().gate(trials![data_moves_between_devices]));
    all
}

/// A job in which each run of a kernel other than `affine` calls that function of `steps.c`.
fn mixed_job(sandbox: &Sandbox, runs: &[Value], bindings: &[Value], executions: &[Value]) {
    sandbox.write("lib/steps.c", include_str!("steps.c"));
    let mut compile = sandbox.command("cc");
    compile
        .args(["-shared", "-fPIC", "-o", "lib/libsteps.so", "lib/steps.c", "-I"])
        .arg(install::prefix().join("include"));
    Outcome::of(&mut compile).succeeds();
    sandbox.job(AFFINE, runs, bindings, executions);
    edit(sandbox, "recipe.json", |recipe| {
        recipe["resources"]["cpus"] =
            ["add", "complain", "absent"].map(|name| json!({"name": name, "library_name": "lib/steps"})).into();
        for run in
            recipe["execution"]["runs"].as_array_mut().unwrap().iter_mut().filter(|run| run["kernel"] != "affine")
        {
            *run = json!({"name": run["kernel"], "where": "cpu", "arguments": run["arguments"], "constants": run["constants"]});
        }
    });
}

fn cpu_functions_run_between_kernels(sandbox: &Sandbox) {
    let (head, tail) = (json!({"name": "b", "size": 8}), json!({"name": "b", "offset": 8, "size": 8}));
    let runs = [affine("a", "b", 2, 0), launch("add", &[1], &[head, tail, 100.into()]), affine("b", "a", 1, 1)];
    let bindings = [filled("a", "i32", [1, 2, 3, 4]), zeros("b", "i32", 4)];
    mixed_job(sandbox, &runs, &bindings, &[json!({"mode": "throughput", "depth": 2})]);
    assert_eq!(sandbox.saved::<i32>("a", &[]), [7, 11, 107, 111]);
    let report = sandbox.report(&["--level", "layer"]);
    assert_eq!(report["executions"][0]["layers"][1]["name"], "add");
    assert_eq!(report["executions"][0]["layers"][1]["timing"]["samples"], 2);
}

fn a_cpu_function_that_fails_is_named(sandbox: &Sandbox) {
    mixed_job(sandbox, &[launch("complain", &[1], &[json!({"type": "string", "value": "out of tea"})])], &[], &[]);
    sandbox.run(&[]).exits(3).says("`complain` failed: out of tea");
    mixed_job(sandbox, &[launch("absent", &[1], &[])], &[], &[]);
    sandbox.run(&[]).exits(2).says("cannot load `absent` from lib/libsteps.so");
}

fn data_moves_between_devices(sandbox: &Sandbox) {
    use_pocl(sandbox);
    let there = |run| with(run, json!({"kernel": "there"}));
    let runs =
        [affine("a", "b", 2, 0), there(affine("b", "c", 1, 1)), affine("c", "b", 1, 10), there(affine("b", "a", 1, 0))];
    let bindings = [filled("a", "i32", [0, 1, 2, 3]), zeros("b", "i32", 4), zeros("c", "i32", 4)];
    sandbox.job(AFFINE, &runs, &bindings, &[json!({"iterations": 2})]);
    edit(sandbox, "recipe.json", |recipe| {
        recipe["resources"]["hwctxs"] = json!([{"name": "far", "programs": ["k.cl"], "device": "opencl"}]);
        recipe["resources"]["kernels"] =
            json!([{"name": "affine", "hwctx": "header"}, {"name": "there", "instance": "affine", "hwctx": "far"}]);
    });
    assert_eq!(sandbox.saved::<i32>("a", &[]), [33, 37, 41, 45]);
    let report = sandbox.report(&["--level", "layer"]);
    let layer = &report["executions"][0]["layers"][1];
    assert_eq!([&layer["data_inbound"], &layer["data_outbound"]], [16, 16]);
}

fn a_reference_device_repeats_every_iteration(sandbox: &Sandbox) {
    let source = "#ifndef STEP\n#define STEP 1\n#endif
        kernel void sum(global const uint *in, global uint *total) { atomic_add(total, STEP * *in); }";
    let input = with(zeros("in", "u32", 1), json!({"init": {"random": true}, "reinit": true}));
    let total = with(zeros("total", "u32", 1), json!({"validate": {"device": "cpu"}}));
    let executions = [
        json!({"mode": "throughput", "depth": 3, "iterations": 4, "warmup": 2}),
        json!({"iterations": 3, "iteration": {"init": true, "validate": true}}),
    ];
    sandbox.job(source, &[launch("sum", &[1], &["in".into(), "total".into()])], &[input, total], &executions);
    assert_eq!(sandbox.report(&[])["validation"]["status"], "passed");
    sandbox.run(&["--options", "-DSTEP=3"]).exits(1).says("`total` is wrong");
}

fn stored_pointers_lead_into_shared_buffers(sandbox: &Sandbox) {
    let source = "kernel void follow(global const ulong *links, global int *out) { *out = *(global int *)links[1]; }";
    let links = with(zeros("links", "u64", 2), json!({"init": {"pointers": [{"at": 8, "name": "far", "offset": 4}]}}));
    let bindings = [links, filled("far", "i32", [5, 42]), zeros("out", "i32", 1)];
    sandbox.job(source, &[launch("follow", &[1], &["links".into(), "out".into()])], &bindings, &[]);
    sandbox.run(&[]).exits(2).says("only a shared buffer");
    edit(sandbox, "recipe.json", |recipe| {
        recipe["resources"]["buffers"][0]["memory"] = "shared".into();
        recipe["resources"]["buffers"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": "far", "type": "input", "memory": "shared"}));
    });
    assert_eq!(sandbox.saved::<i32>("out", &[]), [42]);
}

fn a_mapped_file_is_read_and_never_written(sandbox: &Sandbox) {
    let data: Vec<i32> = (7..100_000).collect();
    sandbox.write("data.bin", bytemuck::cast_slice(&data));
    for skip in [0, 8, 4096] {
        let binding = json!({"name": "ticks", "init": {"file": "data.bin", "mmap": true, "skip": skip}});
        sandbox.job(job::TICK, &[launch("tick", &[3], &["ticks".into()])], &[binding], &[]);
        let (got, want) = (sandbox.saved::<i32>("ticks", &[]), &data[skip / 4..]);
        assert!(got[0] == want[0] + 3 && got[1..] == want[1..], "with skip {skip}");
    }
    assert!(sandbox.take("data.bin") == bytemuck::cast_slice::<_, u8>(&data));
}

fn built_in_kernels_need_no_program(sandbox: &Sandbox) {
    let run = with(launch("copy", &[1], &["a".into(), "b".into()]), json!({"global": null}));
    sandbox.job("", &[run], &[filled("a", "u8", [1, 2, 3]), zeros("b", "u8", 3)], &[]);
    edit(sandbox, "recipe.json", |recipe| {
        recipe["header"] = Value::Null;
        recipe["resources"]["kernels"][0]["builtin"] = true.into();
    });
    assert_eq!(sandbox.saved::<u8>("b", &[]), [1, 2, 3]);
}
