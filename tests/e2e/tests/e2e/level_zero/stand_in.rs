//! Our strict stand-in driver, which computes. It shows nothing about Intel's driver or hardware.

use std::path::PathBuf;
use std::sync::LazyLock;

use kernmux_e2e::{Sandbox, Trial, files, needs, trials};

use super::{DEVICE, LIBRARY_VARIABLE, build_library, fixture, needs_intels_tools};
use crate::opencl::use_pocl;
use crate::portable::{self, layer_times, timed_job};
use crate::samples::use_program;
use crate::{conformance, examples};

static STAND_IN: LazyLock<PathBuf> =
    LazyLock::new(|| build_library("stand_in.so", files::with_extension(fixture("stand-in"), "c"), "-lOpenCL"));

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        examples_pass_in_host_and_device_memory,
        timestamps_survive_a_wrap,
        a_lost_device_is_an_execution_failure,
        a_cross_compiled_binary_runs_without_a_compiler,
        it_conforms,
    ];
    all.extend(portable::trials("level_zero::stand_in", use_discrete));
    all.extend(portable::benchmark_trials("level_zero::stand_in", use_discrete));
    let parts = needs::path("/usr/include/level_zero/ze_api.h").and(needs::pocl());
    needs_intels_tools().and(parts).gate(all)
}

fn use_integrated(sandbox: &Sandbox) {
    sandbox.set_env(LIBRARY_VARIABLE, &*STAND_IN);
    use_pocl(sandbox);
}

fn use_discrete(sandbox: &Sandbox) -> &'static str {
    use_integrated(sandbox);
    sandbox.set_env("STAND_IN_DISCRETE", "1");
    "level-zero"
}

fn examples_pass_in_host_and_device_memory(sandbox: &Sandbox) {
    use_integrated(sandbox);
    sandbox.set_env("STAND_IN_VERBOSE", "1");
    for discrete in ["0", "1"] {
        sandbox.set_env("STAND_IN_DISCRETE", discrete);
        examples::passes(sandbox, "vadd", DEVICE);
        examples::passes(sandbox, "linked-list", DEVICE);
        sandbox.run(DEVICE).succeeds().says("context destroyed with nothing left in it");
    }
}

fn timestamps_survive_a_wrap(sandbox: &Sandbox) {
    use_integrated(sandbox);
    sandbox.set_env("STAND_IN_TICKS_ACROSS_WRAP", "36000");
    timed_job(sandbox);
    assert_eq!(layer_times(sandbox, DEVICE), [Some(3e6); 2]);
}

fn a_lost_device_is_an_execution_failure(sandbox: &Sandbox) {
    use_integrated(sandbox);
    sandbox.set_env("STAND_IN_LOST_AT_LAUNCH", "4");
    timed_job(sandbox);
    sandbox.run(DEVICE).exits(3).says("DEVICE_LOST");
}

fn a_cross_compiled_binary_runs_without_a_compiler(sandbox: &Sandbox) {
    timed_job(sandbox);
    sandbox.line("compile k.cl --target level-zero:skl --target level-zero:tgllp -o both.kmx").succeeds();
    sandbox.line("compile k.cl --target level-zero:skl -o other.kmx").succeeds();
    use_integrated(sandbox);
    sandbox.set_env("KERNMUX_OCLOC", "");
    use_program(sandbox, "both.kmx");
    assert_eq!(sandbox.saved::<i32>("out", DEVICE)[..3], [1, 4, 7]);
    use_program(sandbox, "other.kmx");
    sandbox.run(DEVICE).exits(2).says("skl");
}

fn it_conforms(sandbox: &Sandbox) {
    use_discrete(sandbox);
    conformance::passes_at_least(200, sandbox.line("conform --device level-zero"));
}
