//! `kernmux compare` and `kernmux sweep`. No test depends on a difference in time under a factor of ten.

use kernmux_e2e::job::{launch, recipe, with, zeros};
use kernmux_e2e::{Outcome, Sandbox, Trial, Value, json, trials};

use crate::samples::{CHURN, churn, churn_runs, column, edit, ramp};

pub fn trials() -> Vec<Trial> {
    trials![
        twins_agree_and_align,
        more_work_is_slower_in_the_right_layer_and_site,
        the_offered_override_aligns_the_builds,
        spans_follow_uneven_work,
        a_reference_device_is_not_opened,
        different_outputs_exit_1,
        a_build_that_fails_is_named,
        a_sweep_ranks_variants_and_survives_bad_ones,
        a_sweep_tries_local_sizes,
    ]
}

fn compare(sandbox: &Sandbox, flags: &str) -> Outcome {
    sandbox.line(&format!("compare recipe.json profile.json --time-limit 1 --report - {flags}"))
}

fn twins_agree_and_align(sandbox: &Sandbox) {
    churn(sandbox, &[("first", 1), ("second", 3)]);
    let report =
        compare(sandbox, "--b-options -cl-mad-enable --max-regression 900 --trace trace.json").succeeds().json();
    assert_eq!((&report["outputs_match"], &report["markers_aligned"]), (&json!(true), &json!(true)));
    let (first, total) = (1024 * 1003, 1024 * (1003 + 3003));
    assert_eq!(column(&report["layers"], "marker_span"), json!([[0, first], [first, total]]));
    let spans = column(&report["spans"], "marker_span");
    assert_eq!((&spans[0][0], &spans[7][1]), (&json!(0), &json!(total)));
    let [low, ratio, high] = [&report["interval"][0], &report["ratio"], &report["interval"][1]].map(Value::as_f64);
    assert!(Some(0.0) < low && low <= ratio && ratio <= high);
    assert!(column(&sandbox.take_json("trace.json")["traceEvents"], "pid").as_array().unwrap().contains(&json!(2)));
}

fn more_work_is_slower_in_the_right_layer_and_site(sandbox: &Sandbox) {
    churn(sandbox, &[("first", 1), ("second", 1), ("third", 1)]);
    sandbox.write_json("b.json", &recipe("k.cl", &churn_runs(&[("first", 1), ("second", 100), ("third", 1)])));
    let report =
        compare(sandbox, "--b-recipe b.json --max-regression 5 --time-limit 20").exits(1).says("limit is 5%").json();
    assert_eq!((&report["verdict"], &report["main_layer"]), (&json!("slower"), &json!(1)));
    let site = &report["divergence"];
    assert_eq!((&site["run"], &site["line"], &site["b_count"]), (&json!(1), &json!(6), &json!(1024 * 100_001)));
}

fn the_offered_override_aligns_the_builds(sandbox: &Sandbox) {
    churn(sandbox, &[("only", 1)]);
    let report = compare(sandbox, "--b-options -DROUNDS=1001").succeeds().json();
    assert_eq!(report["markers_aligned"], false);
    sandbox.write_json("rules.json", &json!([report["divergence"]["override"]]));
    let flags = "--b-options -DROUNDS=1001 --options -foverride-marker-count-file=rules.json";
    assert_eq!(compare(sandbox, flags).succeeds().json()["markers_aligned"], true);
}

/// Nearly all markers are in the first eighth of the work-groups, so every span of equal work lies there.
fn spans_follow_uneven_work(sandbox: &Sandbox) {
    let source = CHURN.replace("ROUNDS * weight", "(get_group_id(0) < 8 ? ROUNDS * weight : 0)");
    let run = with(launch("churn", &[2048], &[json!("out"), json!("mask"), json!(40)]), json!({"local": [32]}));
    sandbox.job(&source, &[run], &[zeros("out", "u32", 2048), zeros("mask", "u32", 1)], &[]);
    let times = column(&compare(sandbox, "").succeeds().json()["spans"], "a_ns");
    assert!(10 * times[5].as_u64().unwrap() > times[0].as_u64().unwrap(), "{times}");
}

fn a_reference_device_is_not_opened(sandbox: &Sandbox) {
    ramp(sandbox);
    edit(sandbox, "profile.json", |profile| {
        profile["bindings"][0]["validate"] = json!({"device": "abacus"});
        profile["execution"] = json!({"validate": true});
    });
    assert_eq!(compare(sandbox, "--level graph").succeeds().stderr, "");
}

fn different_outputs_exit_1(sandbox: &Sandbox) {
    ramp(sandbox);
    let report = compare(sandbox, "--b-options -DSTEP=4").exits(1).says("out[1] is 5, expected 4").json();
    assert_eq!(report["outputs_match"], false);
}

fn a_build_that_fails_is_named(sandbox: &Sandbox) {
    ramp(sandbox);
    compare(sandbox, "--b-options -DSTEP=stranger").exits(2).says("error: B: ").says("stranger");
    compare(sandbox, "--a-device abacus").exits(2).says("error: A: ").says("abacus");
}

fn a_sweep_ranks_variants_and_survives_bad_ones(sandbox: &Sandbox) {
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
    let line = "sweep recipe.json profile.json -D ROUNDS=1,2,3,4,20000,100 --timeout 5 --time-limit 0.5 --report -";
    let variants =
        &sandbox.line(line).succeeds().says("timed out").says("past the end").says("three").json()["variants"];
    assert_eq!((&variants[0]["defines"], &variants[1]["defines"]), (&json!(["ROUNDS=100"]), &json!(["ROUNDS=20000"])));
    assert_eq!(column(variants, "outputs_match"), json!([true, true, null, null, null, false]));
    assert_eq!((&variants[2]["error"]["kind"], variants[2].get("ratio")), (&json!("execution"), Some(&Value::Null)));
    assert_eq!((&variants[0]["rank"], &variants[5]["rank"]), (&json!(1), &Value::Null));
}

fn a_sweep_tries_local_sizes(sandbox: &Sandbox) {
    churn(sandbox, &[("only", 1)]);
    let outcome = sandbox.line("sweep recipe.json profile.json --local 16,64,100 --time-limit 0.2").succeeds();
    outcome.prints("local 16").prints("local 64").says("local 100 failed");
    sandbox.line("sweep recipe.json profile.json --local 100").exits(2);
}
