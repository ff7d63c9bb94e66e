//! Cross compilation with Intel's real compiler. Nothing runs.

use kernmux_e2e::job::RAMP;
use kernmux_e2e::needs::Need;
use kernmux_e2e::{Outcome, Sandbox, Trial, suite, trial, trials};

use super::{DEVICE, LIBRARY_VARIABLE, needs_intels_tools, write_vector_spirv};
use crate::examples;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        its_devices_are_cross_targets,
        every_cm_option_is_accepted,
        bad_options_are_ordinary_errors,
        bad_programs_are_ordinary_errors,
        cmc_makes_the_spirv_where_it_is_installed,
        a_missing_loader_is_explained,
    ];
    all.extend(suite::cases("classic").into_iter().map(|case| {
        trial(format!("level_zero::ocloc::benchmark_{}_compiles", case.name()), move |sandbox| {
            sandbox.write("k.cl", case.source());
            sandbox.line("compile k.cl --target level-zero:tgllp --target level-zero:dg2 -o k.kmx").succeeds();
            assert_eq!(occurrences(&sandbox.take("k.kmx"), &format!("\0.text.{}\0", case.name())), 2);
        })
    }));
    let has_front_end = kernmux_e2e::needs::find_program("cmc").is_some();
    let without_front_end = Need::new(!has_front_end, "a CM front end is installed");
    all.extend(without_front_end.gate(trials![a_missing_cm_front_end_has_its_own_error]));
    needs_intels_tools().gate(all)
}

fn occurrences(binary: &[u8], text: &str) -> usize {
    binary.windows(text.len()).filter(|window| *window == text.as_bytes()).count()
}

fn compile(sandbox: &Sandbox, file: &str, options: &str) -> Outcome {
    sandbox.kernmux(&["compile", file, "--target", "level-zero:tgllp", "-o", "k.kmx", "--options", options])
}

fn its_devices_are_cross_targets(sandbox: &Sandbox) {
    let listing = sandbox.line("devices --json").succeeds().json();
    let compilers = listing["compilers"].as_array().unwrap();
    for target in ["level-zero:tgllp", "level-zero:dg2", "level-zero:pvc"] {
        assert!(compilers.iter().any(|compiler| compiler["target"] == target), "{target} is not in {listing}");
    }
}

fn every_cm_option_is_accepted(sandbox: &Sandbox) {
    write_vector_spirv(sandbox);
    let build = |options| {
        compile(sandbox, "vc.spv", options).succeeds();
        sandbox.take("k.kmx")
    };
    assert_eq!(occurrences(&build(""), "image_2d_media_block"), 2);
    assert_eq!(occurrences(&build("-vc-codegen -vc-use-plain-2d-images"), "image_2d_media_block"), 1);
    assert!(occurrences(&build("-g"), "debug") > 0);
    assert_eq!(build("-double-GRF"), build("-ze-opt-large-register-file"));
    assert_eq!(build("-no-vector-decomposition"), build("-ze-no-vector-decomposion"));
    build("-fno-jump-tables -ftranslate-legacy-memory-intrinsics");
    let finalizer = "-Xfinalizer '-printregusage -output -nocompaction -noLocalSplit'";
    compile(sandbox, "vc.spv", finalizer).succeeds().says("registers");
}

fn bad_options_are_ordinary_errors(sandbox: &Sandbox) {
    write_vector_spirv(sandbox);
    compile(sandbox, "vc.spv", "-bogus").exits(2).says("-bogus");
    // This one makes the compiler abort.
    compile(sandbox, "vc.spv", "-Xfinalizer -bogus").exits(2).says("-bogus: unrecognized option");
    sandbox.write("k.cl", RAMP);
    compile(sandbox, "k.cl", "-fno-jump-tables").exits(2).says("only to CM");
}

fn bad_programs_are_ordinary_errors(sandbox: &Sandbox) {
    write_vector_spirv(sandbox);
    let whole = sandbox.take("vc.spv");
    sandbox.write("cut.spv", &whole[..whole.len() - 4]);
    compile(sandbox, "cut.spv", "").exits(2).says("cut.spv").says("truncated");
    let cases = [
        ("kernel void k(global int *out) {\n*out = undeclared_thing; }", "k.cl:2"),
        ("int helper(void) { return 1; }", "no kernels"),
        ("int elsewhere(void); kernel void k(global int *out) { *out = elsewhere(); }", "`elsewhere`"),
    ];
    for (source, message) in cases {
        sandbox.write("k.cl", source);
        compile(sandbox, "k.cl", "").exits(2).says(message);
    }
    sandbox.write("k.cl", RAMP);
    sandbox.line("compile k.cl --target spirv -o plain.spv").succeeds();
    compile(sandbox, "plain.spv", "-vc-codegen").exits(2).says("no kernels");
    assert!(!sandbox.path("k.kmx").exists());
}

fn a_missing_cm_front_end_has_its_own_error(sandbox: &Sandbox) {
    examples::copy(sandbox, "vadd", ".cpp");
    compile(sandbox, "vadd.cpp", "").exits(2).says("no CM front end is installed");
}

/// No distribution packages `cmc`, so a script takes its place. It shows the command line, and the step after it.
fn cmc_makes_the_spirv_where_it_is_installed(sandbox: &Sandbox) {
    write_vector_spirv(sandbox);
    examples::copy(sandbox, "vadd", ".cpp");
    let folder = sandbox.path("").display().to_string();
    let cmc = sandbox.write_script("cmc", &format!("echo \"$@\" > {folder}/words\ncp {folder}/vc.spv output.spv"));
    sandbox.set_env("KERNMUX_CMC", cmc);
    compile(sandbox, "vadd.cpp", "-vc-use-plain-2d-images -Qxcm_release").succeeds();
    let words = String::from_utf8(sandbox.take("words")).unwrap();
    assert!(words.contains("-fcmocl -march=TGLLP -m64 -emit-spirv -o output.spv -Qxcm_release"), "{words}");
    assert_eq!(occurrences(&sandbox.take("k.kmx"), "image_2d_media_block"), 1);
}

fn a_missing_loader_is_explained(sandbox: &Sandbox) {
    examples::copy(sandbox, "image", "");
    sandbox.set_env(LIBRARY_VARIABLE, "libno-such-loader.so");
    sandbox.run(DEVICE).exits(2).says("libno-such-loader.so");
    compile(sandbox, "halve.cl", "").succeeds();
}
