//! Intel's real drivers in AUB capture mode. They accept or refuse each call, and compute nothing.

use std::path::PathBuf;
use std::sync::LazyLock;

use kernmux_e2e::job::{launch, with, zeros};
use kernmux_e2e::{Outcome, Sandbox, Trial, Value, json, needs, trials};

use super::{DEVICE, LIBRARY_VARIABLE, build_library, fixture, needs_intels_tools, write_vector_spirv};
use crate::opencl::use_drivers;
use crate::samples::{declare, image, ramp, use_program};
use crate::{examples, portable};

const OPENCL_DRIVER: &str = "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so";

static COUNTER: LazyLock<PathBuf> =
    LazyLock::new(|| build_library("count_objects.so", [fixture("count_objects.c")], "-lze_loader"));

pub fn trials() -> Vec<Trial> {
    let all = trials![
        nothing_is_computed_and_validation_notices,
        images_are_accepted,
        timestamps_that_never_come_are_null,
        cm_takes_every_kind_of_argument,
        cm_rules_are_enforced,
        the_driver_builds_spirv_when_ocloc_is_absent,
        native_binaries_are_claimed_and_checked,
        cm_runs_through_intels_opencl_driver,
    ];
    needs_intels_tools().and(needs::path("/usr/include/level_zero/ze_api.h")).and(needs::path(OPENCL_DRIVER)).gate(all)
}

fn use_capture(sandbox: &Sandbox) {
    // Receiver 1 writes a file. Others would open a socket.
    let driver = [("NEOReadDebugKeys", "1"), ("SetCommandStreamReceiver", "1"), ("ProductFamilyOverride", "tgllp")];
    let layer = ["ZE_ENABLE_VALIDATION_LAYER", "ZE_ENABLE_PARAMETER_VALIDATION", "ZE_ENABLE_HANDLE_LIFETIME"];
    for (name, value) in driver.into_iter().chain(layer.map(|name| (name, "1"))) {
        sandbox.set_env(name, value);
    }
    sandbox.set_env("AUBDumpCaptureFileName", "capture.aub");
    sandbox.set_env(LIBRARY_VARIABLE, &*COUNTER);
}

/// Requires that work reached the driver, and that every object was destroyed without complaint.
#[track_caller]
fn is_clean(sandbox: &Sandbox, outcome: Outcome) {
    assert!(!outcome.stderr.contains("Level Zero: "), "{}", outcome.stderr);
    outcome.says("made, 0 leaked");
    assert!(sandbox.take("capture.aub").len() > 100_000);
}

fn twice_job(sandbox: &Sandbox, range: Value) {
    write_vector_spirv(sandbox);
    sandbox.job("", &[with(launch("twice", &[1024], &["data".into()]), range)], &[zeros("data", "i32", 1 << 15)], &[]);
    use_program(sandbox, "vc.spv");
}

/// A job for the kernel `kinds`, in which `change` replaces one parameter.
fn kinds_job(sandbox: &Sandbox, change: Option<(usize, Value)>) {
    let images: [(&str, &[u64]); 7] = [
        ("image1d_t", &[8]),
        ("image1d_array_t", &[8, 2]),
        ("image1d_buffer_t", &[8]),
        ("image2d_t", &[8, 2]),
        ("image2d_array_t", &[8, 2, 2]),
        ("image2d_media_block_t", &[8, 2]),
        ("image3d_t", &[8, 2, 2]),
    ];
    let mut parameters =
        vec![json!("buffer"), json!("svm"), json!({"type": "i16", "value": 1}), json!({"sampler": {}})];
    parameters.extend(images.map(|(kind, _)| json!(kind)));
    let mut runs = vec![launch("kinds", &[4], &parameters)];
    if let Some((index, parameter)) = change {
        parameters[index] = parameter;
        runs.push(launch("kinds", &[4], &parameters));
    }
    let mut bindings = vec![zeros("buffer", "u8", 64), zeros("svm", "u8", 64)];
    bindings.extend(images.map(|(kind, _)| json!({"name": kind})));
    sandbox.job("", &runs, &bindings, &[]);
    use_program(sandbox, "vc.spv");
    declare(sandbox, "svm", json!({"memory": "shared"}));
    for (kind, size) in images {
        declare(sandbox, kind, image(kind, "r_u8", size));
    }
}

