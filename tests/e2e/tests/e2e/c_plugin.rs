//! Builds a plugin from C, as a vendor would.

use std::path::PathBuf;

use kernmux_e2e::{Sandbox, install};

/// Builds `source` into the sandbox's plugin path, and returns the library. A `-I` in `flags` comes before the install's.
pub fn add(sandbox: &Sandbox, name: &str, source: &str, flags: &[&str]) -> PathBuf {
    sandbox.write("plugins/plugin.c", source);
    let library = format!("plugins/libkernmux_{name}.so");
    let headers = format!("-I{}", install::prefix().join("include").display());
    let usual = ["-shared", "-fPIC", "-Wall", "-Werror", "plugins/plugin.c", "-o", &library];
    sandbox.tool("cc", [&usual, flags, &[&headers]].concat());
    sandbox.set_env("KERNMUX_PLUGIN_PATH", sandbox.path("plugins"));
    sandbox.path(&library)
}
