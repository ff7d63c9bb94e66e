//! A kernel compiler that faults on any use of a deleted LLVM value: see `handle_guard.c`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::{Outcome, Sandbox, install};

/// Opts in to the guard for every test.
pub(crate) const EVERYWHERE: &str = "KERNMUX_TEST_GUARD_HANDLES";

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = install::target_dir().join("handle_guard.so");
    let mut build = Command::new("cc");
    build.arg(install::checkout().join("tests/e2e/src/handle_guard.c"));
    Outcome::of(build.args(["-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-ldl", "-o"]).arg(&library)).succeeds();
    library
});

impl Sandbox {
    /// Has every later command use the guarded compiler, which takes about twice as long.
    pub fn guard_handles(&self) {
        let codegen = install::prefix().join("bin/kernmux-codegen");
        let line = format!("LD_PRELOAD='{}' exec '{}' \"$@\"", LIBRARY.display(), codegen.display());
        self.set_env("KERNMUX_CODEGEN", self.write_script("../guarded-codegen", &line));
    }
}
