//! An application that drives a recipe itself: the program comes from memory, and the buffers are its own.
//!
//! It finds the CPU plugin and the kernel compiler as any program does; see `docs/library.md`.

use std::sync::Arc;

use kernmux_runner::{Artifacts, Dialect, Documents, Options, Quiet, Result, Setup};

const KERNEL: &str = "kernel void brighten(global const uchar *frame, global uchar *out, uchar gain) {
    out[get_global_id(0)] = add_sat(frame[get_global_id(0)], gain);
}";

const RECIPE: &str = r#"{
  "header": {"programs": ["brighten.cl"]},
  "resources": {
    "buffers": [{"name": "frame", "type": "input"}, {"name": "out", "type": "output"}],
    "kernels": [{"name": "brighten"}]
  },
  "execution": {"runs": [{
    "kernel": "brighten", "global": [4096],
    "arguments": [{"argidx": 0, "name": "frame"}, {"argidx": 1, "name": "out"}],
    "constants": [{"argidx": 2, "type": "u8", "value": 100}]
  }]}
}"#;

/// Brightens three frames, and checks each.
pub fn main() -> Result<()> {
    let documents = Documents::parse(RECIPE.as_bytes(), None, Dialect::Kernmux)?;
    let artifacts = Artifacts::default().with("brighten.cl", KERNEL.as_bytes());

    let mut setup = Setup::new(&documents, &artifacts, &Options::default(), Arc::new(Quiet))?;
    let frame = setup.device().create_buffer(4096)?;
    let out = setup.device().create_buffer(4096)?;
    setup.bind("frame", &frame)?;
    setup.bind("out", &out)?;
    // SAFETY: the kernel touches one byte of each buffer for each of its 4096 work-items.
    let mut job = unsafe { setup.build() }?;

    for shade in [0, 100, 200] {
        frame.map_to_overwrite()?.fill(shade);
        job.execute()?;
        // The application is free to do other work here.
        job.wait()?;
        assert_eq!(out.to_vec()?, [shade.saturating_add(100); 4096]);
    }
    Ok(())
}
