//! The ways to install kernmux. Each must work from another folder, with nothing of the checkout.

use std::fs;
use std::path::Path;

use kernmux_e2e::{Outcome, Sandbox, Trial, files, install, needs, trials};

use crate::samples::ramp;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        only_the_kernel_compiler_links_llvm,
        a_missing_tool_names_its_package,
        an_install_can_be_moved,
        a_link_to_the_program_runs_with_no_home,
    ];
    all.extend(needs::private_mounts().gate(trials![an_install_runs_with_the_checkout_gone]));
    // These build the whole product again, so only `make test` asks for them.
    all.extend(needs::variable("KERNMUX_TEST_PACKAGING").gate(trials![the_release_archive_runs, cargo_install_runs]));
    all
}

fn only_the_kernel_compiler_links_llvm(sandbox: &Sandbox) {
    for file in files::entries(install::plugins()).into_iter().chain([install::kernmux()]) {
        let libraries = sandbox.tool("ldd", [&file]).prints("libc.so").stdout;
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

const DEMO: &str = "run saxpy/recipe.json saxpy/profile.json --iterations 2";
const DEMO_PASSED: &str = "Validation passed on cpu";

fn copy(sandbox: &Sandbox, folder: &Path, name: &str) {
    Outcome::of(sandbox.command("cp").arg("-r").arg(folder).arg(name)).succeeds();
}

fn copy_demo(sandbox: &Sandbox) {
    copy(sandbox, &install::checkout().join("docs/examples/saxpy"), "saxpy");
}

/// Runs a copy of the demo with the install in `prefix`, and returns its listing.
fn run_with(sandbox: &Sandbox, prefix: &Path) -> Outcome {
    copy_demo(sandbox);
    let kernmux =
        |line: &str| Outcome::of(sandbox.command(prefix.join("bin/kernmux")).args(line.split(' '))).succeeds();
    kernmux(DEMO).prints(DEMO_PASSED);
    kernmux("devices")
}

fn an_install_can_be_moved(sandbox: &Sandbox) {
    copy(sandbox, install::prefix(), "another café");
    run_with(sandbox, &sandbox.path("another café")).prints("another café/lib/kernmux");
}

fn a_link_to_the_program_runs_with_no_home(sandbox: &Sandbox) {
    copy_demo(sandbox);
    std::os::unix::fs::symlink(install::kernmux(), sandbox.path("link")).unwrap();
    let mut link = sandbox.command(sandbox.path("link"));
    // Some systems keep clang where only `PATH` leads.
    link.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
    Outcome::of(link.args(DEMO.split(' '))).succeeds().prints(DEMO_PASSED);
}

fn an_install_runs_with_the_checkout_gone(sandbox: &Sandbox) {
    copy(sandbox, install::prefix(), "moved");
    run_with_the_checkout_hidden(sandbox, "moved");
}

fn run_with_the_checkout_hidden(sandbox: &Sandbox, prefix: &str) {
    copy_demo(sandbox);
    let script = format!(r#"mount -t tmpfs empty "$0" && {prefix}/bin/kernmux {DEMO}"#);
    let mut hidden = sandbox.command("unshare");
    hidden.env_remove("KERNMUX_CODEGEN");
    Outcome::of(hidden.args(["-rm", "sh", "-c", &script]).arg(install::checkout())).succeeds().prints(DEMO_PASSED);
}

fn build(command: &mut std::process::Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
}

fn the_release_archive_runs(sandbox: &Sandbox) {
    build(install::build_command("make").arg("dist").arg(format!("ARCHIVE={}", sandbox.path("k.tar.gz").display())));
    fs::create_dir(sandbox.path("unpacked")).unwrap();
    sandbox.tool("tar", "-xf k.tar.gz --strip-components=1 -C unpacked".split(' '));
    run_with(sandbox, &sandbox.path("unpacked")).prints("unpacked/lib/kernmux/libkernmux_cuda.so");
    assert!(sandbox.path("unpacked/share/man/man1/kernmux.1").exists());
    if needs::private_mounts().is_met() {
        run_with_the_checkout_hidden(sandbox, "unpacked");
    }
}

fn cargo_install_runs(sandbox: &Sandbox) {
    Outcome::of(sandbox.command("git").args(["clone", "--quiet"]).arg(install::checkout()).arg("clone")).succeeds();
    sandbox.tool("git", ["-C", "clone", "checkout", "--quiet", "-B", "tested"]);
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
