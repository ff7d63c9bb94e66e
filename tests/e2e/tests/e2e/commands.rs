//! The commands that a new user tries first.

use kernmux_e2e::job::RAMP;
use kernmux_e2e::{Sandbox, Trial, files, install, json, trials};

use crate::samples::{column, edit, ramp, tick};

pub fn trials() -> Vec<Trial> {
    trials![
        every_example_passes,
        a_wrong_result_exits_1_with_the_values_and_a_report,
        check_reads_only_the_documents,
        a_missing_device_is_never_a_fallback,
        usage_errors_exit_2,
        a_log_filter_leaves_other_modules_at_warnings,
        completions_and_the_man_page_know_every_command,
    ]
}

fn every_example_passes(sandbox: &Sandbox) {
    let mut folders = files::entries(install::checkout().join("docs/examples"));
    folders.retain(|path| path.is_dir());
    assert!(!folders.is_empty());
    for folder in folders {
        let [recipe, profile] = ["recipe.json", "profile.json"].map(|name| folder.join(name).display().to_string());
        assert_eq!(sandbox.kernmux(&["check", &recipe, &profile]).succeeds().stderr, "");
        sandbox.kernmux(&["run", &recipe, &profile, "--iterations", "2"]).succeeds().prints("Validation passed on cpu");
    }
}

fn a_wrong_result_exits_1_with_the_values_and_a_report(sandbox: &Sandbox) {
    ramp(sandbox);
    edit(sandbox, "profile.json", |profile| {
        profile["bindings"][0]["validate"] = json!({"values": [1, 5, 7, 90]});
        profile["executions"] = json!([{"mode": "validate"}]);
    });
    let outcome = sandbox.run(&["--report", "report.json"]).exits(1);
    outcome.says("2 of 4").says("out[1] is 4, expected 5").says("out[3] is 10, expected 90");
    let validation = &sandbox.take_json("report.json")["validation"];
    assert_eq!((&validation["status"], column(&validation["failures"], "first_index")), (&json!("failed"), json!([1])));
}

fn check_reads_only_the_documents(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.take("k.cl");
    sandbox.line("check recipe.json profile.json").succeeds();
    sandbox.line("check profile.json").succeeds();
    edit(sandbox, "recipe.json", |recipe| recipe["resources"]["buffers"] = json!([]));
    sandbox.line("check recipe.json").exits(2).says("recipe.json").says("`out`");
}

fn a_missing_device_is_never_a_fallback(sandbox: &Sandbox) {
    ramp(sandbox);
    assert_eq!(sandbox.report(&["--device", "cpu:0"])["device"]["backend"], "cpu");
    sandbox.run(&["--device", "abacus"]).exits(2).says("abacus");
    sandbox.run(&["--device", "cpu:no such model"]).exits(2).says("no such model");
}

fn usage_errors_exit_2(sandbox: &Sandbox) {
    ramp(sandbox);
    for line in ["", "walk", "run", "run recipe.json --iterations 0", "run recipe.json --max-regression 5"] {
        sandbox.line(line).exits(2);
    }
    sandbox.run(&["--mode", "sideways"]).exits(2).says("sideways");
    sandbox.line("recipe.json profile.json").exits(2).says("kernmux run recipe.json");
    sandbox.write("k.opencl", RAMP);
    sandbox.line("compile k.opencl --target spirv -o k.spv").exits(2).says("k.opencl is taken for a recipe");
    sandbox.line("--version").succeeds().prints("kernmux ");
}

fn a_log_filter_leaves_other_modules_at_warnings(sandbox: &Sandbox) {
    tick(sandbox, json!({"zebra": 1}), &[]);
    sandbox.set_env("KERNMUX_LOG", "another_module=debug");
    assert_eq!(sandbox.run(&[]).succeeds().says("zebra").stderr.lines().count(), 1);
}

fn completions_and_the_man_page_know_every_command(sandbox: &Sandbox) {
    for line in ["completions bash", "completions zsh", "completions fish", "man"] {
        let text =
            sandbox.line(line).succeeds().prints("compare").prints("conform").prints("shard").prints("throughput");
        assert!(!text.stdout.contains("try-plugin"), "{line}");
    }
}
