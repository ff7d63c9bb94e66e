//! The files that users stored with a release open, whole.

use std::env;
use std::path::Path;

use kernmux_e2e::needs::Need;
use kernmux_e2e::{Sandbox, Trial, Value, install, json, trials};

use super::{RELEASES, copy_in, releases, write_job};
use crate::samples::edit;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        documents_are_read_with_no_warning,
        a_shell_script_runs,
        an_override_file_chooses_the_markers,
        binaries_run,
        reports_are_baselines,
        an_old_shard_merges_with_a_new_one,
    ];
    let x86 = Need::new(cfg!(target_arch = "x86_64"), "the stored binary is for x86-64");
    all.extend(x86.gate(trials![a_binary_counts_its_markers]));
    all
}

/// A key that is no longer known would only draw a warning.
fn documents_are_read_with_no_warning(sandbox: &Sandbox) {
    write_job(sandbox);
    for documents in [
        "recipe.json profile.json",
        "recipe.json legacy-profile.json",
        "every-key-recipe.json every-key-profile.json",
        "script.json",
    ] {
        assert_eq!(sandbox.line(&format!("check {documents}")).succeeds().stderr, "");
    }
}

fn a_shell_script_runs(sandbox: &Sandbox) {
    write_job(sandbox);
    sandbox.set_env("PATH", format!("{}/bin:{}", install::prefix().display(), env::var("PATH").unwrap()));
    sandbox.tool("sh", ["-ex", "commands.sh"]);
}

/// Each of the 8 work-items passes the kernel's prolog and epilog, and comes 11 times to the head of the loop.
const MARKERS_WITHOUT_THE_CALL: u64 = 8 * (2 + 11);

fn an_override_file_chooses_the_markers(sandbox: &Sandbox) {
    write_job(sandbox);
    let options = "-ffunction-marker-count=me -foverride-marker-count-file=overrides.json";
    let outcome = sandbox.run(&["--options", options, "--report", "-"]).succeeds();
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    assert_eq!(outcome.json()["markers"]["total"], MARKERS_WITHOUT_THE_CALL);
}

fn write_job_of_binary(sandbox: &Sandbox, file: &Path) {
    write_job(sandbox);
    copy_in(sandbox, file);
    edit(sandbox, "recipe.json", |recipe| recipe["header"]["programs"] = json!([file.file_name().unwrap().to_str()]));
}

/// Runs the launch that `file` may have a variant for, and then one that needs its general kernel.
pub fn run_binary(sandbox: &Sandbox, file: &Path, device: &str) {
    write_job_of_binary(sandbox, file);
    sandbox.run(&["--device", device]).succeeds().prints("scale 10\n").prints("Validation passed");
    edit(sandbox, "recipe.json", |recipe| recipe["execution"]["runs"][0]["local"] = json!([8]));
    let out = sandbox.saved::<i32>("out", &["--device", device, "--mode", "latency"]);
    assert_eq!(out, [75, 65, 55, 45, 35, 25, 15, 5]);
}

pub fn remove_the_compiler(sandbox: &Sandbox) {
    sandbox.set_env("KERNMUX_CODEGEN", sandbox.path("absent"));
}

fn binaries_run(sandbox: &Sandbox) {
    releases(RELEASES).iter().for_each(|release| run_binary(sandbox, &release.join("spirv.kmx"), "cpu"));
    remove_the_compiler(sandbox);
    releases(RELEASES).iter().for_each(|release| run_binary(sandbox, &release.join("cpu.kmx"), "cpu"));
}

fn a_binary_counts_its_markers(sandbox: &Sandbox) {
    remove_the_compiler(sandbox);
    for release in releases(RELEASES) {
        write_job_of_binary(sandbox, &release.join("markers.kmx"));
        let markers = &sandbox.report(&[])["markers"];
        assert_eq!(markers["total"], MARKERS_WITHOUT_THE_CALL + 8 * 2);
        let site = json!({"function": "times", "kind": "loop", "line": 5, "count": 8 * 11});
        assert!(markers["sites"].as_array().unwrap().iter().any(|own| holds(own, &site)), "{markers}");
    }
}

fn reports_are_baselines(sandbox: &Sandbox) {
    write_job(sandbox);
    for release in releases(RELEASES) {
        for (profile, report) in [("profile.json", "report.json"), ("legacy-profile.json", "legacy-report.json")] {
            copy_in(sandbox, &release.join(report));
            let line = format!("run recipe.json {profile} --baseline {report} --max-regression 1e12");
            let outcome = sandbox.line(&line).succeeds().prints("(all)").prints("mirror");
            assert!(!outcome.stderr.contains("lacks"), "a time in it was not understood: {}", outcome.stderr);
        }
    }
}

fn an_old_shard_merges_with_a_new_one(sandbox: &Sandbox) {
    write_job(sandbox);
    sandbox.line("run --script script.json --shard 1/2 --report new.json").succeeds();
    for release in releases(RELEASES) {
        copy_in(sandbox, &release.join("shard.json"));
        sandbox.line("merge shard.json new.json -o merged.json").exits(2).says("`refused`");
        let (old, merged) = (sandbox.take_json("shard.json"), sandbox.take_json("merged.json"));
        assert!(holds(&merged, &json!({"jobs": old["jobs"], "errors": old["errors"]})), "{merged:#}");
        assert!(merged["system"]["real"].as_f64() >= old["system"]["real"].as_f64());
        assert_eq!(merged["jobs"]["legacy"]["validation"]["status"], "passed");
    }
}

/// Whether `present` is `released`, apart from keys that it has gained.
pub fn holds(present: &Value, released: &Value) -> bool {
    match (present, released) {
        (_, Value::Object(keys)) => keys.iter().all(|(key, old)| present.get(key).is_some_and(|new| holds(new, old))),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => present == released,
    }
}
