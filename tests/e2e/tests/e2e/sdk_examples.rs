//! The SDK's examples, built outside the workspace and dropped into a plugin folder, as a vendor would.

use std::path::{Path, PathBuf};

use kernmux_e2e::{Outcome, Sandbox, Trial, install, json, trials};

use crate::samples::{ramp, use_program};
use crate::{c_plugin, conformance};

pub fn trials() -> Vec<Trial> {
    trials![the_c_backend_runs_a_profile, the_rust_backend_runs_a_profile, the_cross_compiler_gets_opencl_c]
}

fn example(name: &str) -> PathBuf {
    install::checkout().join("sdk/examples").join(name)
}

fn read(path: PathBuf) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// A copy of the checkout's SDK as a later release would have it: the ABI's crate has a higher minor version.
fn later_sdk(sandbox: &Sandbox) -> PathBuf {
    let workspace = read(install::checkout().join("Cargo.toml"));
    let lines = workspace.lines().map(|line| if line.starts_with("members") { "members = ['sdk/rust']" } else { line });
    sandbox.write("later/Cargo.toml", lines.collect::<Vec<_>>().join("\n"));
    std::fs::create_dir(sandbox.path("later/sdk")).unwrap();
    let crates = ["sdk/abi", "sdk/rust"].map(|folder| install::checkout().join(folder));
    Outcome::of(sandbox.command("cp").arg("-r").args(crates).arg("later/sdk")).succeeds();
    let manifest = read(sandbox.path("later/sdk/abi/Cargo.toml"));
    assert!(manifest.contains("\nversion = \"1."));
    sandbox.write("later/sdk/abi/Cargo.toml", manifest.replace("\nversion = \"1.", "\nversion = \"1.9"));
    sandbox.path("later")
}

/// Builds a copy of an example crate on the SDK under `root`, into the sandbox's plugin path.
fn add_rust_plugin(sandbox: &Sandbox, root: &Path, folder: &str, name: &str) {
    let sdk = root.join("sdk/rust");
    let manifest = read(example(folder).join("Cargo.toml")).replace("../../rust", sdk.to_str().unwrap());
    let manifest = sandbox.write("crate/Cargo.toml", manifest);
    sandbox.write("crate/src/lib.rs", read(example(folder).join("src/lib.rs")));
    sandbox.write("crate/Cargo.lock", read(install::checkout().join("Cargo.lock")));
    let target = install::target_dir().join("sdk-examples");
    let mut build = install::build_command("cargo");
    build.args(["build", "--offline", "--config", "profile.dev.debug=false", "--manifest-path"]).arg(manifest);
    Outcome::of(build.arg("--target-dir").arg(&target)).succeeds();
    let library = format!("libkernmux_{name}.so");
    sandbox.write(&format!("plugins/{library}"), std::fs::read(target.join("debug").join(&library)).unwrap());
    sandbox.set_env("KERNMUX_PLUGIN_PATH", sandbox.path("plugins"));
}

/// Runs an example's own job, on the device that claims its binary, and then the conformance suite.
fn runs_and_conforms(sandbox: &Sandbox, folder: &str, backend: &str, binary: &str) {
    for name in ["recipe.json", "profile.json", binary] {
        sandbox.write(name, read(example(folder).join(name)));
    }
    let report = sandbox.report(&[]);
    assert_eq!([&report["device"]["backend"], &report["validation"]["status"]], [backend, "passed"]);
    conformance::passes_at_least(70, sandbox.line(&format!("conform --device {backend}")))
        .prints("no compiler makes binaries");
}

fn the_c_backend_runs_a_profile(sandbox: &Sandbox) {
    let source = read(example("c-backend/abacus.c"));
    assert!(source.lines().count() < 400);
    c_plugin::add(sandbox, "abacus", &source, &["-std=c99", "-Wextra", "-pedantic"]);
    runs_and_conforms(sandbox, "c-backend", "abacus", "saxpy.abacus");
    for (program, code, cause) in [
        ("a b * c - =c", 1, "differ"),
        ("a b * z + =c", 2, "argument 25"),
        ("a + =c", 2, "too low for `+`"),
        ("a =", 2, "ends the line"),
    ] {
        sandbox.write("saxpy.abacus", format!("#abacus\nsaxpy: {program}"));
        sandbox.run(&[]).exits(code).says(cause);
    }
}

fn the_rust_backend_runs_a_profile(sandbox: &Sandbox) {
    add_rust_plugin(sandbox, install::checkout(), "rust-backend", "cipher");
    runs_and_conforms(sandbox, "rust-backend", "cipher", "rot13.cipher");
    sandbox.write("rot13.cipher", "#cipher\nrot13 a b");
    sandbox.run(&[]).exits(1);
}

fn the_cross_compiler_gets_opencl_c(sandbox: &Sandbox) {
    add_rust_plugin(sandbox, &later_sdk(sandbox), "cross-compiler", "dsp");
    let listing = sandbox.line("devices --json").succeeds().json();
    assert_eq!(listing["plugins"][0]["layout_checked"], true, "{}", listing["plugins"][0]);
    let dsp = listing["compilers"].as_array().unwrap().iter().find(|compiler| compiler["target"] == "dsp:v2");
    assert_eq!(dsp.map(|compiler| &compiler["cross"]), Some(&json!(true)));

    ramp(sandbox);
    sandbox
        .line("compile k.cl --target dsp:v2 --options -fdsp-bank=3 -o k.kmx")
        .succeeds()
        .prints("ramp: placed in bank 3");
    sandbox.line("compile k.cl --target dsp:v1 --snapshot table").succeeds().prints("dsp:v1 bank 0\nramp\n");
    sandbox.line("compile k.cl --target dsp:v1 --options -fdsp-bank=x -o bad.kmx").exits(2).says("not a bank");
    use_program(sandbox, "k.kmx");
    sandbox.run(&[]).exits(2).says("dsp:v2 (needs dsp)");
}
