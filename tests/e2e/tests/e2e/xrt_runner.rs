//! kernmux with no command, where it takes the flags of `xrt-runner`.

use kernmux_e2e::{Sandbox, Trial, json, trials};

use crate::samples::{column, tick};
use crate::scripts::job;

const DOCUMENTS: &str = "--recipe recipe.json --profile profile.json";

pub fn trials() -> Vec<Trial> {
    trials![
        flags_select_and_override,
        lines_are_printed_to_the_letter,
        failures_all_exit_1,
        the_artifact_folder_depends_on_the_form,
    ]
}

fn flags_select_and_override(sandbox: &Sandbox) {
    tick(sandbox, json!({"validate": {"values": [7]}}), &[json!({"mode": "latency"}), json!({"mode": "validate"})]);
    let report =
        sandbox.line("--recipe recipe.json -p profile.json -r -i 7 -m validate --nopoll --nommap").succeeds().json();
    assert_eq!(column(&report["executions"], "iterations"), json!([7]));
    sandbox.line(&format!("{DOCUMENTS} --colour red -i 0 -m latency")).succeeds().says("--colour red");
    sandbox.line("-help").succeeds().prints("--queue-limit");
}

fn lines_are_printed_to_the_letter(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[json!({"name": "timed", "mode": "latency"}), json!({"verbose": false})]);
    let stdout = sandbox.line(&format!("{DOCUMENTS} --report report.json")).succeeds().stdout;
    let elapsed = &sandbox.take_json("report.json")["executions"][0]["cpu"]["elapsed"];
    assert_eq!(
        stdout,
        format!("Execution profile: timed\nElapsed time (us): {elapsed}\nAverage Latency (us): {elapsed}\n")
    );
}

fn failures_all_exit_1(sandbox: &Sandbox) {
    tick(sandbox, json!({"validate": {"values": [2]}}), &[json!({"mode": "validate"})]);
    sandbox.line(DOCUMENTS).exits(1).says("ticks");
    sandbox.line("--recipe absent.json --profile profile.json").exits(1).says("absent.json");
    sandbox.line("--recipe recipe.json").exits(1).says("--profile");
    sandbox.line("--replay capture.bin").exits(1).says("not supported");
}

fn the_artifact_folder_depends_on_the_form(sandbox: &Sandbox) {
    job(sandbox, "sub", 1);
    sandbox.line("run sub/recipe.json sub/profile.json").succeeds();
    sandbox.line("--recipe sub/recipe.json --profile sub/profile.json").exits(1).says("k.cl");
    sandbox.line("--recipe sub/recipe.json --profile sub/profile.json --dir sub").succeeds();
}
