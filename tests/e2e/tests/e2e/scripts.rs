//! Scripts, shards and merged reports.

use kernmux_e2e::job::{TICK, launch, profile, recipe, with, zeros};
use kernmux_e2e::{Sandbox, Trial, Value, json, trials};

use crate::clockwork;
use crate::samples::{churn, edit};

pub fn trials() -> Vec<Trial> {
    trials![
        a_script_runs_every_job,
        a_bad_job_costs_no_other_and_sets_the_exit_code,
        waiting_for_a_turn_is_no_timeout,
        a_broken_script_runs_nothing,
        a_script_may_come_from_windows,
        each_job_writes_files_of_its_own,
        each_job_is_checked_against_its_own_baseline,
        no_output_replaces_a_jobs_program,
        shards_cover_each_job_once_and_merge,
        a_slurm_array_task_takes_its_shard,
    ]
}

/// A job in its own folder, which passes if its recipe runs `want` times.
pub fn job(sandbox: &Sandbox, id: &str, want: u32) -> Value {
    let ticks = with(zeros("ticks", "i32", 1), json!({"validate": {"values": [want]}}));
    let (recipe_file, profile_file) = (format!("{id}/recipe.json"), format!("{id}/profile.json"));
    sandbox.write(&format!("{id}/k.cl"), TICK);
    sandbox.write_json(&recipe_file, &recipe("k.cl", &[launch("tick", &[1], &[json!("ticks")])]));
    sandbox.write_json(&profile_file, &profile(&[ticks], &[json!({"validate": true})]));
    json!({"id": id, "recipe": recipe_file, "profile": profile_file, "dir": id})
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn a_script_runs_every_job(sandbox: &Sandbox) {
    let jobs = [job(sandbox, "a", 2), with(job(sandbox, "b", 5), json!({"iterations": 5})), job(sandbox, "c", 2)];
    sandbox.write_json("script.json", &json!({"jobs": jobs}));
    for line in
        ["--script script.json -i 2", "--script script.json -i 2 -t 1 -l 1", "run --script script.json --iterations 2"]
    {
        let report = sandbox.line(&format!("{line} --report -")).succeeds().json();
        assert_eq!(keys(&report["jobs"]), ["a", "b", "c"]);
        assert_eq!(report["jobs"]["b"]["validation"]["status"], "passed");
        assert!(report["jobs"]["b"].get("system").is_none() && report["system"]["real"].is_f64());
    }
}

fn a_bad_job_costs_no_other_and_sets_the_exit_code(sandbox: &Sandbox) {
    let jobs = ["wrong", "lost", "wild", "good"].map(|id| job(sandbox, id, if id == "wrong" { 9 } else { 1 }));
    sandbox.take("lost/k.cl");
    sandbox.write("wild/k.cl", "kernel void tick(volatile global int *ticks) { ticks[100000] = 1; }");
    for (bad, code) in [(1, 1), (2, 2), (3, 3)] {
        sandbox.write_json("script.json", &json!({"jobs": ([&jobs[..bad], &jobs[3..]].concat())}));
        let outcome = sandbox.line("run --script script.json --threads 2 --report -").exits(code);
        let report = outcome.says("job `wrong`: buffer `ticks`").json();
        assert_eq!(keys(&report["jobs"]), ["good", "wrong"]);
        assert_eq!(report["errors"].as_object().map_or(0, |errors| errors.len()), bad - 1);
    }
    sandbox.line("--script script.json").exits(1).says("job `wild`: run 0 (kernel `tick`)").says("job `lost`");
}

fn waiting_for_a_turn_is_no_timeout(sandbox: &Sandbox) {
    let jobs = ["endless", "also", "good"].map(|id| job(sandbox, id, 1));
    for id in ["endless", "also"] {
        sandbox.write(&format!("{id}/k.cl"), "kernel void tick(volatile global int *ticks) { while (!*ticks) {} }");
    }
    sandbox.line("run good/recipe.json good/profile.json").succeeds();
    sandbox.write_json("script.json", &json!({"jobs": jobs}));
    let report = sandbox.line("run --script script.json --queue-limit 1 --timeout 2 --report -").exits(3).json();
    assert_eq!((keys(&report["jobs"]), keys(&report["errors"])), (vec!["good"], vec!["also", "endless"]));
}

fn a_broken_script_runs_nothing(sandbox: &Sandbox) {
    let good = job(sandbox, "a", 1);
    for (jobs, cause) in [
        (json!([good, good]), "the id `a`"),
        (json!([with(good.clone(), json!({"mode": "sideways"}))]), "sideways"),
        (json!([with(good.clone(), json!({"iteratons": 2}))]), "iterations"),
        (json!([]), "empty"),
    ] {
        sandbox.write_json("script.json", &json!({"jobs": jobs}));
        sandbox.line("run --script script.json").exits(2).says("script.json:").says(cause);
        sandbox.line("check script.json").exits(2).says(cause);
    }
}

fn a_script_may_come_from_windows(sandbox: &Sandbox) {
    let spellings = json!({"recipe": ".\\a\\recipe.json", "profile": "a\\profile.json", "dir": "a\\", "mode": "All"});
    sandbox.write_json("script.json", &json!({"version": "1.0", "jobs": [with(job(sandbox, "a", 1), spellings)]}));
    assert_eq!(sandbox.line("run --script script.json").succeeds().stderr, "");
}

fn each_job_writes_files_of_its_own(sandbox: &Sandbox) {
    let jobs = [job(sandbox, "a", 1), with(job(sandbox, "b", 5), json!({"id": "x/b", "iterations": 5}))];
    sandbox.write_json("script.json", &json!({"jobs": jobs}));
    sandbox.line("run --script script.json --save ticks=ticks.bin --trace t.json --html page.html").succeeds();
    for (id, ticks) in [("a", 1i32), ("x_b", 5)] {
        assert_eq!(sandbox.take(&format!("ticks.{id}.bin")), ticks.to_le_bytes());
        assert!(sandbox.take_json(&format!("t.{id}.json"))["traceEvents"].to_string().contains("tick"));
        assert!(sandbox.take(&format!("page.{id}.html")).starts_with(b"<!"));
    }
    sandbox.line("run --script script.json --save absent=f.bin").exits(2).says("job `a`: --save");
    sandbox.line("run --script script.json --trace -").exits(2).says("only one output");
    sandbox.line("run --script script.json --trace t.json --report t.a.json").exits(2).says("two outputs");
}

fn each_job_is_checked_against_its_own_baseline(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    let entry = |id: &str, work| {
        churn(sandbox, &[("only", work)]);
        sandbox.write(&format!("{id}.json"), sandbox.take("recipe.json"));
        json!({"id": id, "recipe": format!("{id}.json"), "profile": "profile.json"})
    };
    let run = |jobs: &[Value], flags: &str| {
        sandbox.write_json("script.json", &json!({"jobs": jobs}));
        sandbox.line(&format!("run --script script.json --device clockwork {flags}"))
    };
    run(&[entry("steady", 20), entry("changed", 10)], "--level layer --report old.json").succeeds();
    let jobs = [entry("steady", 20), entry("changed", 11), entry("added", 30)];
    let outcome = run(&jobs, "--baseline old.json").exits(1).prints("job `steady`:").prints("2 of 3 jobs passed");
    outcome.says("job `changed`: layer `only`").says("regressed by 10.0%").says("job `added` is not checked");
    run(&jobs, "--baseline old.json --max-regression 15").succeeds();
    run(&jobs, "--max-regression 15").exits(2).says("--baseline");
    run(&jobs, "--baseline profile.json").exits(2).says("a script's report");
}

fn no_output_replaces_a_jobs_program(sandbox: &Sandbox) {
    sandbox.write_json("script.json", &json!({"jobs": [job(sandbox, "a", 1)]}));
    sandbox.line("run --script script.json --report a/k.cl").exits(2).says("one of this command's inputs");
    assert_eq!(sandbox.take("a/k.cl"), TICK.as_bytes());
}

fn shards_cover_each_job_once_and_merge(sandbox: &Sandbox) {
    let jobs = [("a", 1), ("b", 9), ("c", 1)].map(|(id, want)| job(sandbox, id, want));
    sandbox.write_json("script.json", &json!({"jobs": jobs}));
    for (index, code) in [0, 1, 0, 0].into_iter().enumerate() {
        sandbox.line(&format!("run --script script.json --shard {index}/4 --report {index}.json")).exits(code);
    }
    sandbox.line("run --script script.json --shard 4/4").exits(2);
    assert_eq!(keys(&sandbox.line("--script script.json --shard 2/4 --report").succeeds().json()["jobs"]), ["c"]);
    let merged = sandbox.line("merge 3.json 2.json 1.json 0.json").exits(1).says("`b`").json();
    assert_eq!(keys(&merged["jobs"]), ["a", "b", "c"]);
    let shard: Value = serde_json::from_slice(&std::fs::read(sandbox.path("0.json")).unwrap()).unwrap();
    assert_eq!(merged["jobs"]["a"], shard["jobs"]["a"]);
    sandbox.line("merge 0.json 2.json 3.json").exits(2).says("[1]");
    sandbox.line("merge 0.json 2.json 3.json --partial -o merged.json").succeeds();
    assert_eq!(sandbox.take_json("merged.json")["missing_shards"], json!([1]));
    sandbox.line("merge script.json").exits(2).says("script.json");
    sandbox.line("merge 0.json --partial -o 0.json").exits(2).says("one of this command's inputs");
    edit(sandbox, "0.json", |report| report["report_version"] = json!(2));
    sandbox.line("merge 0.json --partial").exits(2).says("report_version");
}

fn a_slurm_array_task_takes_its_shard(sandbox: &Sandbox) {
    sandbox.write_json("script.json", &json!({"jobs": (["a", "b", "c"].map(|id| job(sandbox, id, 1)))}));
    for (name, value) in [("ID", "2"), ("MIN", "1"), ("MAX", "2"), ("STEP", "1"), ("COUNT", "2")] {
        sandbox.set_env(&format!("SLURM_ARRAY_TASK_{name}"), value);
    }
    assert_eq!(keys(&sandbox.line("run --script script.json --report -").succeeds().json()["jobs"]), ["b"]);
    sandbox.line("run --script script.json --shard 0/1").succeeds().prints("3 of 3");
}
