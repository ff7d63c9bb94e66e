//! The `level-zero` backend, at the levels that `tests/level-zero/README.md` explains.

mod capture;
mod emulation;
mod ocloc;
mod stand_in;

use std::path::PathBuf;
use std::process::Command;

use kernmux_e2e::needs::{self, Need};
use kernmux_e2e::{Outcome, Sandbox, Trial, install};

const LIBRARY_VARIABLE: &str = "KERNMUX_LEVEL_ZERO_LIBRARY";
const DEVICE: &[&str] = &["--device", "level-zero"];

pub fn trials() -> Vec<Trial> {
    [ocloc::trials(), capture::trials(), stand_in::trials(), emulation::trials()].into_iter().flatten().collect()
}

fn fixture(name: &str) -> PathBuf {
    install::checkout().join("tests/level-zero").join(name)
}

fn needs_intels_tools() -> Need {
    needs::program("ocloc").and(needs::program("llvm-as-14")).and(needs::program("llvm-spirv-15"))
}

/// Writes `vc.spv`, with the CM kernels `twice` and `kinds`.
fn write_vector_spirv(sandbox: &Sandbox) {
    sandbox.tool("llvm-as-14", [fixture("kernels/vector_compute.ll"), "-o".into(), "vc.bc".into()]);
    let flags = ["vc.bc", "--spirv-ext=+SPV_INTEL_vector_compute", "--spirv-allow-unknown-intrinsics=llvm.genx."];
    sandbox.tool("llvm-spirv-15", flags);
}

/// Builds C sources into a library for the backend to load in place of the loader.
fn build_library(name: &str, sources: impl IntoIterator<Item = PathBuf>, dependency: &str) -> PathBuf {
    let folder = install::target_dir().join("level-zero");
    std::fs::create_dir_all(&folder).unwrap();
    let flags = ["-D_GNU_SOURCE", "-Wall", "-Werror", "-shared", "-fPIC", "-pthread", "-Wl,--no-as-needed", dependency];
    Outcome::of(Command::new("cc").current_dir(&folder).args(sources).args(flags).args(["-o", name])).succeeds();
    folder.join(name)
}
