//! The files that commands write, and what they refuse to write.

use kernmux_e2e::{Outcome, Sandbox, Trial, install, json, trials};

use crate::samples::{ramp, tick};

pub fn trials() -> Vec<Trial> {
    trials![
        save_writes_npy_or_raw_bytes,
        outputs_that_cannot_be_written_are_refused_first,
        no_output_replaces_a_document_or_another_output,
        no_output_replaces_a_header,
        only_a_saved_buffer_replaces_data_and_only_a_report_a_baseline,
        a_report_on_stdout_is_alone_there,
        a_result_that_cannot_be_printed_is_an_error,
    ]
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
        (["--report", "out/"], "the name of a folder"),
    ] {
        assert_eq!(sandbox.run(&flags).exits(2).says(cause).stdout, "");
    }
    sandbox.run(&["--report", "/dev/full", "--save", "out=out.bin"]).exits(2).says("/dev/full");
    assert_eq!(sandbox.take("out.bin").len(), 16);
}

fn no_output_replaces_a_document_or_another_output(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[]);
    sandbox.run(&["--report", "./profile.json"]).exits(2).says("one of this command's inputs");
    sandbox.line("--recipe recipe.json -p profile.json -r recipe.json").exits(1).says("one of this command's inputs");
    for line in ["run recipe.json --report", "compare recipe.json --html", "compile recipe.json --target spirv -o"] {
        sandbox.line(&format!("{line} k.cl")).exits(2).says("one of this command's inputs");
    }
    sandbox.write_json("script.json", &json!({"jobs": [{"id": "a", "recipe": "recipe.json"}]}));
    sandbox.line("run --script script.json --report recipe.json").exits(2).says("one of this command's inputs");
    sandbox.run(&["--report", "out.json", "--trace", "./out.json"]).exits(2).says("two outputs");
    sandbox.run(&["--report", "/dev/null", "--trace", "/dev/null"]).succeeds();
}

fn no_output_replaces_a_header(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[]);
    sandbox.write("step.h", "#define STEP 1");
    sandbox.write("k.cl", "#include \"step.h\"\nkernel void tick(global int *ticks) { ticks[0] += STEP; }");
    sandbox
        .write_json("script.json", &json!({"jobs": [{"id": "a", "recipe": "recipe.json", "profile": "profile.json"}]}));
    for line in
        ["run recipe.json profile.json --report", "run --script script.json --report", "compile k.cl --target spirv -o"]
    {
        sandbox.line(&format!("{line} step.h")).exits(2).says("one of this command's inputs");
    }
    for (body, code) in [("(global int *ticks) { ticks[1 << 16] = STEP; }", 3), ("(float too, float many) {}", 2)] {
        sandbox.write("k.cl", format!("#include \"step.h\"\nkernel void tick{body}"));
        let outcome = sandbox.line("run --script script.json --report step.h").exits(code);
        outcome.says("1 of 1 jobs failed").says("one of this command's inputs");
    }
    assert_eq!(sandbox.take("step.h"), b"#define STEP 1");
}

fn only_a_saved_buffer_replaces_data_and_only_a_report_a_baseline(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.run(&["--save", "out=first.npy", "--save", "out=want.npy", "--report", "old.json"]).succeeds();
    let run = |flags: &str| sandbox.line(&format!("run k.cl --global 4 --arg out=first.npy {flags}"));
    for flags in
        ["--expect out=want.npy --save out=want.npy", "--report first.npy", "--baseline old.json --html old.json"]
    {
        run(flags).exits(2).says("one of this command's inputs");
    }
    run("--save out=first.npy").succeeds();
    sandbox.run(&["--baseline", "old.json", "--max-regression", "1e12", "--report", "old.json"]).succeeds();
}

fn a_report_on_stdout_is_alone_there(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[json!({"mode": "latency", "iterations": 2})]);
    sandbox.write("k.cl", r#"kernel void tick(global int *ticks) { printf("tick %d\n", ticks[0]++); }"#);
    sandbox.run(&[]).succeeds().prints("tick 1").prints("Average Latency (us): ");
    assert_eq!(sandbox.run(&["--report", "-"]).succeeds().says("tick 1").json()["report_version"], 1);
}

fn a_result_that_cannot_be_printed_is_an_error(sandbox: &Sandbox) {
    for command in ["devices --json", "schema recipe", "man", "completions bash", "compile --list-stages"] {
        let script = format!("\"$0\" {command} > /dev/full");
        Outcome::of(sandbox.command("sh").args(["-c", &script]).arg(install::kernmux())).exits(2).says("stdout");
    }
}
