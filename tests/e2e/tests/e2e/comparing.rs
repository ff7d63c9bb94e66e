//! `kernmux compare` and `kernmux sweep`. Where times matter, they are those of the device `clockwork`.

use kernmux_e2e::job::{launch, recipe, with, zeros};
use kernmux_e2e::{Outcome, Sandbox, Trial, Value, json, trials};

use crate::clockwork::{self, MINUTE_NS};
use crate::samples::{CHURN, churn, churn_runs, column, declare, edit, ramp};

pub fn trials() -> Vec<Trial> {
    trials![
        twins_agree_and_align,
        equal_times_are_the_same_speed,
        more_work_is_slower_in_the_right_layer_and_site,
        the_offered_override_aligns_the_builds,
        spans_follow_uneven_work,
        a_reference_device_is_not_opened,
        different_outputs_exit_1,
        stored_pointers_are_compared_by_where_they_lead,
        what_a_kernel_writes_is_compared_whatever_its_type,
        comparing_nothing_draws_a_warning,
        a_build_that_fails_is_named,
        a_sweep_survives_bad_variants,
        a_sweep_ranks_local_sizes,
    ]
}

fn compare(sandbox: &Sandbox, flags: &str) -> Outcome {
    sandbox.line(&format!("compare recipe.json profile.json --time-limit 1 --report - {flags}"))
}

fn twins_agree_and_align(sandbox: &Sandbox) {
    churn(sandbox, &[("first", 1), ("second", 3)]);
    let report = compare(sandbox, "--b-options -cl-mad-enable --trace trace.json").succeeds().json();
    assert_eq!((&report["outputs_match"], &report["markers_aligned"]), (&json!(true), &json!(true)));
    let (first, total) = (1024 * 1003, 1024 * (1003 + 3003));
    assert_eq!(column(&report["layers"], "marker_span"), json!([[0, first], [first, total]]));
    let spans = column(&report["spans"], "marker_span");
    assert_eq!((&spans[0][0], &spans[7][1]), (&json!(0), &json!(total)));
    let [low, ratio, high] = [&report["interval"][0], &report["ratio"], &report["interval"][1]].map(Value::as_f64);
    assert!(Some(0.0) < low && low <= ratio && ratio <= high);
    assert!(column(&sandbox.take_json("trace.json")["traceEvents"], "pid").as_array().unwrap().contains(&json!(2)));
}

fn equal_times_are_the_same_speed(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    churn(sandbox, &[("first", 1), ("second", 3)]);
    let report = compare(sandbox, "--device clockwork --max-regression 5").succeeds().json();
    assert_eq!((&report["verdict"], &report["main_layer"]), (&json!("same"), &Value::Null));
}

fn more_work_is_slower_in_the_right_layer_and_site(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    churn(sandbox, &[("first", 5), ("second", 4), ("third", 1)]);
    sandbox.write_json("b.json", &recipe("k.cl", &churn_runs(&[("first", 5), ("second", 5), ("third", 1)])));
    let outcome = compare(sandbox, "--device clockwork --b-recipe b.json --max-regression 5").exits(1);
    let report = outcome.says("% slower than A; the limit is 5%").json();
    assert_eq!((&report["verdict"], &report["main_layer"]), (&json!("slower"), &json!(1)));
    assert_eq!(column(&report["layers"], "verdict"), json!(["same", "slower", "same"]));
    let site = &report["divergence"];
    assert_eq!((&site["run"], &site["line"], &site["b_count"]), (&json!(1), &json!(6), &json!(1024 * 5001)));
    compare(sandbox, "--device clockwork --b-recipe b.json --max-regression 15").succeeds();
}

fn the_offered_override_aligns_the_builds(sandbox: &Sandbox) {
    churn(sandbox, &[("only", 1)]);
    let report = compare(sandbox, "--b-options -DROUNDS=1001").succeeds().json();
    assert_eq!(report["markers_aligned"], false);
    sandbox.write_json("rules.json", &json!([report["divergence"]["override"]]));
    let flags = "--b-options -DROUNDS=1001 --options -foverride-marker-count-file=rules.json";
    assert_eq!(compare(sandbox, flags).succeeds().json()["markers_aligned"], true);
}

/// Nearly all markers are in the first 8 of 64 work-groups, so each span holds one of those, and the last all the rest.
fn spans_follow_uneven_work(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    let source = CHURN.replace("ROUNDS * weight", "(get_group_id(0) < 8 ? 40 * ROUNDS : 0)");
    let run = with(launch("churn", &[2048], &[json!("out"), json!("mask"), json!(1)]), json!({"local": [32]}));
    sandbox.job(&source, &[run], &[zeros("out", "u32", 2048), zeros("mask", "u32", 1)], &[]);
    let report = compare(sandbox, "--device clockwork").succeeds().json();
    let minutes = |span: &Value| (span["a_ns"].as_f64().unwrap() / MINUTE_NS as f64).round() as u64;
    assert_eq!(Vec::from_iter(report["spans"].as_array().unwrap().iter().map(minutes)), [1, 1, 1, 1, 1, 1, 1, 57]);
}

