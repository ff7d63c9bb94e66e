//! Where the checkout and the install under test are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| env::var_os("KERNMUX_TEST_PREFIX").map_or_else(stage, Into::into));

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders deep")
}

/// Cargo's build folder, for things that are worth keeping between test runs.
pub fn target_dir() -> PathBuf {
    checkout().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The install under test: `KERNMUX_TEST_PREFIX`, or else one that the first call builds.
pub fn prefix() -> &'static Path {
    &PREFIX
}

/// The `kernmux` executable under test.
pub fn kernmux() -> PathBuf {
    prefix().join("bin/kernmux")
}

/// Its folder of plugins.
pub fn plugins() -> PathBuf {
    prefix().join("lib/kernmux")
}

/// The plugin `name` in that folder.
pub fn plugin(name: &str) -> PathBuf {
    plugins().join(format!("libkernmux_{name}.so"))
}

/// A command for a nested build. It lacks the variables that Cargo gives a test, which would make build scripts rerun.
pub fn build_command(program: &str) -> Command {
    let mut command = Command::new(program);
    let from_cargo = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(from_cargo)) {
        command.env_remove(name);
    }
    command.env_remove("MAKEFLAGS").current_dir(checkout());
    command
}

fn stage() -> PathBuf {
    let prefix = target_dir().join("stage-dev");
    let status = build_command("make")
        .args(["--silent", "install", "PROFILE=dev", "CARGO_FLAGS="])
        .arg(format!("PREFIX={}", prefix.display()))
        .status()
        .expect("make starts");
    assert!(status.success(), "make install failed");
    prefix
}
