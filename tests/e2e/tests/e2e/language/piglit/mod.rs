//! The OpenCL program tests of the installed `piglit` package, one test for each of its files.
//!
//! A seeded sample runs by default. `KERNMUX_TEST_PIGLIT` gives another number of files, and `KERNMUX_TEST_DEVICE`
//! another device.

mod format;

use std::path::{Path, PathBuf};
use std::{env, fs};

use format::{Argument, Number, Section};
use kernmux_e2e::needs::Need;
use kernmux_e2e::{Sandbox, Trial, Value, job, json, trial};

use super::processor::binding;
use super::random::Random;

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
    let mut files =
        [files_under(&root.join("tests/cl/program")), files_under(&root.join("generated_tests/cl"))].concat();
    let mut random = Random(1);
    files.sort();
    files.sort_by_cached_key(|_| random.bits());
    let count = env::var("KERNMUX_TEST_PIGLIT").map_or(SAMPLE_FILES, |count| count.parse().expect("a number of files"));
    files.into_iter().filter_map(|file| file_trial(&root, file)).take(count).flatten().collect()
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|kind| kind == "cl" || kind == "program_test") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

fn file_trial(root: &Path, file: PathBuf) -> Option<Vec<Trial>> {
    let sections = format::sections(&fs::read_to_string(&file).ok()?);
    let need = Need::new(sections.first()?.get("device_regex").is_none(), "it is for one vendor's devices");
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
        }
        tests.iter().for_each(|test| run(sandbox, &source, &options, test));
    })]))
}

fn build_options(config: &Section, root: &Path, file: &Path) -> String {
    let own =
        config.get("build_options").unwrap_or_default().replace("-I tests", &format!("-I {}/tests", root.display()));
    let standard = if config.get("clc_version_min") >= Some("20") { "-cl-std=CL2.0" } else { "" };
    format!("{standard} {own} -I {}", file.with_file_name("").display())
}

fn run(sandbox: &Sandbox, source: &str, options: &str, test: &Section) {
    let kernel = test.get("kernel_name").expect("a test names its kernel");
    let mut arguments: Vec<_> = test.arguments.iter().map(|(text, output)| (Argument::parse(text), *output)).collect();
    arguments.sort_by_key(|(argument, output)| (argument.index, *output));
    write_job(sandbox, source, kernel, test, &arguments);

    let device = env::var("KERNMUX_TEST_DEVICE").unwrap_or("cpu".to_owned());
    let outputs: Vec<_> = arguments.iter().filter(|(_, output)| *output).map(|(argument, _)| argument).collect();
    let saves: Vec<_> = outputs.iter().map(|output| format!("--save=arg{0}=out{0}", output.index)).collect();
    let flags = ["--device", &device, "--options", options].into_iter().chain(saves.iter().map(String::as_str));
    sandbox.run(&flags.collect::<Vec<_>>()).succeeds();
    let finite_only = WRONG_SPECIAL_VALUES.iter().any(|part| kernel.contains(part));
    for output in outputs {
        let mismatch = first_mismatch(output, &sandbox.take(&format!("out{}", output.index)), finite_only);
        assert_eq!(mismatch, None, "{kernel}, argument {}: {}", output.index, test.get("name").unwrap_or_default());
    }
}

fn write_job(sandbox: &Sandbox, source: &str, kernel: &str, test: &Section, arguments: &[(Argument, bool)]) {
    let (mut parameters, mut bindings, mut images) = (Vec::new(), Vec::new(), Vec::new());
    // An argument that is both comes first as an input.
    for (argument, output) in arguments.chunk_by(|one, next| one.0.index == next.0.index).map(|same| &same[0]) {
        let name = format!("arg{}", argument.index);
        parameters.push(match (argument.kind.as_str(), &argument.bytes) {
            ("sampler", _) => sampler(argument),
            ("buffer", None) => json!({"local": argument.size}),
            ("", bytes) => json!({"type": "bytes", "value": bytes.iter().flatten().map(|byte| format!("{byte:02x}")).collect::<String>()}),
            (kind, bytes) => {
                let bytes = bytes.clone().filter(|_| !output).unwrap_or_else(|| vec![0; argument.size]);
                bindings.push(binding(sandbox, &name, &bytes));
                images.extend((kind == "image").then(|| (name.clone(), image(argument))));
                json!(name)
            }
        });
    }
    let dimensions = test.get("dimensions").map_or(1, |count| count.parse().unwrap());
    let sizes = |key| {
        test.get(key).map(|text| Vec::<u64>::from_iter(text.split_whitespace().take(dimensions).flat_map(str::parse)))
    };
    let global = if OVERRUNNING.contains(&kernel) { Some(vec![18]) } else { sizes("global_size") };
    let mut launch = job::launch(kernel, &global.unwrap_or(vec![1; dimensions]), &parameters);
    for (ours, theirs) in [("local", "local_size"), ("offset", "global_offset")] {
        sizes(theirs).into_iter().for_each(|sizes| launch[ours] = json!(sizes));
    }
    let runs = [launch];
    sandbox.job(source, &runs, &bindings, &[]);
    super::images::declare_images(sandbox, &runs, &images);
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
