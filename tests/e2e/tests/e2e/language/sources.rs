//! Programs as people bring them: their files, options and mistakes.

use kernmux_e2e::{Outcome, Sandbox, Trial, job, json, needs, trials};

use crate::samples::use_program;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        printf_follows_the_specification,
        what_is_unsupported_is_refused_by_name,
        sloppy_code_only_warns_unless_warnings_are_errors,
        inline_functions_need_no_other_definition,
        a_long_long_argument_keeps_both_halves,
        a_sub_group_size_that_cannot_be_seen_is_ignored,
        sources_for_devices_without_double_get_float_constants,
        runs_of_every_shape_share_the_programs_variables,
        subnormals_are_flushed_only_on_request,
        sources_may_have_a_byte_order_mark,
        a_header_that_shadows_another_is_noticed,
    ];
    all.extend(needs::program("clang-22").gate(trials![bitcode_runs_unless_it_is_foreign_or_cut_short]));
    all
}

fn ramp_job(sandbox: &Sandbox, source: &str) {
    sandbox.job(source, &[job::launch("ramp", &[3], &["out".into()])], &[job::zeros("out", "i32", 3)], &[]);
}

fn printf_follows_the_specification(sandbox: &Sandbox) {
    ramp_job(
        sandbox,
        r#"kernel void ramp(global int *out) {
            int id = get_global_id(0);
            if (id == 1)
                out[id] = 7 + printf("%+05d %hhu %#lx %2.2v3hlf %v2hhd %-4s|%c%c %e %%\n", id, 257, 1UL << 40,
                                     (float3)(1, 2.5f, -id), (char2)(-3, 4), id ? "on" : "off", 'o', 'k', 1e100);
        }"#,
    );
    sandbox.run(&[]).succeeds().prints("+0001 1 0x10000000000 1.00,2.50,-1.00 -3,4 on  |ok 1.000000e+100 %\n");
    assert_eq!(sandbox.saved::<i32>("out", &[]), [0, 7, 0]);
}

fn what_is_unsupported_is_refused_by_name(sandbox: &Sandbox) {
    for (source, options, named) in [
        ("int twice(int x); kernel void ramp(global int *out) { *out = twice(1); }", "", "k.cl:1: error: twice"),
        ("kernel void ramp(global int *out) { *out = sub_group_elect(); }", "", "sub_group_elect"),
        (
            "kernel void ramp(global int *out) { *out = get_default_queue() != 0; }",
            "-cl-std=CL2.0",
            "get_default_queue",
        ),
        (
            "int lane(void) { return get_sub_group_local_id(); }
             __attribute__((intel_reqd_sub_group_size(8))) kernel void ramp(global int *out) { *out = lane(); }",
            "",
            "sub_group_size(8)",
        ),
        ("kernel void ramp(global int *out) { *out = get_local_linear_id(); }", "-cl-std=CL1.2", "get_local_linear_id"),
        (job::RAMP, "-cl-fast-relaxed-maths", "-cl-fast-relaxed-maths"),
    ] {
        ramp_job(sandbox, source);
        sandbox.run(&["--options", options]).exits(2).says(named);
    }
}

fn sloppy_code_only_warns_unless_warnings_are_errors(sandbox: &Sandbox) {
    ramp_job(sandbox, "kernel void ramp(global int *out) { global int2 *pairs = out; *pairs = 5; }");
    sandbox.run(&[]).succeeds().says("k.cl:1:").says("incompatible pointer types");
    assert_eq!(sandbox.saved::<i32>("out", &[]), [5, 5, 0]);
    sandbox.run(&["--options", "-Werror"]).exits(2).says("incompatible pointer types");
}

fn inline_functions_need_no_other_definition(sandbox: &Sandbox) {
    for qualifiers in ["inline", "inline __attribute__((noinline))", "inline __attribute__((noinline, overloadable))"] {
        let kernel = "kernel void ramp(global int *out) { out[get_global_id(0)] = triple(get_global_id(0)); }";
        ramp_job(sandbox, &format!("{qualifiers} int triple(int x) {{ return 3 * x; }} {kernel}"));
        for options in ["", "-cl-opt-disable"] {
            assert_eq!(sandbox.saved::<i32>("out", &["--options", options]), [0, 3, 6], "{qualifiers} {options}");
        }
    }
}

