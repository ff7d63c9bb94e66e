//! Compiled kernels on a real GPU, against the CPU's results.

use kernmux_e2e::job::{launch, with, zeros};
use kernmux_e2e::{Sandbox, Trial, Value, json, trials};

use super::ON_GPU;
use crate::samples::{declare, image};

pub const SOURCE: &str = include_str!("language.cl");

pub fn trials() -> Vec<Trial> {
    trials![
        work_items_know_their_place,
        ranges_may_exceed_the_largest_grid,
        an_open_local_size_covers_any_range,
        local_memory_may_exceed_48_kib,
        atomics_and_collectives_add_up,
        every_kind_of_value_arrives,
        images_are_sampled,
        printf_reaches_stdout,
        marker_counts_are_the_cpus,
        maths_is_within_its_limits_for_every_float,
    ]
}

/// Validates `out` against the CPU, with the kernel specialised and in its general form.
fn agrees(sandbox: &Sandbox, run: Value) {
    let count = run["global"].as_array().unwrap().iter().map(|size| size.as_u64().unwrap() as usize).product();
    let out = with(zeros("out", "u64", count), json!({"validate": {"device": "cpu"}}));
    sandbox.job(SOURCE, &[run], &[out], &[json!({"mode": "validate"})]);
    validates(sandbox);
}

fn validates(sandbox: &Sandbox) {
    for flags in [&[][..], &["--no-specialise"]] {
        let report = sandbox.report(&[&ON_GPU, flags].concat());
        assert_eq!([&report["device"]["backend"], &report["validation"]["status"]], ["cuda", "passed"]);
    }
}

fn work_items_know_their_place(sandbox: &Sandbox) {
    let run = launch("ids", &[12, 10, 6], &["out".into()]);
    agrees(sandbox, with(run, json!({"local": [4, 5, 2], "offset": [1_u64 << 33, 7, 0]})));
}

fn ranges_may_exceed_the_largest_grid(sandbox: &Sandbox) {
    agrees(sandbox, with(launch("ids", &[2, 140_002], &["out".into()]), json!({"local": [1, 2]})));
}

fn an_open_local_size_covers_any_range(sandbox: &Sandbox) {
    agrees(sandbox, with(launch("positions", &[37, 11, 3], &["out".into()]), json!({"offset": [5, 6, 7]})));
}

fn local_memory_may_exceed_48_kib(sandbox: &Sandbox) {
    let run = launch("local_memory", &[256], &["out".into(), json!({"local": 3}), json!({"local": 64 * 200 * 8})]);
    agrees(sandbox, with(run, json!({"local": [64]})));
}

fn atomics_and_collectives_add_up(sandbox: &Sandbox) {
    agrees(sandbox, with(launch("atomics", &[2000], &["out".into()]), json!({"local": [100]})));
}

fn every_kind_of_value_arrives(sandbox: &Sandbox) {
    let record: String = [9_u64, 1000, 2000, 3000].map(|word| format!("{:016x}", word.swap_bytes())).concat();
    let parameters = [
        "out".into(),
        json!({"type": "bytes", "value": record}),
        json!({"type": "i8", "value": [1, 2, -3]}),
        json!({"type": "f16", "value": 1.5}),
        json!({"type": "f64", "value": 1e10}),
        json!({"null": true}),
    ];
    agrees(sandbox, launch("values", &[60], &parameters));
}

fn images_are_sampled(sandbox: &Sandbox) {
    let sampler = json!({"sampler": {"normalized": false, "address": "clamp_to_edge", "filter": "nearest"}});
    let runs = [launch("images", &[144], &["out".into(), "picture".into(), sampler])];
    let out = with(zeros("out", "u64", 144), json!({"validate": {"device": "cpu"}}));
    let picture = with(zeros("picture", "u8", 256), json!({"init": {"random": true}}));
    sandbox.job(SOURCE, &runs, &[out, picture], &[json!({"mode": "validate"})]);
    declare(sandbox, "picture", image("image2d_t", "rgba_u8", &[8, 8]));
    validates(sandbox);
}

fn printf_reaches_stdout(sandbox: &Sandbox) {
    sandbox.job(SOURCE, &[launch("greet", &[1], &["out".into()])], &[zeros("out", "u64", 1)], &[]);
    sandbox.run(&ON_GPU).succeeds().prints("hello -7 0.500000,2.000000 x\n");
}

fn marker_counts_are_the_cpus(sandbox: &Sandbox) {
    sandbox.job(SOURCE, &[launch("loops", &[5003], &["out".into()])], &[zeros("out", "u64", 5003)], &[]);
    let markers = |device| sandbox.report(&["--device", device, "--options", "-fmarker-count=me"])["markers"].take();
    let on_gpu = markers("cuda");
    assert!(on_gpu["total"].as_u64().unwrap() > 1_000_000);
    assert_eq!(on_gpu, markers("cpu"));
}

fn maths_is_within_its_limits_for_every_float(sandbox: &Sandbox) {
    #[rustfmt::skip]
    const LIMITS: [(&str, u32); 12] = [
        ("exp", 300), ("exp2", 300), ("exp10", 300), ("log", 300), ("log2", 300), ("sin", 400),
        ("cos", 400), ("tan", 500), ("pow", 1600), ("sqrt", 300), ("rsqrt", 200), ("divide", 250),
    ];
    sandbox.job(SOURCE, &[launch("accuracy", &[1 << 20], &["worst".into()])], &[zeros("worst", "u32", 12)], &[]);
    let worst: Vec<_> = LIMITS.into_iter().zip(sandbox.saved::<u32>("worst", &ON_GPU)).collect();
    println!("limits and worst errors, in hundredths of an ulp: {worst:?}");
    assert!(worst.iter().all(|((_, limit), error)| (1..=*limit).contains(error)), "{worst:?}");
}
