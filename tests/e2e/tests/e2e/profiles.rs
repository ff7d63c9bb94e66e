//! Profiles: how bindings are filled and validated, and how executions run.

use kernmux_e2e::job::{RAMP, launch, npy, with, zeros};
use kernmux_e2e::{Sandbox, Trial, Value, json, trials};

use crate::samples::{column, edit, tick};

const DATA: &[u8] = b"abcdefg";

pub fn trials() -> Vec<Trial> {
    trials![
        bindings_are_filled_as_asked,
        random_data_repeats_and_follows_its_seed,
        reinit_continues_through_the_file,
        validation_follows_references_ranges_and_tolerances,
        an_unused_validation_warns,
        each_iteration_can_be_validated,
        each_mode_runs_its_number_of_times,
        flags_filter_and_override_the_executions,
        each_instance_has_its_own_internal_buffers,
        reports_keep_xrt_runners_arithmetic,
    ]
}

/// A job that leaves the binding `x` as it was filled.
fn idle_job(sandbox: &Sandbox, binding: &Value, executions: &[Value]) {
    let bindings = [with(json!({"name": "x"}), binding.clone())];
    sandbox.job("kernel void idle(global void *x) {}", &[launch("idle", &[1], &[json!("x")])], &bindings, executions);
}

fn filled_with(sandbox: &Sandbox, binding: &Value) -> Vec<u8> {
    idle_job(sandbox, binding, &[]);
    sandbox.saved("x", &[])
}

fn bindings_are_filled_as_asked(sandbox: &Sandbox) {
    sandbox.write("data.bin", DATA);
    sandbox.write("data.npy", npy("<u2", &[0x0201u16, 0x0403]));
    let table: [(Value, &[u8]); 8] = [
        (json!({"init": {"file": "data.bin"}}), DATA),
        (json!({"init": {"file": "data.bin", "mmap": true}}), DATA),
        (json!({"size": 9, "init": {"file": "data.bin", "skip": 4, "begin": 1, "end": 8}}), b"\0efgefge\0"),
        (json!({"init": {"file": "data.npy"}}), &[1, 2, 3, 4]),
        (
            json!({"size": 8, "init": {"stride": 3, "value": 0x04030201, "begin": 1, "end": 6}}),
            &[0, 1, 2, 3, 1, 2, 0, 0],
        ),
        (json!({"dtype": "i8", "count": 3, "init": {"values": [-1, 5]}}), &[255, 5, 255]),
        (json!({"dtype": "f16", "count": 2, "init": {"values": [1, "-inf"]}}), &[0, 0x3c, 0, 0xfc]),
        (json!({"dtype": "u64", "count": 1, "init": {"values": [u64::MAX]}}), &[255; 8]),
    ];
    for (binding, want) in table {
        assert_eq!(filled_with(sandbox, &binding), want, "{binding}");
    }
}

fn random_data_repeats_and_follows_its_seed(sandbox: &Sandbox) {
    let random =
        |seed: u32| json!({"dtype": "u8", "count": 500, "init": {"random": true, "seed": seed, "min": 3, "max": 6}});
    let first = filled_with(sandbox, &random(1));
    assert_eq!((first.iter().min(), first.iter().max()), (Some(&3), Some(&5)));
    assert_eq!(first, filled_with(sandbox, &random(1)));
    assert_ne!(first, filled_with(sandbox, &random(2)));
}

fn reinit_continues_through_the_file(sandbox: &Sandbox) {
    sandbox.write("data.bin", DATA);
    for (reinit, want) in [(true, b"gab"), (false, b"abc")] {
        let binding = json!({"size": 3, "reinit": reinit, "init": {"file": "data.bin"}});
        idle_job(sandbox, &binding, &[json!({"iterations": 3, "iteration": {"init": true}})]);
        assert_eq!(sandbox.saved::<u8>("x", &[]), want);
    }
}

fn validation_follows_references_ranges_and_tolerances(sandbox: &Sandbox) {
    sandbox.write("middle.bin", bytemuck::cast_slice(&[0f32, 11.0]));
    sandbox.write("whole.npy", npy("<f4", &[1f32, 11.0, f32::NAN]));
    for (validate, code) in [
        (json!({"file": "whole.npy"}), 0),
        (json!({"file": "middle.bin", "skip": 4, "begin": 4, "end": 8}), 0),
        (json!({"file": "middle.bin", "begin": 4, "end": 8}), 1),
        (json!({"values": [1, 8, "nan"], "atol": 1, "rtol": 0.25}), 0),
        (json!({"values": [1, 8, "nan"], "atol": 0.5, "rtol": 0.25}), 1),
        (json!({"values": [1.0000001, 11, "nan"], "ulp": 1}), 0),
        (json!({"values": [1, 11, 0], "atol": 1e30}), 1),
        (json!({"values": [1], "max_mismatches": 2}), 0),
        (json!({"values": [1], "max_mismatches": 1}), 1),
        (json!({"device": "cpu"}), 0),
        (json!({"device": "abacus"}), 2),
    ] {
        let binding = json!({"dtype": "f32", "count": 3, "init": {"values": [1, 11, "nan"]}, "validate": validate});
        idle_job(sandbox, &binding, &[json!({"mode": "validate"})]);
        assert_eq!(sandbox.run(&[]).code, code, "{validate}");
    }
    let out = with(zeros("out", "i32", 4), json!({"validate": {"device": "cpu"}}));
    sandbox.job(RAMP, &[launch("ramp", &[4], &[json!("out")])], &[out], &[json!({"mode": "validate"})]);
    sandbox.run(&["--options", "-DSTEP=4"]).exits(1).says("out[1] is 5, expected 4");
}

