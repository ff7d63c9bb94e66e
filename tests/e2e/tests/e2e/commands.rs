//! The commands that a new user tries first.

use std::fs;

use kernmux_e2e::job::{RAMP, npy};
use kernmux_e2e::{Outcome, Sandbox, Trial, install, json, trials};

use crate::samples::{column, edit, ramp, tick};

const SAXPY: &str = include_str!("../../../../docs/examples/saxpy/saxpy.cl");

pub fn trials() -> Vec<Trial> {
    trials![
        every_example_passes,
        a_wrong_result_exits_1_with_the_values_and_a_report,
        a_kernel_file_runs_with_arguments,
        a_kernel_file_needs_its_flags,
        init_writes_a_job_that_runs_and_overwrites_nothing,
        save_writes_npy_or_raw_bytes,
        outputs_that_cannot_be_written_are_refused_first,
        a_report_on_stdout_is_alone_there,
        check_reads_only_the_documents,
        a_missing_device_is_never_a_fallback,
        devices_lists_a_bad_plugin_and_hides_nothing,
        usage_errors_exit_2,
        a_result_that_cannot_be_printed_is_an_error,
        a_log_filter_leaves_other_modules_at_warnings,
        completions_and_the_man_page_know_every_command,
    ]
}

fn every_example_passes(sandbox: &Sandbox) {
    let folders = fs::read_dir(install::checkout().join("docs/examples")).unwrap().map(|entry| entry.unwrap().path());
    let mut passed = 0;
    for folder in folders.filter(|folder| folder.join("recipe.json").exists()) {
        let [recipe, profile] = ["recipe.json", "profile.json"].map(|name| folder.join(name).display().to_string());
        assert_eq!(sandbox.kernmux(&["check", &recipe, &profile]).succeeds().stderr, "");
        // Examples that name another device or a library to build have tests of their own.
        let text = [&recipe, &profile].map(|file| fs::read_to_string(file).unwrap()).concat();
        if !["\"device\"", "\"library_name\"", "\"xclbin\""].iter().any(|key| text.contains(key)) {
            sandbox
                .kernmux(&["run", &recipe, &profile, "--iterations", "2"])
                .succeeds()
                .prints("Validation passed on cpu");
            passed += 1;
        }
    }
    assert!(passed > 0);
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

fn a_kernel_file_runs_with_arguments(sandbox: &Sandbox) {
    sandbox.write("two.cl", format!("{RAMP}{SAXPY}"));
    sandbox.write("x.npy", npy("<f4", &[1f32, 2.0, 3.0]));
    sandbox.write("right.npy", npy("<f4", &[2.5f32, 5.0, 7.5]));
    sandbox.write("near.npy", npy("<f4", &[2.5f32, 5.0, 7.6]));
    let run = "run two.cl --kernel saxpy --global 8 --local 4 --arg n=3 --arg 1=2.5 --arg x=x.npy --arg y=zeros:3";
    sandbox.line(&format!("{run} --expect y=right.npy")).succeeds();
    sandbox.line(&format!("{run} --expect y=near.npy")).exits(1).says("y[2]");
    sandbox.line(&format!("{run} --expect y=near.npy --mode throughput")).exits(1).prints("Average Throughput");
    sandbox.line(&format!("{run} --expect y=near.npy --atol 0.2")).succeeds();
}

fn a_kernel_file_needs_its_flags(sandbox: &Sandbox) {
    sandbox.write("two.cl", format!("{RAMP}{SAXPY}"));
    sandbox.line("run two.cl").exits(2).says("--global");
    sandbox.line("run two.cl --global 4 --arg out=zeros:4").exits(2).says("ramp").says("saxpy");
    sandbox.line("run two.cl --global 4 --kernel ramp").exits(2).says("out");
    sandbox.line("run two.cl --global 4 --kernel ramp --arg ouy=zeros:4").exits(2).says("ouy");
    sandbox.line("run two.cl --global 4 --kernel ramp --arg out=absent.bin").exits(2).says("no such file");
}

fn init_writes_a_job_that_runs_and_overwrites_nothing(sandbox: &Sandbox) {
    sandbox.write("saxpy.cl", SAXPY);
    sandbox.line("init saxpy.cl -o made").succeeds();
    sandbox.line("run made/recipe.json made/profile.json").succeeds();
    sandbox.write("recipe.json", "mine");
    sandbox.line("init saxpy.cl").exits(2).says("recipe.json");
    assert_eq!(sandbox.take("recipe.json"), b"mine");
}

fn save_writes_npy_or_raw_bytes(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.run(&["--save", "out=out.npy", "--save", "out=out.bin"]).succeeds();
    let (file, raw) = (sandbox.take("out.npy"), sandbox.take("out.bin"));
    assert_eq!(raw, bytemuck::cast_slice::<i32, u8>(&[1, 4, 7, 10]));
    assert!(file.starts_with(b"\x93NUMPY") && file.ends_with(&raw) && String::from_utf8_lossy(&file).contains("<i4"));
}

fn outputs_that_cannot_be_written_are_refused_first(sandbox: &Sandbox) {
    ramp(sandbox);
    for (flags, cause) in [
        (["--save", "absent=x.bin"], "absent"),
        (["--report", "nowhere/r.json"], "no folder nowhere"),
        (["--html", "."], "it is a folder"),
    ] {
        assert_eq!(sandbox.run(&flags).exits(2).says(cause).stdout, "");
    }
    sandbox.run(&["--report", "/dev/full", "--save", "out=out.bin"]).exits(2).says("/dev/full");
    assert_eq!(sandbox.take("out.bin").len(), 16);
}

fn a_report_on_stdout_is_alone_there(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[json!({"mode": "latency", "iterations": 2})]);
    sandbox.write("k.cl", r#"kernel void tick(global int *ticks) { printf("tick %d\n", ticks[0]++); }"#);
    sandbox.run(&[]).succeeds().prints("tick 1").prints("Average Latency (us): ");
    assert_eq!(sandbox.run(&["--report", "-"]).succeeds().says("tick 1").json()["report_version"], 1);
}

fn check_reads_only_the_documents(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.take("k.cl");
    sandbox.line("check recipe.json profile.json").succeeds();
    sandbox.line("check profile.json").succeeds();
    edit(sandbox, "recipe.json", |recipe| recipe["resources"]["buffers"] = json!([]));
    sandbox.line("check recipe.json").exits(2).says("recipe.json").says("out");
}

fn a_missing_device_is_never_a_fallback(sandbox: &Sandbox) {
    ramp(sandbox);
    assert_eq!(sandbox.report(&["--device", "cpu:0"])["device"]["backend"], "cpu");
    sandbox.run(&["--device", "abacus"]).exits(2).says("abacus");
    sandbox.run(&["--device", "cpu:no such model"]).exits(2).says("no such model");
}

fn devices_lists_a_bad_plugin_and_hides_nothing(sandbox: &Sandbox) {
    sandbox.write("plugins/libjunk.so", b"\x7fELF and no more");
    sandbox.set_env("KERNMUX_PLUGIN_PATH", sandbox.path("plugins"));
    let listing = sandbox.line("devices --json").succeeds().json();
    assert!(column(&listing["devices"], "backend").as_array().unwrap().contains(&json!("cpu")));
    assert!(listing["plugins"][0]["path"].as_str().unwrap().ends_with("libjunk.so"));
    assert!(listing["plugins"][0]["error"].is_string());
    sandbox.line("devices").succeeds().prints("cpu:0").prints("libjunk.so");
    ramp(sandbox);
    sandbox.run(&[]).succeeds();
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

fn a_result_that_cannot_be_printed_is_an_error(sandbox: &Sandbox) {
    for command in ["devices --json", "schema recipe", "man", "completions bash", "compile --list-stages"] {
        let script = format!("\"$0\" {command} > /dev/full");
        Outcome::of(sandbox.command("sh").args(["-c", &script]).arg(install::kernmux())).exits(2).says("stdout");
    }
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
