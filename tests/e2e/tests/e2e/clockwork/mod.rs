//! A device whose times do not depend on the machine, for tests of what kernmux concludes from times.
//!
//! It runs [`CHURN`](crate::samples::CHURN) on the CPU, and each work-group takes `weight` simulated minutes. Layers and
//! spans have exactly those times. A whole iteration adds its real time, which is nothing beside them.

use kernmux_e2e::{Sandbox, install};

use crate::c_plugin;

pub const MINUTE_NS: u64 = 60_000_000_000;

/// Adds the device `clockwork`.
pub fn add(sandbox: &Sandbox) {
    let library = c_plugin::add(sandbox, "clockwork", include_str!("clockwork.c"), &["-ldl"]);
    sandbox.set_env("WRAPPED_PLUGIN", install::plugin("cpu"));
    sandbox.set_env("LD_PRELOAD", library);
}