fn an_unused_validation_warns(sandbox: &Sandbox) {
    tick(sandbox, json!({"validate": {"values": [99]}}), &[json!({"mode": "latency"})]);
    assert_eq!(sandbox.run(&["--report", "-"]).succeeds().says("warning").json()["validation"]["status"], "none");
}

fn each_iteration_can_be_validated(sandbox: &Sandbox) {
    let binding = json!({"validate": {"values": [1]}});
    tick(sandbox, binding, &[json!({"iterations": 3, "iteration": {"validate": true}})]);
    assert_eq!(sandbox.run(&["--report", "-"]).exits(1).json()["validation"]["failures"][0]["iteration"], 1);
}

fn each_mode_runs_its_number_of_times(sandbox: &Sandbox) {
    for (execution, want) in [
        (json!({}), 1),
        (json!({"mode": "validate", "iterations": 3}), 3),
        (json!({"mode": "latency", "iterations": 6, "warmup": 4, "poll": true}), 10),
        (json!({"mode": "throughput", "iterations": 5}), 10),
        (json!({"mode": "throughput", "iterations": 5, "depth": 3, "runlist_threshold": 1}), 15),
    ] {
        tick(sandbox, json!({}), std::slice::from_ref(&execution));
        assert_eq!(sandbox.saved::<i32>("ticks", &[]), [want], "{execution}");
    }
}

fn flags_filter_and_override_the_executions(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[json!({"mode": "validate"}), json!({"mode": "latency", "iterations": 30})]);
    assert_eq!(column(&sandbox.report(&["--iterations", "4"])["executions"], "iterations"), json!([1, 4]));
    assert_eq!(sandbox.saved::<i32>("ticks", &["--mode", "latency"]), [30]);
    sandbox.run(&["--mode", "throughput"]).exits(2).says("throughput");
    tick(sandbox, json!({}), &[]);
    sandbox.run(&["--mode", "throughput"]).succeeds().says("no `executions` for the mode `throughput`");
}

fn each_instance_has_its_own_internal_buffers(sandbox: &Sandbox) {
    let source = "kernel void visit(global int *own, global int *firsts) { if ((*own)++ == 0) atomic_inc(firsts); }";
    let runs = vec![launch("visit", &[1], &[json!("own"), json!("firsts")]); 2];
    sandbox.job(
        source,
        &runs,
        &[zeros("firsts", "i32", 1)],
        &[json!({"mode": "throughput", "depth": 3, "iterations": 4})],
    );
    let own = json!({"name": "own", "type": "internal", "size": 4});
    edit(sandbox, "recipe.json", |recipe| recipe["resources"]["buffers"][0] = own);
    assert_eq!(sandbox.saved::<i32>("firsts", &[]), [3]);
}

fn reports_keep_xrt_runners_arithmetic(sandbox: &Sandbox) {
    let quotient = |cpu: &Value, operations| json!(cpu["elapsed"].as_u64().unwrap() / operations);
    tick(sandbox, json!({}), &[json!({"mode": "latency", "iterations": 7, "warmup": 2})]);
    let runs = vec![launch("tick", &[50_000], &[json!("ticks")]); 3];
    edit(sandbox, "recipe.json", |recipe| recipe["execution"]["runs"] = json!(runs));
    let execution = &sandbox.report(&[])["executions"][0];
    assert_eq!(
        (&execution["cpu"]["latency"], &execution["timing"]["samples"]),
        (&quotient(&execution["cpu"], 7), &json!(7))
    );

    sandbox
        .write_json("profile.json", &json!({"bindings": [zeros("ticks", "i32", 1)], "execution": {"iterations": 7}}));
    let legacy = sandbox.report(&[]);
    assert_eq!(legacy["cpu"]["latency"], quotient(&legacy["cpu"], 7 * 3));
    assert!(legacy.get("executions").is_none() && legacy["system"]["peak_memory_mb"].as_f64() > Some(0.0));
}
