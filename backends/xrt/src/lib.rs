//! The kernmux backend for AMD NPUs. It runs xclbins and NPU ELFs through the user's XRT, which it loads when it is
//! first asked for devices. It has no compiler half.
//!
//! It is tested on real XRT over a stand-in for the kernel driver, and has not run on hardware.

mod batch;
mod binary;
mod commands;
mod device;
mod discovery;
mod driver;
mod error;
mod executable;
mod launch;
mod memory;
mod profiler;
mod schedule;

kernmux_sdk::plugin!(name = "xrt", backend = device::XrtBackend);