fn nothing_is_computed_and_validation_notices(sandbox: &Sandbox) {
    use_capture(sandbox);
    for example in ["vadd", "linked-list"] {
        examples::copy(sandbox, example, ".cl");
        is_clean(sandbox, sandbox.run(DEVICE).exits(1));
    }
}

fn images_are_accepted(sandbox: &Sandbox) {
    use_capture(sandbox);
    portable::image_job(sandbox);
    is_clean(sandbox, sandbox.run(DEVICE).exits(1));
}

fn timestamps_that_never_come_are_null(sandbox: &Sandbox) {
    use_capture(sandbox);
    portable::timed_job(sandbox);
    assert_eq!(portable::layer_times(sandbox, DEVICE), [None, None]);
}

fn cm_takes_every_kind_of_argument(sandbox: &Sandbox) {
    use_capture(sandbox);
    write_vector_spirv(sandbox);
    kinds_job(sandbox, None);
    for options in ["", "-vc-use-plain-2d-images"] {
        is_clean(sandbox, sandbox.run(&[DEVICE, &["--options", options, "--level", "layer"]].concat()).succeeds());
    }
}

fn cm_rules_are_enforced(sandbox: &Sandbox) {
    use_capture(sandbox);
    twice_job(sandbox, json!({"offset": [8]}));
    sandbox.run(DEVICE).exits(2).says("CM has no global offset");
    // The driver would take it, but a subslice has 112 threads.
    twice_job(sandbox, json!({"local": [256]}));
    sandbox.run(DEVICE).exits(2).says("112");
    let mistakes = [
        (2, json!({"type": "i32", "value": 1}), "2 bytes"),
        (3, json!("buffer"), "sampler"),
        (7, json!("buffer"), "image"),
        (10, json!("image2d_t"), "image3d_t"),
    ];
    for (index, parameter, message) in mistakes {
        kinds_job(sandbox, Some((index, parameter)));
        sandbox.run(DEVICE).exits(2).says(message);
    }
}

fn the_driver_builds_spirv_when_ocloc_is_absent(sandbox: &Sandbox) {
    use_capture(sandbox);
    sandbox.set_env("KERNMUX_OCLOC", "");
    twice_job(sandbox, json!({}));
    is_clean(sandbox, sandbox.run(DEVICE).succeeds());
    sandbox.run(&[DEVICE, &["--options", "-bogus"]].concat()).exits(2).says("invalid api option");
    kinds_job(sandbox, Some((7, json!("buffer"))));
    sandbox.run(DEVICE).exits(2).says("argument 7").says("takes an image");
    portable::timed_job(sandbox);
    is_clean(sandbox, sandbox.run(DEVICE).succeeds());
}

fn native_binaries_are_claimed_and_checked(sandbox: &Sandbox) {
    use_capture(sandbox);
    let run = |flags: &str, output: &str| {
        ramp(sandbox);
        sandbox.tool("ocloc", format!("compile -file k.cl -output k -output_no_suffix {flags}").split(' '));
        use_program(sandbox, output);
        sandbox.run(&[])
    };
    is_clean(sandbox, run("-device tgllp --format zebin", "k").succeeds());
    is_clean(sandbox, run("-device tgllp --format patchtokens", "k").succeeds());
    is_clean(sandbox, run("-device skl,tgllp --format zebin", "k").succeeds());
    is_clean(sandbox, run("-device skl --format zebin", "k").succeeds().says("recompiled from IR"));
    run("-device skl --format patchtokens -exclude_ir", "k").exits(2).says("not a binary for");
}

fn cm_runs_through_intels_opencl_driver(sandbox: &Sandbox) {
    use_capture(sandbox);
    use_drivers(sandbox, &[OPENCL_DRIVER]);
    let device =
        ["--device", "opencl", "--options", "-ze-no-vector-decomposion -Xfinalizer '-nocompaction -noLocalSplit'"];
    twice_job(sandbox, json!({"offset": [8]}));
    sandbox.run(&device).exits(2).says("CM has no global offset");
    kinds_job(sandbox, Some((7, json!("buffer"))));
    sandbox.run(&device).exits(2).says("argument 7");
    kinds_job(sandbox, None);
    sandbox.run(&device).succeeds();
    assert!(sandbox.take("capture.aub").len() > 100_000);
}
