//! The same jobs through `xrt-runner` and `kernmux` must send the same commands, and print and report the same.

use kernmux_e2e::{Outcome, Sandbox, Trial, Value, install, job, json, trial};

use super::rig::{COPY, Rig, commands, copy, executing, profile, recipe, three_buffers, two_contexts};

/// Report keys whose values are measurements.
const MEASURED: [&str; 7] = ["elapsed", "latency", "throughput", "real", "user", "kernel", "peak_memory_mb"];
const JOB: &str = "--recipe recipe.json --profile profile.json";

struct Case {
    name: &'static str,
    recipe: Value,
    profile: Value,
    flags: String,
}

fn case(name: &'static str, recipe: Value, profile: Value) -> Case {
    Case { name, recipe, profile, flags: JOB.into() }
}

fn copies(count: usize) -> Value {
    recipe(json!({}), &vec![copy("in", "out"); count])
}

pub fn trials() -> Vec<Trial> {
    let cases = [recipe_cases(), execution_cases(), data_cases(), flag_cases()].into_iter().flatten();
    cases
        .map(|case| trial(format!("xrt::differential::{}", case.name), move |sandbox| compare(sandbox, &case)))
        .collect()
}

fn recipe_cases() -> Vec<Case> {
    let twice = || executing(json!({"iterations": 2}));
    let control_code = json!({"kernels": [{"name": "k", "instance": "DPU", "ctrlcode": "nop.elf", "numargs": 5}]});
    let of_k = job::with(copy("in", "out"), json!({"name": "k"}));
    let mut parts = copy("in", "out");
    parts["arguments"] = json!([
        {"argidx": 3, "name": "in", "offset": 3, "size": 32},
        {"argidx": 4, "name": "out", "offset": 16, "size": 32},
    ]);
    let mut constants = copy("in", "out");
    constants["constants"] =
        json!([{"argidx": 0, "type": "int", "value": -1}, {"argidx": 2, "type": "int", "value": 77}]);
    let debug = json!({"buffers": [{"name": "log", "type": "debug", "size": 4096}]});
    let bare = json!({"name": "DPU", "arguments": []});
    vec![
        case("five_runs_go_alone", copies(5), twice()),
        case("six_runs_make_a_runlist", copies(6), twice()),
        case("a_thousand_runs", copies(1000), twice()),
        case("internal_buffer", recipe(three_buffers(), &[copy("in", "middle"), copy("middle", "out")]), twice()),
        case("control_code", recipe(control_code, &vec![of_k; 7]), twice()),
        case("sub_buffers", recipe(json!({}), &[parts]), twice()),
        case("constants", recipe(json!({}), &[constants]), twice()),
        case("debug_buffer", recipe(debug, &[bare]), json!({})),
        case("elf_programs", elf_programs(), twice()),
        case("two_contexts", two_contexts(), twice()),
    ]
}

fn elf_programs() -> Value {
    let run = |name| json!({"name": name, "arguments": [{"argidx": 0, "name": "in"}, {"argidx": 1, "name": "out"}]});
    let kernels = json!({"kernels": [{"name": "DPU"}, {"name": "second", "instance": "DPU_2:nop"}]});
    let header = json!({"header": {"program": "program.elf", "programs": ["program2.elf"]}});
    job::with(recipe(kernels, &[run("DPU"), run("second")]), header)
}

fn execution_cases() -> Vec<Case> {
    let legacy = |execution| profile(json!({"execution": execution}));
    let every_key = json!({"bind": true, "wait": true, "sleep": 1, "validate": true});
    vec![
        case("no_execution", copies(1), profile(json!({}))),
        case("qos", copies(1), profile(json!({"qos": {"gops": 10, "fps": 30, "priority": 384}}))),
        case("legacy", copies(3), legacy(json!({"iterations": 4, "validate": true}))),
        case("legacy_throughput", copies(2), legacy(json!({"iterations": 3, "mode": "throughput", "depth": 3}))),
        case("low_threshold", copies(2), legacy(json!({"iterations": 2, "runlist_threshold": 1}))),
        case("no_runlists", copies(8), legacy(json!({"runlist_threshold": 0, "verbose": false}))),
        case("poll", copies(2), executing(json!({"mode": "latency", "iterations": 3, "poll": true}))),
        case("polled_runlist", copies(30), executing(json!({"mode": "throughput", "iterations": 3, "poll": true}))),
        case("iteration_keys", copies(1), executing(json!({"iterations": 3, "iteration": every_key}))),
        case("every_mode", copies(2), every_mode()),
    ]
}