fn a_long_long_argument_keeps_both_halves(sandbox: &Sandbox) {
    let source = "kernel void k(global long *out, long long wide) { out[0] = wide; out[1] = wide >> 64; }";
    let wide = json!({"type": "bytes", "value": "05000000000000000700000000000000"});
    sandbox.job(source, &[job::launch("k", &[1], &["out".into(), wide])], &[job::zeros("out", "i64", 2)], &[]);
    assert_eq!(sandbox.saved::<i64>("out", &[]), [5, 7]);
}

fn a_sub_group_size_that_cannot_be_seen_is_ignored(sandbox: &Sandbox) {
    ramp_job(sandbox, &job::RAMP.replace("kernel", "__attribute__((intel_reqd_sub_group_size(16))) kernel"));
    assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 4, 7]);
}

fn sources_for_devices_without_double_get_float_constants(sandbox: &Sandbox) {
    let source = "kernel void ramp(global int *out) {
        float2 x = get_global_id(0);
        out[get_global_id(0)] = max((x * 4.0).y, 2.0);
    }";
    ramp_job(sandbox, source);
    sandbox.run(&[]).succeeds().says("-cl-single-precision-constant");
    assert_eq!(sandbox.saved::<i32>("out", &[]), [2, 4, 8]);
    sandbox.run(&["--options", "-Werror"]).exits(2).says("k.cl:3");
    ramp_job(sandbox, &format!("{source} constant double tenth = 0.1;"));
    sandbox.run(&[]).exits(2).says("k.cl:3");
}

fn runs_of_every_shape_share_the_programs_variables(sandbox: &Sandbox) {
    let source = "int items; kernel void count(global int *out) { atomic_max(out, atomic_inc(&items) + 1); }";
    let runs: Vec<_> = (1..=20).map(|items| job::launch("count", &[items], &["out".into()])).collect();
    sandbox.job(source, &runs, &[job::zeros("out", "i32", 1)], &[]);
    assert_eq!(sandbox.saved::<i32>("out", &[]), [210]);
    sandbox.line("compile recipe.json --target cpu:native -o k.kmx").succeeds();
    use_program(sandbox, "k.kmx");
    assert_eq!(sandbox.saved::<i32>("out", &[]), [210]);
}

fn subnormals_are_flushed_only_on_request(sandbox: &Sandbox) {
    ramp_job(sandbox, "kernel void ramp(global int *out) { out[0] = as_int(as_float(out[1] + 8) * 0.5f); }");
    assert_eq!(sandbox.saved::<i32>("out", &[])[0], 4);
    assert_eq!(sandbox.saved::<i32>("out", &["--options", "-cl-denorms-are-zero"])[0], 0);
    let for_arm = "compile k.cl --target cpu:aarch64 --options -cl-denorms-are-zero --snapshot assembly";
    assert_eq!(sandbox.line(for_arm).succeeds().stdout.matches("msr\tFPCR").count(), 2);
}

fn sources_may_have_a_byte_order_mark(sandbox: &Sandbox) {
    let text = format!("\u{feff}// é\n{}", job::RAMP).replace('\n', "\r\n");
    ramp_job(sandbox, "");
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        sandbox.write("k.cl", bytes);
        assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 4, 7]);
    }
}

fn a_header_that_shadows_another_is_noticed(sandbox: &Sandbox) {
    ramp_job(sandbox, &format!("#include \"step.h\"\n{}", job::RAMP));
    sandbox.write("common headers/step.h", "#define STEP 5\n");
    let flags = ["--options", "-I 'common headers'"];
    assert_eq!(sandbox.saved::<i32>("out", &flags), [1, 6, 11]);
    sandbox.write("step.h", "#define STEP 2\n");
    assert_eq!(sandbox.saved::<i32>("out", &flags), [1, 3, 5]);
}

fn bitcode_runs_unless_it_is_foreign_or_cut_short(sandbox: &Sandbox) {
    ramp_job(sandbox, job::RAMP);
    use_program(sandbox, "k.bc");
    let compile = |flags: [&str; 2]| {
        Outcome::of(sandbox.command("clang-22").args(flags).args(["-c", "-emit-llvm", "k.cl", "-o", "k.bc"]))
            .succeeds();
    };
    for level in ["-O0", "-O2"] {
        compile(["--target=spir64", level]);
        assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 4, 7]);
    }
    let whole = sandbox.take("k.bc");
    sandbox.write("k.bc", &whole[..whole.len() / 8 * 4]);
    sandbox.run(&[]).exits(2).says("k.bc: invalid LLVM bitcode");
    compile(["--target=spir", "-O2"]);
    sandbox.run(&[]).exits(2).says("--target=spir64");
}