fn a_reference_device_is_not_opened(sandbox: &Sandbox) {
    ramp(sandbox);
    edit(sandbox, "profile.json", |profile| {
        profile["bindings"][0]["validate"] = json!({"device": "abacus"});
        profile["execution"] = json!({"validate": true});
    });
    let outcome = compare(sandbox, "--level graph").succeeds().says("`validate` gives only its tolerances");
    assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
}

fn different_outputs_exit_1(sandbox: &Sandbox) {
    ramp(sandbox);
    let report = compare(sandbox, "--b-options -DSTEP=4").exits(1).says("out[1] is 5, expected 4").json();
    assert_eq!(report["outputs_match"], false);
}

fn stored_pointers_are_compared_by_where_they_lead(sandbox: &Sandbox) {
    let source = "#ifndef STEP
        #define STEP 8
        #endif
        kernel void hop(global ulong *slots, global ulong *found) { *found = slots[1] = slots[0] + STEP; }";
    let checked = |name| with(zeros(name, "u64", 2), json!({"validate": {"device": "cpu"}}));
    let slots = with(checked("slots"), json!({"init": {"pointers": [{"at": 0, "name": "slots", "offset": 0}]}}));
    let run = launch("hop", &[1], &[json!("slots"), json!("found")]);
    sandbox.job(source, &[run], &[slots, checked("found")], &[json!({"mode": "validate"})]);
    declare(sandbox, "slots", json!({"memory": "shared"}));
    sandbox.run(&[]).succeeds();
    sandbox.run(&["--options", "-DSTEP=4"]).exits(1).says("slots[1]").says("found[0]");
    compare(sandbox, "--level graph").succeeds();
    compare(sandbox, "--level graph --b-options -DSTEP=4").exits(1).says("slots[1]").says("found[0]");
}

fn what_a_kernel_writes_is_compared_whatever_its_type(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write_json("profile.json", &json!({}));
    for kind in ["internal", "weight"] {
        declare(sandbox, "out", json!({"type": kind, "size": 16}));
        compare(sandbox, "--level graph --b-options -DSTEP=4").exits(1).says("out[1] is 5, expected 4");
    }
}

fn comparing_nothing_draws_a_warning(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("k.cl", "kernel void ramp(global const int *out) {}");
    compare(sandbox, "--level graph").succeeds().says("no results are compared");
}

fn a_build_that_fails_is_named(sandbox: &Sandbox) {
    ramp(sandbox);
    compare(sandbox, "--b-options -DSTEP=stranger").exits(2).says("error: B: ").says("stranger");
    compare(sandbox, "--a-device abacus").exits(2).says("error: A: ").says("abacus");
}

fn a_sweep_survives_bad_variants(sandbox: &Sandbox) {
    churn(sandbox, &[("only", 1)]);
    let faults = "#if ROUNDS == 1
      while (*(volatile global const uint *)mask == 0) {}
    #elif ROUNDS == 2
      out[1 << 20] = 1;
    #elif ROUNDS == 3
      #error three
    #elif ROUNDS == 4
      return;
    #endif
      uint x";
    sandbox.write("k.cl", CHURN.replace("  uint x", faults));
    let sweep =
        |flags: &str| sandbox.line(&format!("sweep recipe.json profile.json --time-limit 0.2 --report - {flags}"));
    let variants = &sweep("-D ROUNDS=2,3,4,100").succeeds().says("past the end").says("three").json()["variants"];
    assert_eq!(column(variants, "defines"), json!([["ROUNDS=100"], ["ROUNDS=2"], ["ROUNDS=3"], ["ROUNDS=4"]]));
    assert_eq!(column(variants, "rank"), json!([1, null, null, null]));
    assert_eq!(column(variants, "outputs_match"), json!([true, null, null, false]));
    assert_eq!((&variants[1]["error"]["kind"], variants[1].get("ratio")), (&json!("execution"), Some(&Value::Null)));
    // The sound builds are cached by now, so the short limit need not cover their compilation.
    let variants =
        &sweep("-D ROUNDS=1,100 --timeout 5").succeeds().says("ROUNDS=1 failed").says("timed out").json()["variants"];
    assert_eq!(column(variants, "rank"), json!([1, null]));
}

/// On `clockwork`, fewer work-groups take less time.
fn a_sweep_ranks_local_sizes(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    churn(sandbox, &[("only", 1)]);
    let outcome =
        sandbox.line("sweep recipe.json profile.json --device clockwork --local 16,100,64,32 --report sweep.json");
    outcome.succeeds().prints("local 16").prints("local 64").says("local 100 failed");
    let variants = &sandbox.take_json("sweep.json")["variants"];
    assert_eq!(column(variants, "local"), json!([[64], [32], [16], [100]]));
    assert_eq!(column(variants, "rank"), json!([1, 2, 3, null]));
    assert_eq!(column(variants, "verdict"), json!(["faster", "same", "slower", null]));
    sandbox.line("sweep recipe.json profile.json --local 100").exits(2);
}
