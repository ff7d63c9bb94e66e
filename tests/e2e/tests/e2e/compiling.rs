//! `kernmux compile`: binaries made ahead of time, and snapshots.

use kernmux_e2e::job::{RAMP, with};
use kernmux_e2e::{Sandbox, Trial, Value, json, suite, trials};

use crate::samples::{edit, ramp, use_program};

const FOREIGN: &str = if cfg!(target_arch = "riscv64") { "cpu:aarch64" } else { "cpu:riscv64" };

pub fn trials() -> Vec<Trial> {
    trials![
        a_binary_runs_with_no_source_and_no_compiler,
        a_foreign_or_damaged_binary_is_refused,
        spirv_output_is_plain_and_runs,
        spirv_says_that_it_keeps_subnormals,
        several_sources_link,
        the_same_source_gives_the_same_bytes,
        contexts_that_build_a_kernel_differently_share_no_file,
        a_killed_compiler_is_no_fault_of_the_input,
        a_format_named_by_an_extension_is_source_everywhere,
        a_failed_compile_writes_nothing,
        targets_are_listed,
        every_listed_stage_can_be_snapshot,
    ]
}

fn a_binary_runs_with_no_source_and_no_compiler(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox
        .line(&format!("compile k.cl --target {FOREIGN} --target cpu:native --options -DSTEP=5 -o k.kmx"))
        .succeeds();
    sandbox.line("compile recipe.json --target cpu:native --options -DSTEP=5 -o recipe.kmx").succeeds();
    sandbox.take("k.cl");
    sandbox.set_env("KERNMUX_CODEGEN", "/nonexistent");
    sandbox.set_env("KERNMUX_CACHE_DIR", sandbox.path("cold"));
    for program in ["k.kmx", "recipe.kmx"] {
        use_program(sandbox, program);
        assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 6, 11, 16]);
    }
}

fn a_foreign_or_damaged_binary_is_refused(sandbox: &Sandbox) {
    ramp(sandbox);
    use_program(sandbox, "k.kmx");
    sandbox.line(&format!("compile k.cl --target {FOREIGN} -o k.kmx")).succeeds();
    sandbox.run(&[]).exits(2).says("k.kmx").says(FOREIGN);
    sandbox.line("compile k.cl --target cpu:native -o k.kmx").succeeds();
    let whole = sandbox.take("k.kmx");
    sandbox.write("k.kmx", &whole[..whole.len() / 2]);
    sandbox.run(&[]).exits(2).says("k.kmx");
}

fn spirv_output_is_plain_and_runs(sandbox: &Sandbox) {
    ramp(sandbox);
    use_program(sandbox, "k.spv");
    sandbox.line("compile k.cl --target spirv -o k.spv").succeeds();
    assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 4, 7, 10]);
    let module = sandbox.take("k.spv");
    assert_eq!(module[..4], 0x0723_0203_u32.to_le_bytes());
    sandbox.write("k.spv", &module[..module.len() - 4]);
    sandbox.run(&[]).exits(2).says("k.spv");
}

fn spirv_says_that_it_keeps_subnormals(sandbox: &Sandbox) {
    sandbox.write("k.cl", RAMP);
    sandbox.line("compile k.cl --target spirv --options -cl-denorms-are-zero -o k.kmx").succeeds().says("subnormals");
}

fn contexts_that_build_a_kernel_differently_share_no_file(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("twin.cl", format!("#define STEP 9\n{RAMP}"));
    sandbox.write("library.cl", "int unused(void) { return 8; }");
    let compile = |second: Value| {
        edit(sandbox, "recipe.json", |recipe| {
            recipe["resources"]["hwctxs"] = json!([with(second, json!({"name": "second"}))]);
            recipe["resources"]["kernels"] =
                json!([{"name": "ramp", "hwctx": "header"}, {"name": "own", "instance": "ramp", "hwctx": "second"}]);
        });
        sandbox.line("compile recipe.json --target cpu:native -o k.kmx")
    };
    compile(json!({"programs": ["k.cl"], "options": "-DSTEP=2"})).exits(2).says("hwctxs[0]").says("kernel `ramp`");
    compile(json!({"programs": ["twin.cl"]})).exits(2).says("a file for each");
    compile(json!({"programs": ["library.cl", "k.cl"]})).succeeds();
}

