//! Building kernels for a job: errors, options, variants and the cache.

use std::fs;

use kernmux_e2e::job::{self, RAMP, filled, zeros};
use kernmux_e2e::{Sandbox, Trial, files, install, json, trials};

use crate::samples::{AFFINE, affine, edit, ramp, use_program};

pub fn trials() -> Vec<Trial> {
    trials![
        a_compile_error_shows_the_source_line,
        options_add_up_and_programs_choose_their_backend,
        options_that_change_no_program_draw_a_warning,
        programs_may_define_the_same_names,
        a_backends_own_kernel_wins,
        compile_takes_no_profile,
        a_warm_run_starts_no_compiler,
        an_edited_header_is_rebuilt,
        a_damaged_cache_is_rebuilt,
        concurrent_runs_share_a_cold_cache,
        many_runs_share_a_few_variants,
        a_compiled_recipe_holds_the_variants_that_its_runs_use,
    ]
}

fn a_compile_error_shows_the_source_line(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("k.cl", "\n\nkernel void ramp(global int *out) { out[0] = stranger; }");
    sandbox.run(&[]).exits(2).says("k.cl:3").says("out[0] = stranger;");
    sandbox.write("k.cl", "kernel void slope(global int *out) {}");
    sandbox.run(&[]).exits(2).says("ramp").says("slope");
}

fn options_add_up_and_programs_choose_their_backend(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("k.cl", format!("#define STEP (A + B + C)\n{RAMP}"));
    let programs =
        json!([{"file": "absent.cu", "backend": "cuda"}, {"file": "k.cl", "backend": "cpu", "options": "-DA=100"}]);
    edit(sandbox, "recipe.json", |recipe| recipe["header"] = json!({"programs": programs, "options": "-DB=20"}));
    assert_eq!(sandbox.saved::<i32>("out", &["--options", "'-DC=(1 + 2)'"])[1], 124);
}

fn options_that_change_no_program_draw_a_warning(sandbox: &Sandbox) {
    ramp(sandbox);
    assert_eq!(sandbox.run(&["--options", "-DSTEP=4"]).succeeds().stderr, "");
    for (target, file, cause) in [("cpu:native", "k.kmx", "is a binary"), ("spirv", "k.spv", "no program is source")] {
        sandbox.line(&format!("compile k.cl --target {target} -o {file}")).succeeds();
        use_program(sandbox, file);
        sandbox.run(&["--options", "-DSTEP=4"]).succeeds().says("`-DSTEP=4` have no effect").says(cause);
    }
    assert_eq!(sandbox.run(&["--options", "-cl-mad-enable"]).succeeds().stderr, "");
}

/// Both kernels define `twice`, and the second also needs the library.
fn programs_may_define_the_same_names(sandbox: &Sandbox) {
    let runs = ["first", "second"].map(|kernel| job::launch(kernel, &[1], &[json!("out")]));
    let twice = "int twice(int x) { return 2 * x; }\n";
    let first = format!("{twice}kernel void first(global int *out) {{ out[0] = twice(1); }}");
    sandbox.job(&first, &runs, &[zeros("out", "i32", 2)], &[]);
    let second = format!("{twice}int five(void);\nkernel void second(global int *out) {{ out[1] = twice(five()); }}");
    sandbox.write("second.cl", &second);
    sandbox.write("library.cl", "int five(void) { return 5; }");
    edit(sandbox, "recipe.json", |recipe| recipe["header"]["programs"] = json!(["k.cl", "library.cl", "second.cl"]));
    assert_eq!(sandbox.saved::<i32>("out", &[]), [2, 10]);
    sandbox.line("compile recipe.json --target cpu:native -o k.kmx").succeeds();

    sandbox.write("second.cl", second.replace("five())", "stranger)"));
    let outcome = sandbox.run(&[]).exits(2);
    assert_eq!(outcome.stderr.matches("undeclared identifier").count(), 1, "{}", outcome.stderr);
    use_program(sandbox, "k.kmx");
    assert_eq!(sandbox.saved::<i32>("out", &[]), [2, 10]);
}

fn a_backends_own_kernel_wins(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("own.cl", format!("#define STEP 5\n{RAMP}"));
    let programs = json!(["k.cl", {"file": "own.cl", "backend": "cpu"}]);
    edit(sandbox, "recipe.json", |recipe| recipe["header"]["programs"] = programs);
    assert_eq!(sandbox.saved::<i32>("out", &[])[1], 6);
}

