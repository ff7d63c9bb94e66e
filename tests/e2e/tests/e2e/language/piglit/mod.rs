//! The OpenCL program tests of the installed `piglit` package, one test for each of its files.
//!
//! A seeded sample runs by default. `KERNMUX_TEST_PIGLIT` gives another number of files, and `KERNMUX_TEST_DEVICE`
//! another device.

mod format;

use std::path::{Path, PathBuf};
use std::{env, fs};

use format::{Argument, Number, Section};
use kernmux_e2e::needs::{self, Need};
use kernmux_e2e::{Sandbox, Trial, Value, files, job, json, trial};

use super::processor::binding;
use super::random::Random;
use crate::samples::declare;

const SAMPLE_FILES: usize = 40;

/// These expect NaN or infinity where C99 gives something else, as for `fmod(3, inf)` and `lgamma(0)`. Only their
/// finite results are compared.
const WRONG_SPECIAL_VALUES: [&str; 6] = ["fdiv_4_y_", "_copysign_", "_fmod_", "_lgamma_", "_pow_", "_tgamma_"];

/// These run 34 work-items over buffers of 18 elements, which guard pages catch. They get 18.
const OVERRUNNING: [&str; 2] = ["v_clz_u16", "v_firstbit_u16"];

pub fn trials() -> Vec<Trial> {
    let folders = [format!("/usr/lib/{}-linux-gnu/piglit", env::consts::ARCH), "/usr/lib64/piglit".to_owned()];
    let Some(root) = folders.into_iter().map(PathBuf::from).find(|folder| folder.is_dir()) else {
        return Need::new(false, "piglit is not installed").gate(vec![trial("language::piglit", |_| {})]);
    };
    let mut files = ["tests/cl/program", "generated_tests/cl"].map(|folder| files::under(root.join(folder))).concat();
    files.retain(|file| file.extension().is_some_and(|kind| kind == "cl" || kind == "program_test"));
    let mut random = Random(1);
    files.sort();
    files.sort_by_cached_key(|_| random.bits());
    let count = env::var("KERNMUX_TEST_PIGLIT").map_or(SAMPLE_FILES, |count| count.parse().expect("a number of files"));
    files.into_iter().filter_map(|file| file_trial(&root, file)).take(count).flatten().collect()
}

fn file_trial(root: &Path, file: PathBuf) -> Option<Vec<Trial>> {
    let sections = format::sections(&fs::read_to_string(&file).ok()?);
    let need = match file.file_stem()?.to_str()? {
        "program-tester-check-local-size-test-should-skip" => Need::new(false, "its range is meant to be too large"),
        // Debian's package lacks the header.
        "include-directories" => needs::path(file.with_file_name("include_test.h")),
        _ => Need::new(sections.first()?.get("device_regex").is_none(), "it is for one vendor's devices"),
    };
    let (root, name) = (root.to_owned(), format!("language::piglit::{}", file.file_stem()?.display()));
    Some(need.gate(vec![trial(name, move |sandbox| {
        let (config, tests) = (&sections[0], &sections[1..]);
        let source = config.get("program_source_file").map_or(file.clone(), |name| file.with_file_name(name));
        let source = fs::read_to_string(source).unwrap();
        let options = build_options(config, &root, &file);
        if tests.is_empty() {
            sandbox.write("k.cl", &source);
            let built =
                sandbox.kernmux(&["compile", "k.cl", "--target", "cpu:native", "-o", "k.kmx", "--options", &options]);
            built.exits(if config.get("expect_build_fail") == Some("true") { 2 } else { 0 });
        } else {
            run(sandbox, &source, &options, tests);
        }
    })]))
}

fn build_options(config: &Section, root: &Path, file: &Path) -> String {
    let own =
        config.get("build_options").unwrap_or_default().replace("-I tests", &format!("-I {}/tests", root.display()));
    let standard = if config.get("clc_version_min") >= Some("20") { "-cl-std=CL2.0" } else { "" };
    format!("{standard} {own} -I {}", file.with_file_name("").display())
}

/// All the tests of a file are runs of one job, since opening a GPU takes longer than any of them.
fn run(sandbox: &Sandbox, source: &str, options: &str, tests: &[Section]) {
    let (mut buffers, mut runs, mut outputs) = (Buffers::default(), Vec::new(), Vec::new());
    for (index, test) in tests.iter().enumerate() {
        let mut arguments: Vec<_> =
            test.arguments.iter().map(|(text, output)| (Argument::parse(text), *output)).collect();
        arguments.sort_by_key(|(argument, output)| (argument.index, *output));
        let name = |argument: &Argument| format!("test{index}-arg{}", argument.index);
        // An argument that is both comes first as an input.
        let distinct = arguments.chunk_by(|one, next| one.0.index == next.0.index).map(|same| &same[0]);
        let parameters: Vec<_> =
            distinct.map(|(argument, output)| buffers.parameter(sandbox, name(argument), argument, *output)).collect();
        runs.push(launch(test, &parameters));
        let own = arguments.into_iter().filter(|(_, output)| *output);
        outputs.extend(own.map(|(argument, _)| (test, name(&argument), argument)));
    }
    sandbox.job(source, &runs, &buffers.bindings, &[]);
    for (name, image) in buffers.images {
        declare(sandbox, &name, json!({"image": image}));
    }

    let device = env::var("KERNMUX_TEST_DEVICE").unwrap_or("cpu".to_owned());
    let saves: Vec<_> = outputs.iter().map(|(_, name, _)| format!("--save={name}={name}.out")).collect();
    let flags = ["--device", &device, "--options", options].into_iter().chain(saves.iter().map(String::as_str));
    sandbox.run(&flags.collect::<Vec<_>>()).succeeds();
    for (test, name, output) in outputs {
        let finite_only = WRONG_SPECIAL_VALUES.iter().any(|part| kernel_of(test).contains(part));
        let mismatch = first_mismatch(&output, &sandbox.take(&format!("{name}.out")), finite_only);
        assert_eq!(mismatch, None, "{}, {name}: {}", kernel_of(test), test.get("name").unwrap_or_default());
    }
}