fn a_killed_compiler_is_no_fault_of_the_input(sandbox: &Sandbox) {
    ramp(sandbox);
    // From the last step to the first, so that each hides the one before.
    for variable in ["KERNMUX_LLD", "KERNMUX_CLANG", "KERNMUX_CODEGEN"] {
        sandbox.set_env("KERNMUX_CACHE_DIR", sandbox.path(&format!("{variable}.cache")));
        for (signal, code) in [("KILL", 3), ("ABRT", 2)] {
            sandbox.set_env(variable, sandbox.write_script(variable, &format!("ulimit -c 0; kill -{signal} $$")));
            sandbox.run(&[]).exits(code).says(&format!("SIG{signal}"));
        }
    }
}

fn several_sources_link(sandbox: &Sandbox) {
    ramp(sandbox);
    use_program(sandbox, "k.kmx");
    sandbox.write("k.cl", format!("int step_size(void);\n#define STEP step_size()\n{RAMP}"));
    sandbox.write("library.cl", "int step_size(void) { return 8; }");
    sandbox.line("compile k.cl library.cl --target cpu:native -o k.kmx").succeeds();
    assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 9, 17, 25]);
}

fn the_same_source_gives_the_same_bytes(sandbox: &Sandbox) {
    for case in suite::cases("everyday") {
        case.write_job(sandbox, "cpu");
        let [first, second] = ["first", "second"].map(|cache| {
            sandbox.set_env("KERNMUX_CACHE_DIR", sandbox.path(cache));
            sandbox.line("compile recipe.json --target cpu:x86-64-v3 --target cuda:sm_80 -o k.kmx").succeeds();
            sandbox.take("k.kmx")
        });
        assert!(first == second, "two compilations of {} differ", case.name());
    }
}

/// As a vendor's own language is.
fn a_format_named_by_an_extension_is_source_everywhere(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("k.opencl-c", RAMP);
    use_program(sandbox, "k.opencl-c");
    for line in [
        "run recipe.json profile.json",
        "run k.opencl-c --device cpu --global 4 --arg out=zeros:4",
        "init k.opencl-c --device cpu -o job",
        "compile k.opencl-c --target cpu:native -o k.kmx",
        "compile recipe.json --target cpu:native -o k.kmx",
    ] {
        sandbox.line(line).succeeds();
    }
}

fn a_failed_compile_writes_nothing(sandbox: &Sandbox) {
    sandbox.write("k.cl", RAMP);
    sandbox.write("k.kmx", "old");
    sandbox.line("compile k.cl --target cpu:abacus -o k.kmx").exits(2).says("abacus");
    sandbox.line("compile k.cl --target cpu:native --options -DSTEP=stranger -o k.kmx").exits(2).says("stranger");
    std::fs::File::create(sandbox.path("huge.cl")).unwrap().set_len(3 << 30).unwrap();
    sandbox.line("compile huge.cl --target cpu:native -o k.kmx").exits(2).says("limit of 2048 MiB");
    sandbox.line("compile k.cl --target cpu:native -o k.cl").exits(2).says("k.cl");
    assert_eq!((sandbox.take("k.kmx"), sandbox.take("k.cl")), (b"old".into(), RAMP.into()));
}

fn targets_are_listed(sandbox: &Sandbox) {
    sandbox.line("compile --list-targets").succeeds().prints("cpu:native").prints(FOREIGN).prints("spirv");
    let listing = sandbox.line("devices --json").succeeds().json();
    let cross =
        |target: &str| listing["compilers"].as_array().unwrap().iter().find(|entry| entry["target"] == target).cloned();
    assert_eq!(
        (&cross(FOREIGN).unwrap()["cross"], &cross("cpu:native").unwrap()["cross"]),
        (&json!(true), &json!(false))
    );
}

fn every_listed_stage_can_be_snapshot(sandbox: &Sandbox) {
    sandbox.write("k.cl", RAMP);
    let stages = sandbox.line("compile --list-stages").succeeds().stdout;
    assert!(stages.lines().count() >= 2);
    for stage in stages.lines().filter_map(|line| line.split_whitespace().next()) {
        sandbox.line(&format!("compile k.cl --target cpu:native --snapshot {stage}")).succeeds().prints("ramp");
    }
    sandbox.line("compile k.cl --target cpu:native --snapshot dusk").exits(2).says("dusk");
}