fn every_mode() -> Value {
    profile(json!({"executions": [
        {"mode": "validate"},
        {"mode": "latency", "iterations": 3, "name": "quick"},
        {"mode": "throughput", "iterations": 2},
        {"iterations": 2, "verbose": false},
    ]}))
}

fn data_cases() -> Vec<Case> {
    let from = |init| json!({"bindings": [{"name": "in", "size": 16, "init": init}, {"name": "out", "size": 16}]});
    vec![
        case("file_that_wraps", copies(1), from(json!({"file": "nop.elf", "skip": 377}))),
        case("file_in_a_range", copies(1), from(json!({"file": "nop.elf", "skip": 1, "begin": 4, "end": 11}))),
        case("mapped_file", copies(1), from(json!({"file": "nop.elf", "mmap": true}))),
        case("stride", copies(1), from(json!({"stride": 2, "value": 0xdead_beef_u32}))),
    ]
}

fn flag_cases() -> Vec<Case> {
    let flagged = |name, flags: String| Case { flags, ..case(name, copies(1), every_mode()) };
    vec![
        flagged("iterations_flag", format!("{JOB} -i 5")),
        flagged("mode_flag", format!("{JOB} --mode latency --nopoll --nommap")),
        flagged("script", "--script script.json --threads 1".into()),
    ]
}

fn compare(sandbox: &Sandbox, case: &Case) {
    let rig = Rig::with_job(sandbox, &case.recipe, &case.profile);
    let job = json!({"id": "one", "recipe": "recipe.json", "profile": "profile.json", "dir": ".", "iterations": 2});
    sandbox.write_json("script.json", &json!({"jobs": [job]}));
    let [(theirs, their_report), (ours, our_report)] = ["xrt-runner".into(), install::kernmux()].map(|program| {
        let mut command = rig.command(program, &[COPY]);
        command.args(case.flags.split(' ')).args(["--report", "report.json"]);
        (Outcome::of(&mut command).succeeds(), sandbox.take_json("report.json"))
    });
    assert!(commands(&theirs).len() > 1, "xrt-runner sent nothing:\n{}", theirs.stderr);
    assert_eq!(commands(&ours), commands(&theirs), "commands sent");
    assert_eq!(without_figures(&ours.stdout), without_figures(&theirs.stdout), "stdout");
    assert_covers(&our_report, &their_report, "report");
}

fn without_figures(text: &str) -> Vec<&str> {
    text.lines().map(|line| line.trim_end_matches(|letter: char| letter.is_ascii_digit())).collect()
}

/// `ours` has every key of `theirs`, with the same value or, for a measurement, the same sort of number.
fn assert_covers(ours: &Value, theirs: &Value, path: &str) {
    match theirs {
        Value::Object(members) => {
            if path.ends_with(".cpu") {
                assert_eq!(ours.as_object().map(|figures| figures.len()), Some(members.len()), "{path}: {ours}");
            }
            members.iter().for_each(|(key, value)| assert_covers(&ours[key], value, &format!("{path}.{key}")));
        }
        Value::Array(items) => {
            assert_eq!(ours.as_array().map(Vec::len), Some(items.len()), "length of {path}");
            items.iter().enumerate().for_each(|(at, item)| assert_covers(&ours[at], item, &format!("{path}[{at}]")));
        }
        _ if MEASURED.iter().any(|key| path.ends_with(&format!(".{key}"))) => {
            assert_eq!((ours.is_u64(), ours.is_f64()), (theirs.is_u64(), theirs.is_f64()), "{path}: {ours}, {theirs}");
        }
        _ => assert_eq!(ours, theirs, "{path}"),
    }
}