#[derive(Default)]
struct Buffers {
    bindings: Vec<Value>,
    images: Vec<(String, Value)>,
}

impl Buffers {
    /// What a run passes for `argument`. A buffer or an image is added under `name`.
    fn parameter(&mut self, sandbox: &Sandbox, name: String, argument: &Argument, output: bool) -> Value {
        match (argument.kind.as_str(), &argument.bytes) {
            ("sampler", _) => sampler(argument),
            ("buffer", None) => json!({"local": argument.size}),
            ("", bytes) => {
                let digits: String = bytes.iter().flatten().map(|byte| format!("{byte:02x}")).collect();
                json!({"type": "bytes", "value": digits})
            }
            (kind, bytes) => {
                let bytes = bytes.clone().filter(|_| !output).unwrap_or_else(|| vec![0; argument.size]);
                self.bindings.push(binding(sandbox, &name, &bytes));
                self.images.extend((kind == "image").then(|| (name.clone(), image(argument))));
                json!(name)
            }
        }
    }
}

fn kernel_of(test: &Section) -> &str {
    test.get("kernel_name").expect("a test names its kernel")
}

fn launch(test: &Section, parameters: &[Value]) -> Value {
    let dimensions = test.get("dimensions").map_or(1, |count| count.parse().unwrap());
    let sizes = |key| {
        test.get(key).map(|text| Vec::<u64>::from_iter(text.split_whitespace().take(dimensions).flat_map(str::parse)))
    };
    let global = if OVERRUNNING.contains(&kernel_of(test)) { Some(vec![18]) } else { sizes("global_size") };
    let mut launch = job::launch(kernel_of(test), &global.unwrap_or(vec![1; dimensions]), parameters);
    for (ours, theirs) in [("local", "local_size"), ("offset", "global_offset")] {
        sizes(theirs).into_iter().for_each(|sizes| launch[ours] = json!(sizes));
    }
    launch
}

fn sampler(argument: &Argument) -> Value {
    let detail = |key: &str| argument.details[key].to_lowercase();
    let normalized = ["1", "true"].contains(&detail("normalized_coords").as_str());
    json!({"sampler": {"normalized": normalized, "address": detail("addressing_mode"), "filter": detail("filter_mode")}})
}

fn image(argument: &Argument) -> Value {
    let (Number(kind, bytes), details) = (argument.number, &argument.details);
    let size = ["image_width", "image_height"].map(|axis| details[axis].parse::<u64>().unwrap());
    let format = format!("{}_{kind}{}", details["image_channel_order"].to_lowercase(), 8 * bytes);
    json!({"kind": details["image_type"], "format": format, "size": size})
}

/// The index, the result and the expected value of the first element that is out of tolerance.
fn first_mismatch(output: &Argument, result: &[u8], finite_only: bool) -> Option<(usize, f64, f64)> {
    let (number, expected) = (output.number, output.bytes.as_deref()?);
    assert_eq!(result.len(), expected.len());
    let tolerance: f64 = output.details.get("tolerance").map_or(0.0, |text| text.parse().unwrap());
    let allowed = |want: f64| match number {
        Number('f', bytes) if output.details.contains_key("ulp") => {
            let (fraction_bits, least_exponent) = [(10.0, -14.0), (23.0, -126.0), (52.0, -1022.0)][bytes / 4];
            tolerance * (want.abs().log2().floor().max(least_exponent) - fraction_bits).exp2()
        }
        _ => tolerance,
    };
    let pairs = result.chunks(number.1).zip(expected.chunks(number.1)).enumerate();
    let differing =
        pairs.filter(|(at, (got, want))| got != want && at % output.lanes.next_power_of_two() < output.lanes);
    differing.map(|(at, (got, want))| (at, number.decode(got), number.decode(want))).find(
        |&(_, got, want)| match number {
            Number('f', _) if !want.is_finite() => !(finite_only || (got.is_nan() && want.is_nan())),
            Number('f', _) => got.is_nan() || (got - want).abs() > allowed(want),
            _ => (got - want).abs().max(1.0) > tolerance,
        },
    )
}
