//! Real CM kernels, computed by Intel's CM CPU emulation. Its native binary is a host library built from CM source.

use std::path::PathBuf;

use kernmux_e2e::{Sandbox, Trial, needs, trials};

use super::{DEVICE, LIBRARY_VARIABLE};
use crate::examples;

const CHECKOUT_VARIABLE: &str = "KERNMUX_TEST_CM_EMULATION";

pub fn trials() -> Vec<Trial> {
    needs::variable(CHECKOUT_VARIABLE).gate(trials![cm_adds_vectors, cm_walks_a_linked_list])
}

fn passes(sandbox: &Sandbox, example: &str, program: &str) {
    let checkout = PathBuf::from(std::env::var_os(CHECKOUT_VARIABLE).unwrap());
    let inside = |flag: &str, path: &str| format!("{flag}{}", checkout.join(path).display());
    examples::copy(sandbox, example, ".so");
    std::os::unix::fs::symlink(checkout.join("libcm"), sandbox.path("cm")).unwrap();
    // The emulation finds kernels and their parameters in the debug information.
    let mut arguments: Vec<String> =
        format!("-std=gnu++17 -g -w -shared -fPIC -DCMRT_EMU -I. {program}.cpp -o {program}.so")
            .split(' ')
            .map(Into::into)
            .collect();
    arguments.extend(["libcm", "common", "common/linux"].map(|folder| inside("-I", folder)));
    arguments.extend([inside("-L", "build/libcm"), inside("-Wl,-rpath,", "build/libcm"), "-lcm".into()]);
    sandbox.tool("c++", arguments);
    sandbox.set_env(LIBRARY_VARIABLE, checkout.join("build/shim-layer/shim/ze/libshim_l0.so"));
    sandbox.run(&[DEVICE, &["--report", "report.json"]].concat()).succeeds();
    assert_eq!(sandbox.take_json("report.json")["validation"]["status"], "passed");
}

fn cm_adds_vectors(sandbox: &Sandbox) {
    passes(sandbox, "vadd", "vadd");
}

fn cm_walks_a_linked_list(sandbox: &Sandbox) {
    passes(sandbox, "linked-list", "walk");
}
