//! Jobs that give the same result on every device. The `opencl` and `level_zero` tests run them.

use kernmux_e2e::job::{RAMP, filled, launch, with, zeros};
use kernmux_e2e::{Sandbox, Trial, Value, json, suite, trial};

use crate::examples;
use crate::samples::{declare, image, use_program};

/// Prepares a sandbox for a device, and returns the device's name.
pub type Setup = fn(&Sandbox) -> &'static str;

/// A test, given the flags that pick the device.
type Body = fn(&Sandbox, &[&str]);

/// Name, size, and the coordinates of the work-item's pixel.
const IMAGE_KINDS: [(&str, &[u64], &str); 7] = [
    ("image1d_t", &[24], "x"),
    ("image1d_buffer_t", &[24], "x"),
    ("image1d_array_t", &[8, 3], "(int2)(x, y)"),
    ("image2d_t", &[8, 3], "(int2)(x, y)"),
    ("image2d_media_block_t", &[8, 3], "(int2)(x, y)"),
    ("image2d_array_t", &[4, 3, 2], "(int4)(x, y, z, 0)"),
    ("image3d_t", &[4, 3, 2], "(int4)(x, y, z, 0)"),
];

pub fn trials(prefix: &str, setup: Setup) -> Vec<Trial> {
    let bodies: [(&str, Body); 11] = [
        ("a_wrong_result_fails", a_wrong_result_fails),
        ("dependent_runs_keep_their_order", dependent_runs_keep_their_order),
        ("every_kind_of_argument_arrives", every_kind_of_argument_arrives),
        ("macros_and_headers_reach_the_compiler", macros_and_headers_reach_the_compiler),
        ("sources_are_taken_as_people_save_them", sources_are_taken_as_people_save_them),
        ("typedefs_of_numbers_are_seen_through", typedefs_of_numbers_are_seen_through),
        ("every_kind_of_image_is_read_and_written", every_kind_of_image_is_read_and_written),
        ("samplers_address_the_outside", samplers_address_the_outside),
        ("layers_are_timed_on_every_replay", layers_are_timed_on_every_replay),
        ("the_image_example_passes", |sandbox, device| examples::passes(sandbox, "image", device)),
        ("the_edges_example_passes", |sandbox, device| examples::passes(sandbox, "edges", device)),
    ];
    let make = |(name, body): (&str, Body)| {
        trial(format!("{prefix}::{name}"), move |sandbox| body(sandbox, &["--device", setup(sandbox)]))
    };
    bodies.into_iter().map(make).collect()
}

/// The twelve classic benchmark jobs, each checked against the CPU backend.
pub fn benchmark_trials(prefix: &str, setup: Setup) -> Vec<Trial> {
    let make = |case: suite::Case| {
        trial(format!("{prefix}::benchmark_{}", case.name()), move |sandbox| {
            case.write_job(sandbox, "cpu");
            assert_eq!(sandbox.report(&["--device", setup(sandbox)])["validation"]["status"], "passed");
        })
    };
    suite::cases("classic").into_iter().map(make).collect()
}

fn a_wrong_result_fails(sandbox: &Sandbox, device: &[&str]) {
    let out = with(zeros("out", "i32", 40), json!({"validate": {"device": "cpu"}}));
    sandbox.job(RAMP, &[launch("ramp", &[40], &["out".into()])], &[out], &[json!({"mode": "validate"})]);
    sandbox.run(device).succeeds();
    sandbox.run(&[device, &["--options", "-DSTEP=4"]].concat()).exits(1);
}

fn dependent_runs_keep_their_order(sandbox: &Sandbox, device: &[&str]) {
    let source = "kernel void digit(global const int *from, int digit, global int *to) { *to = *from * 10 + digit; }";
    let step = |from: &str, digit: i32, to: &str| launch("digit", &[1], &[from.into(), digit.into(), to.into()]);
    // A read after a write, an independent run, a write after a read, and a write after a write.
    let runs = [
        step("a", 1, "b"),
        step("b", 2, "c"),
        step("a", 9, "d"),
        step("d", 3, "b"),
        step("c", 4, "b"),
        step("b", 5, "a"),
    ];
    let bindings = ["a", "b", "c", "d"].map(|name| zeros(name, "i32", 1));
    sandbox.job(source, &runs, &bindings, &[json!({"mode": "latency", "iterations": 2})]);
    assert_eq!(sandbox.saved::<i32>("a", device), [1245_1245]);
}

fn every_kind_of_argument_arrives(sandbox: &Sandbox, device: &[&str]) {
    let source = "typedef struct { short low, high; } Pair;
        kernel void all(char small, int3 triple, Pair pair, constant int *table, local int *shared, global int *none,
                        global int *out) {
            shared[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0) - 100] = shared[1 - get_local_id(0)] + small + triple.z + pair.high + *table + !none;
        }";
    let parameters = [
        json!({"type": "i8", "value": -1}),
        json!({"type": "i32", "value": [0, 0, 2000]}),
        json!({"type": "bytes", "value": "00003075"}),
        json!("table"),
        json!({"local": 8}),
        json!({"null": true}),
        json!("out"),
    ];
    let run = with(launch("all", &[4], &parameters), json!({"local": [2], "offset": [100]}));
    sandbox.job(source, &[run], &[filled("table", "i32", [400_000]), zeros("out", "i32", 4)], &[]);
    assert_eq!(sandbox.saved::<i32>("out", device), [432_101, 432_100, 432_103, 432_102]);
}

