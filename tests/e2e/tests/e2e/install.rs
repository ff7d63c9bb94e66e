//! What `make install` leaves.

use std::fs;

use kernmux_e2e::{Outcome, Sandbox, Trial, install, trials};

pub fn trials() -> Vec<Trial> {
    trials![only_the_kernel_compiler_links_llvm]
}

fn only_the_kernel_compiler_links_llvm(sandbox: &Sandbox) {
    let plugins = fs::read_dir(install::prefix().join("lib/kernmux")).unwrap().map(|entry| entry.unwrap().path());
    for file in plugins.chain([install::kernmux()]) {
        let libraries = Outcome::of(sandbox.command("ldd").arg(&file)).succeeds().prints("libc.so").stdout;
        assert!(!libraries.contains("LLVM"), "{} links LLVM:\n{libraries}", file.display());
    }
}
