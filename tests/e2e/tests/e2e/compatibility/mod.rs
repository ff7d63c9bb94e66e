//! What users and vendors made with an earlier release still works. See `tests/released/README.md`.

mod interface;

use std::fs;
use std::path::{Path, PathBuf};

use kernmux_e2e::{Outcome, Sandbox, Trial, install, json, trials};

use crate::conformance::{add_wrapper_built_on, totals};
use crate::samples::edit;

pub fn trials() -> Vec<Trial> {
    if std::env::var_os("KERNMUX_FREEZE").is_some() {
        return trials![freeze];
    }
    trials![
        released_binaries_run,
        a_released_report_is_a_baseline,
        released_flags_and_keys_exist,
        a_plugin_built_on_a_released_header_conforms,
        a_host_built_on_a_released_header_runs_our_plugins,
    ]
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(install::checkout().join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

/// The folders under `parent` that are named for a version.
fn releases(parent: &str) -> Vec<PathBuf> {
    let is_version = |path: &PathBuf| path.file_name().unwrap().as_encoded_bytes()[0].is_ascii_digit();
    let found: Vec<_> = entries(parent).filter(is_version).collect();
    assert!(!found.is_empty(), "{parent} holds no release; run `make freeze`");
    found
}

fn copy_in(sandbox: &Sandbox, file: &Path) {
    sandbox.write(file.file_name().unwrap().to_str().unwrap(), fs::read(file).unwrap());
}

fn write_job(sandbox: &Sandbox) {
    entries("tests/released/job").for_each(|file| copy_in(sandbox, &file));
}

fn freeze(sandbox: &Sandbox) {
    write_job(sandbox);
    let targets = "--target cpu:x86-64-v2 --target cpu:aarch64 --target cpu:riscv64";
    sandbox.line(&format!("compile recipe.json {targets} -o cpu.kmx")).succeeds();
    sandbox.line("compile mirror.cl --target spirv -o spirv.kmx").succeeds();
    sandbox.run(&["--level", "layer", "--report", "report.json"]).succeeds();
    sandbox.write("interface.txt", String::from_iter(interface::names(sandbox).into_iter().map(|name| name + "\n")));
    let folder = install::checkout().join("tests/released").join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(&folder).unwrap();
    for name in ["cpu.kmx", "spirv.kmx", "report.json", "interface.txt"] {
        fs::write(folder.join(name), sandbox.take(name)).unwrap();
    }
}

fn released_binaries_run(sandbox: &Sandbox) {
    for (file, codegen) in [("spirv.kmx", "bin/kernmux-codegen"), ("cpu.kmx", "absent")] {
        sandbox.set_env("KERNMUX_CODEGEN", install::prefix().join(codegen));
        for release in releases("tests/released") {
            write_job(sandbox);
            copy_in(sandbox, &release.join(file));
            edit(sandbox, "recipe.json", |recipe| recipe["header"]["programs"] = json!([file]));
            sandbox.run(&[]).succeeds().prints("scale 10\n").prints("Validation passed");
            // No variant was made for this launch.
            edit(sandbox, "recipe.json", |recipe| recipe["execution"]["runs"][0]["local"] = json!([8]));
            assert_eq!(sandbox.saved::<i32>("out", &["--mode", "latency"]), [75, 65, 55, 45, 35, 25, 15, 5]);
        }
    }
}

fn a_released_report_is_a_baseline(sandbox: &Sandbox) {
    write_job(sandbox);
    for release in releases("tests/released") {
        copy_in(sandbox, &release.join("report.json"));
        let outcome = sandbox.run(&["--baseline", "report.json", "--max-regression", "1e12"]).succeeds();
        assert!(!outcome.stderr.contains("lacks"), "a time in it was not understood: {}", outcome.stderr);
    }
}

fn released_flags_and_keys_exist(sandbox: &Sandbox) {
    let present = interface::names(sandbox);
    for release in releases("tests/released") {
        let released = fs::read_to_string(release.join("interface.txt")).unwrap();
        let gone: Vec<_> = released.lines().filter(|name| !present.contains(*name)).collect();
        assert!(gone.is_empty(), "these of {} are gone: {gone:#?}", release.display());
    }
}

fn a_plugin_built_on_a_released_header_conforms(sandbox: &Sandbox) {
    for release in releases("sdk/abi/released") {
        add_wrapper_built_on(sandbox, &release);
        sandbox.set_env("QUIRK", "none");
        let groups = "--only transfers:: --only ordering:: --only images::two --only profiler::";
        assert!(totals(&sandbox.line(&format!("conform --device wrapper {groups}")).succeeds())[0] >= 30);
    }
}

fn a_host_built_on_a_released_header_runs_our_plugins(sandbox: &Sandbox) {
    sandbox.write("host.c", include_str!("host.c"));
    for release in releases("sdk/abi/released") {
        let mut build = sandbox.command("cc");
        Outcome::of(build.args(["-Wall", "-Werror", "host.c", "-o", "host", "-ldl", "-I"]).arg(release)).succeeds();
        let plugins = fs::read_dir(install::prefix().join("lib/kernmux")).unwrap().map(|entry| entry.unwrap().path());
        Outcome::of(sandbox.command(sandbox.path("host")).args(plugins)).succeeds().prints("cpu copied: old host\n");
    }
}