fn macros_and_headers_reach_the_compiler(sandbox: &Sandbox, device: &[&str]) {
    let source = "#include \"base.h\"\nkernel void put(global int *out) { *out = BASE + EXTRA; }";
    sandbox.job(source, &[launch("put", &[1], &["out".into()])], &[zeros("out", "i32", 1)], &[]);
    let flags = [device, &["--options", "'-DEXTRA=1 + 2'"]].concat();
    for base in [10, 200] {
        sandbox.write("base.h", format!("#define BASE {base}\n"));
        assert_eq!(sandbox.saved::<i32>("out", &flags), [base + 3]);
    }
    sandbox.run(device).exits(2).says("k.cl:2").says("EXTRA");
}

fn sources_are_taken_as_people_save_them(sandbox: &Sandbox, device: &[&str]) {
    let source = "\u{feff}#include \"base.h\"\r\nkernel void put(global int *out) { *out = BASE; }";
    sandbox.job("", &[launch("put", &[1], &["out".into()])], &[zeros("out", "i32", 1)], &[]);
    sandbox.write("my kernels/k.cl", Vec::from_iter(source.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.write("my kernels/base.h", "#define BASE 7\n");
    use_program(sandbox, "my kernels/k.cl");
    assert_eq!(sandbox.saved::<i32>("out", device), [7]);
}

fn typedefs_of_numbers_are_seen_through(sandbox: &Sandbox, device: &[&str]) {
    let source = "typedef ulong u64; typedef float real; typedef struct { real x; } Cell;
        kernel void put(u64 big, real scale, global Cell *out) { out->x = (big >> 32) * scale; }";
    let job = |scale: Value| {
        let run = launch("put", &[1], &[json!(3_u64 << 32), scale, "out".into()]);
        sandbox.job(source, &[run], &[zeros("out", "f32", 1)], &[]);
    };
    job(json!({"type": "f32", "value": 0.5}));
    assert_eq!(sandbox.saved::<f32>("out", device), [1.5]);
    job(json!(2));
    sandbox.run(device).exits(2).says("real scale");
}

/// Writes a job that adds 1 to every channel of an image of each kind.
pub fn image_job(sandbox: &Sandbox) {
    let (mut source, mut runs, mut bindings) = (String::new(), Vec::new(), Vec::new());
    source += "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n";
    for (kind, size, at) in IMAGE_KINDS {
        let plain = kind.replace("_media_block", "");
        source += &format!(
            "kernel void bump_{kind}(read_only {plain} from, write_only {plain} to) {{
                int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                write_imagef(to, {at}, read_imagef(from, {at}) + 1);
            }}\n"
        );
        let (from, to) = (format!("from_{kind}"), format!("to_{kind}"));
        runs.push(launch(&format!("bump_{kind}"), size, &[from.clone().into(), to.clone().into()]));
        let expected = json!({"validate": {"values": (1..97).collect::<Vec<_>>()}});
        bindings.extend([filled(&from, "f32", 0..96), with(zeros(&to, "f32", 96), expected)]);
    }
    sandbox.job(&source, &runs, &bindings, &[json!({"mode": "validate"})]);
    for (kind, size, _) in IMAGE_KINDS {
        for end in ["from", "to"] {
            declare(sandbox, &format!("{end}_{kind}"), image(kind, "rgba_f32", size));
        }
    }
}

fn every_kind_of_image_is_read_and_written(sandbox: &Sandbox, device: &[&str]) {
    image_job(sandbox);
    assert_eq!(sandbox.saved::<f32>("to_image3d_t", device), (1..97_u8).map(f32::from).collect::<Vec<_>>());
}

fn samplers_address_the_outside(sandbox: &Sandbox, device: &[&str]) {
    let source = "kernel void peek(read_only image2d_t picture, sampler_t sampler, int slot, global float *out) {
        out[slot] = read_imagef(picture, sampler, (float2)(1.375f, 0.5f)).x;
    }";
    let peek = |(slot, address): (usize, &str)| {
        let sampler = json!({"sampler": {"normalized": true, "address": address, "filter": "nearest"}});
        launch("peek", &[1], &["picture".into(), sampler, slot.into(), "out".into()])
    };
    let runs: Vec<Value> =
        ["clamp_to_edge", "clamp", "repeat", "mirrored_repeat"].into_iter().enumerate().map(peek).collect();
    let pixels = (1..=4).flat_map(|red| [red, 0, 0, 0]);
    sandbox.job(source, &runs, &[filled("picture", "f32", pixels), filled("out", "f32", [9; 4])], &[]);
    declare(sandbox, "picture", image("image2d_t", "rgba_f32", &[4, 1]));
    assert_eq!(sandbox.saved::<f32>("out", device), [4.0, 0.0, 2.0, 3.0]);
}

/// Writes a job of two runs, which is replayed.
pub fn timed_job(sandbox: &Sandbox) {
    let run = launch("ramp", &[64], &["out".into()]);
    sandbox.job(RAMP, &[run.clone(), run], &[zeros("out", "i32", 64)], &[json!({"mode": "latency", "iterations": 3})]);
}

/// Each layer's median time, which may be null.
pub fn layer_times(sandbox: &Sandbox, device: &[&str]) -> Vec<Option<f64>> {
    let report = sandbox.report(&[device, &["--level", "layer"]].concat());
    report["executions"][0]["layers"].as_array().unwrap().iter().map(|layer| layer["median_ns"].as_f64()).collect()
}

fn layers_are_timed_on_every_replay(sandbox: &Sandbox, device: &[&str]) {
    timed_job(sandbox);
    let times = layer_times(sandbox, device);
    assert!(times.len() == 2 && times.iter().all(|time| time.is_some_and(|time| time > 0.0)), "{times:?}");
}