fn compile_takes_no_profile(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.line("compile recipe.json profile.json --target cpu:native -o k.kmx").exits(2).says("or one recipe");
}

fn a_warm_run_starts_no_compiler(sandbox: &Sandbox) {
    ramp(sandbox);
    let real = install::prefix().join("bin/kernmux-codegen");
    let log = sandbox.path("started");
    let spy = sandbox.write_script("spy", &format!("touch '{}'\nexec '{}' \"$@\"", log.display(), real.display()));
    sandbox.set_env("KERNMUX_CODEGEN", spy);
    sandbox.run(&[]).succeeds();
    sandbox.take("started");
    assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 4, 7, 10]);
    assert!(!log.exists());
}

fn an_edited_header_is_rebuilt(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("k.cl", format!("#include \"outer.h\"\n{RAMP}"));
    sandbox.write("outer.h", "#include \"inner.h\"\n");
    for step in [5, 6] {
        let header = sandbox.write("inner.h", format!("#define STEP {step}\n"));
        fs::File::open(header).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(sandbox.saved::<i32>("out", &[])[1], step + 1);
    }
}

fn a_damaged_cache_is_rebuilt(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.run(&[]).succeeds();
    let files = files::under(sandbox.cache());
    assert!(!files.is_empty());
    for file in files {
        let mut bytes = fs::read(&file).unwrap();
        let half = bytes.len() / 2;
        bytes[half..].reverse();
        fs::remove_file(&file).and_then(|()| fs::write(&file, bytes)).unwrap();
    }
    assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 4, 7, 10]);
}

fn concurrent_runs_share_a_cold_cache(sandbox: &Sandbox) {
    ramp(sandbox);
    std::thread::scope(|scope| {
        for (number, step) in [5, 6, 5, 6].into_iter().enumerate() {
            scope.spawn(move || {
                sandbox
                    .run(&["--options", &format!("-DSTEP={step}"), "--save", &format!("out={number}.bin")])
                    .succeeds();
                assert_eq!(sandbox.take(&format!("{number}.bin"))[4], step + 1);
            });
        }
    });
}

/// How many variants a run compiles or loads, told by the remark that each leaves in the log.
fn remarks(sandbox: &Sandbox, flags: &[&str]) -> usize {
    sandbox.set_env("KERNMUX_LOG", "info");
    sandbox.run(flags).succeeds().stderr.matches("kernel `affine`: ").count()
}

fn many_runs_share_a_few_variants(sandbox: &Sandbox) {
    let runs: Vec<_> = (0..300).map(|shift| affine("a", "a", 1, shift)).collect();
    sandbox.job(AFFINE, &runs, &[zeros("a", "i32", 4)], &[]);
    for flags in [&[][..], &["--no-specialise"]] {
        assert_eq!(sandbox.saved::<i32>("a", flags), [299 * 150; 4]);
    }
    assert!((1..=4).contains(&remarks(sandbox, &[])));
}

fn a_compiled_recipe_holds_the_variants_that_its_runs_use(sandbox: &Sandbox) {
    let bindings = [filled("a", "i32", [1, 2, 3, 4]), zeros("b", "i32", 4)];
    sandbox.job(AFFINE, &[affine("a", "b", 3, 1)], &bindings, &[]);
    sandbox.line("compile recipe.json --target cpu:native -o k.kmx").succeeds();
    let kmx = kernmux_runner::runtime::Kmx::from_bytes(&std::fs::read(sandbox.path("k.kmx")).unwrap()).unwrap();
    let sizes: Vec<_> = kmx.binaries[0].variants.iter().map(|variant| variant.shape.global).collect();
    assert_eq!(sizes, [None, Some([4, 1, 1])]);
    // The second job breaks the variant's conditions.
    for (run, buffer, want) in
        [(affine("a", "b", 3, 1), "b", [4, 7, 10, 13]), (affine("a", "a", 2, 0), "a", [2, 4, 6, 8])]
    {
        sandbox.write_json("recipe.json", &job::recipe("k.kmx", &[run]));
        assert_eq!(sandbox.saved::<i32>(buffer, &[]), want);
    }
}
