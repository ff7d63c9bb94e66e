//! The ways to install kernmux. Each must work from another folder, with nothing of the checkout.

use std::fs;
use std::path::Path;

use kernmux_e2e::{Outcome, Sandbox, Trial, install, needs, trials};

use crate::samples::ramp;

pub fn trials() -> Vec<Trial> {
    let mut all =
        trials![only_the_kernel_compiler_links_llvm, an_install_can_be_moved, a_missing_tool_names_its_package];
    // These build the whole product again, so only `make test` asks for them.
    all.extend(needs::variable("KERNMUX_TEST_PACKAGING").gate(trials![the_release_archive_runs, cargo_install_runs]));
    all
}

fn only_the_kernel_compiler_links_llvm(sandbox: &Sandbox) {
    let plugins = fs::read_dir(install::prefix().join("lib/kernmux")).unwrap().map(|entry| entry.unwrap().path());
    for file in plugins.chain([install::kernmux()]) {
        let libraries = Outcome::of(sandbox.command("ldd").arg(&file)).succeeds().prints("libc.so").stdout;
        assert!(!libraries.contains("LLVM"), "{} links LLVM:\n{libraries}", file.display());
    }
}

fn a_missing_tool_names_its_package(sandbox: &Sandbox) {
    ramp(sandbox);
    for (variable, package) in [("KERNMUX_CLANG", "clang-22"), ("KERNMUX_LLD", "lld-22")] {
        let mut command = sandbox.command(install::kernmux());
        Outcome::of(command.args(["run", "recipe.json", "profile.json"]).env(variable, "/absent"))
            .exits(2)
            .says(package);
    }
}

/// Runs a copy of the demo with the install in `prefix`, and returns its listing.
fn run_with(sandbox: &Sandbox, prefix: &Path) -> Outcome {
    Outcome::of(sandbox.command("cp").arg("-r").arg(install::checkout().join("docs/examples/saxpy")).arg("."))
        .succeeds();
    let kernmux =
        |line: &str| Outcome::of(sandbox.command(prefix.join("bin/kernmux")).args(line.split(' '))).succeeds();
    kernmux("run saxpy/recipe.json saxpy/profile.json --iterations 2").prints("Validation passed on cpu");
    kernmux("devices")
}

fn an_install_can_be_moved(sandbox: &Sandbox) {
    Outcome::of(sandbox.command("cp").arg("-r").arg(install::prefix()).arg("another place")).succeeds();
    run_with(sandbox, &sandbox.path("another place")).prints("another place/lib/kernmux");
}

fn build(command: &mut std::process::Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
}

fn the_release_archive_runs(sandbox: &Sandbox) {
    build(install::build_command("make").arg("dist").arg(format!("ARCHIVE={}", sandbox.path("k.tar.gz").display())));
    fs::create_dir(sandbox.path("unpacked")).unwrap();
    Outcome::of(sandbox.command("tar").args("-xf k.tar.gz --strip-components=1 -C unpacked".split(' '))).succeeds();
    run_with(sandbox, &sandbox.path("unpacked")).prints("unpacked/lib/kernmux/libkernmux_cuda.so");
    assert!(sandbox.path("unpacked/share/man/man1/kernmux.1").exists());
}

fn cargo_install_runs(sandbox: &Sandbox) {
    Outcome::of(sandbox.command("git").args(["clone", "--quiet"]).arg(install::checkout()).arg("clone")).succeeds();
    Outcome::of(sandbox.command("git").args(["-C", "clone", "checkout", "--quiet", "-B", "tested"])).succeeds();
    let mut cargo = install::build_command("cargo");
    cargo.args(["install", "--locked", "--debug", "--git"]).arg(format!("file://{}", sandbox.path("clone").display()));
    build(
        cargo
            .args(["kernmux", "--root"])
            .arg(sandbox.path("root"))
            .arg("--target-dir")
            .arg(sandbox.path("clone/target")),
    );
    fs::remove_dir_all(sandbox.path("clone")).unwrap();
    run_with(sandbox, &sandbox.path("root")).prints("cpu:0");
}
