//! What only the runtime API can do on the rig. A test starts this program again there, to run itself.

use kernmux_e2e::{Outcome, Sandbox, Trial, install, trials};
use kernmux_runner::runtime::json::ExecutableOptions;
use kernmux_runner::runtime::{Argument, Launch, Registry, Update, WorkRange};

use super::rig::{self, COPY, Rig};

/// Enough for a runlist.
const RUNS: usize = 6;
/// The parameter of the fixture's kernel that the stand-in copies from.
const INPUT: usize = 3;

pub fn trials() -> Vec<Trial> {
    trials![a_runlist_takes_other_buffers]
}

fn a_runlist_takes_other_buffers(sandbox: &Sandbox) {
    if std::env::var_os("FAKE_NPU_ROOT").is_none() {
        let mut again = Rig::new(sandbox).command(std::env::current_exe().unwrap(), &[COPY]);
        again.env("KERNMUX_PLUGIN_PATH", install::plugins()).env("KERNMUX_XRT_RIG", rig::folder());
        Outcome::of(again.arg("a_runlist_takes_other_buffers")).succeeds().says(&format!("chain of {RUNS}"));
        return;
    }
    let device = Registry::global().device("xrt").unwrap();
    let xclbin = std::fs::read("npu.xclbin").unwrap();
    // SAFETY: the stand-in NPU only copies one buffer to the other.
    let executable = unsafe { device.create_executable(&[&xclbin], &ExecutableOptions::default()) }.unwrap();
    let input_of = |byte| {
        let buffer = device.create_buffer(64).unwrap();
        buffer.write(0, &[byte; 64]).unwrap();
        Argument::Buffer(buffer)
    };
    let output = device.create_buffer(64).unwrap();
    let mut arguments = vec![Argument::Unset; INPUT];
    arguments.extend([input_of(1), Argument::Buffer(output.clone())]);
    let launch = Launch::new(&executable.kernel("DPU").unwrap(), WorkRange::linear(1).unwrap(), arguments);
    let mut commands = device.create_command_buffer();
    let indices = [(); RUNS].map(|()| commands.launch(launch.clone()).unwrap());
    drop(launch);
    commands.finalize().unwrap();

    // This frees the first input, and the stand-in refuses a submission that still names it.
    let argument = input_of(2);
    commands.update(&indices.map(|command| Update { command, parameter: INPUT, argument: argument.clone() })).unwrap();
    commands.run().unwrap();
    assert_eq!(output.to_vec().unwrap(), [2; 64]);
}
