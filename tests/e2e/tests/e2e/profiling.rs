//! Layers, traces, baselines and pages. Where times matter, they are those of the device `clockwork`.

use std::collections::HashMap;

use kernmux_e2e::{Outcome, Sandbox, Trial, Value, json, needs, trials};

use crate::clockwork::{self, MINUTE_NS};
use crate::samples::{churn, column, tick};

const LAYERS: [(&str, u32); 2] = [("light", 1), ("heavy", 20)];

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        the_layer_level_measures_each_run,
        each_layer_has_the_time_of_its_own_run,
        a_trace_follows_the_formats_rules,
        a_marker_span_narrows_the_trace,
        refills_and_checks_are_transfers,
        a_baseline_names_the_layer_that_regressed,
        a_noisy_baseline_hides_nothing_in_silence,
        a_file_that_is_no_baseline_is_refused,
    ];
    all.extend(needs::program("chromium").gate(trials![a_browser_shows_pages_with_names_as_text]));
    all
}

fn the_layer_level_measures_each_run(sandbox: &Sandbox) {
    churn(sandbox, &LAYERS);
    assert!(sandbox.report(&[])["executions"][0].get("layers").is_none());
    let layers = &sandbox.report(&["--level", "layer"])["executions"][0]["layers"];
    assert_eq!(column(layers, "name"), json!(["light", "heavy"]));
    assert!(["median_ns", "cycles"].iter().all(|key| layers[1][key].as_u64() > Some(0)), "{layers}");
    // Nothing counts what a kernel moves inside its device.
    assert_eq!(["data_inbound", "data_outbound"].map(|key| layers[1].get(key)), [Some(&Value::Null); 2]);
}

fn each_layer_has_the_time_of_its_own_run(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    churn(sandbox, &LAYERS);
    let layers = &sandbox.report(&["--device", "clockwork", "--level", "layer"])["executions"][0]["layers"];
    assert_eq!(column(layers, "median_ns"), json!(LAYERS.map(|(_, weight)| 32 * u64::from(weight) * MINUTE_NS)));
}

fn slices(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    sandbox.run(&[flags, &["--trace", "trace.json"]].concat()).succeeds();
    sandbox.take_json("trace.json")["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["ph"] == "X")
        .cloned()
        .collect()
}

fn a_trace_follows_the_formats_rules(sandbox: &Sandbox) {
    churn(sandbox, &LAYERS);
    let slices = slices(sandbox, &["--level", "event"]);
    for category in ["compile", "iteration", "layer", "device"] {
        assert!(slices.iter().any(|slice| slice["cat"] == category), "no {category} event");
    }
    assert_eq!(slices.iter().filter(|slice| slice["cat"] == "layer" && slice["name"] == "heavy").count(), 30);
    // On one thread, complete events must nest.
    let mut open = HashMap::<_, Vec<u64>>::new();
    for slice in &slices {
        let [start, length] = ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap() * 1e3).round() as u64);
        let ends = open.entry((slice["pid"].as_u64().unwrap(), slice["tid"].as_u64().unwrap())).or_default();
        ends.retain(|&end| end > start);
        assert!(ends.iter().all(|&end| start + length <= end), "{slice} crosses another");
        ends.push(start + length);
    }
}

fn a_marker_span_narrows_the_trace(sandbox: &Sandbox) {
    churn(sandbox, &LAYERS);
    // Each work-item of `light` passes a prolog, an epilog and 1001 loop headers.
    let slices = slices(sandbox, &["--marker-span", &format!("0:{}", 1024 * 1003)]);
    let named = |name: &str| slices.iter().any(|slice| slice["name"] == name);
    assert!(named("light") && !named("heavy"));
    sandbox.run(&["--marker-span", "0:9"]).succeeds().says("--trace");
    sandbox.run(&["--marker-span", "9000000000:", "--trace", "trace.json"]).succeeds().says("no work lies");
}

fn refills_and_checks_are_transfers(sandbox: &Sandbox) {
    let binding = json!({"init": {"values": [0]}, "reinit": true, "validate": {"values": [1]}});
    tick(sandbox, binding, &[json!({"iterations": 3, "iteration": {"init": true, "validate": true}})]);
    let slices = slices(sandbox, &["--level", "event"]);
    let count = |name: &str| slices.iter().filter(|slice| slice["name"] == name && slice["args"]["bytes"] == 4).count();
    assert_eq!(["fill ticks", "refill", "read and check"].map(count), [1, 2, 3]);
}

fn a_baseline_names_the_layer_that_regressed(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    churn(sandbox, &[("steady", 10), ("changed", 10)]);
    // As PowerShell saves what a command prints.
    let text = format!("\u{feff}{}", sandbox.report(&["--device", "clockwork", "--level", "layer"]));
    sandbox.write("old.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let check = |flags: &[&str]| sandbox.run(&[&["--device", "clockwork", "--baseline", "old.json"], flags].concat());
    check(&[]).succeeds().prints("changed");
    churn(sandbox, &[("steady", 10), ("changed", 11)]);
    let outcome = check(&[]).exits(1).says("layer `changed` of execution `latency` regressed by 10.0%");
    assert!(!outcome.stderr.contains("steady"), "{}", outcome.stderr);
    check(&["--max-regression", "15"]).succeeds();
}

fn a_noisy_baseline_hides_nothing_in_silence(sandbox: &Sandbox) {
    clockwork::add(sandbox);
    churn(sandbox, &[("only", 1)]);
    let mut old = sandbox.report(&["--device", "clockwork", "--iterations", "3"]);
    let timing = &mut old["executions"][0]["timing"];
    timing["p75_ns"] = json!(40 * timing["median_ns"].as_u64().unwrap());
    sandbox.write_json("old.json", &old);
    let check = || sandbox.run(&["--device", "clockwork", "--iterations", "3", "--baseline", "old.json"]);
    churn(sandbox, &[("only", 2)]);
    check().succeeds().says("too noisy to hold it to the limit of 5%");
    churn(sandbox, &[("only", 10)]);
    check().exits(1).says("regressed by 900.0%");
}

fn a_file_that_is_no_baseline_is_refused(sandbox: &Sandbox) {
    churn(sandbox, &LAYERS);
    for file in ["absent.json", "k.cl", "recipe.json"] {
        sandbox.run(&["--baseline", file]).exits(2).says(file);
    }
}

/// The page as a browser has parsed it.
fn dom(sandbox: &Sandbox, page: &str) -> String {
    use std::os::unix::fs::MetadataExt;

    let mut command = sandbox.command("chromium");
    command.args("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking".split(' '));
    command.args([
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--dump-dom",
    ]);
    let is_root = std::fs::metadata(sandbox.path(page)).unwrap().uid() == 0;
    command
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", sandbox.path("browser").display()));
    Outcome::of(command.arg(format!("file://{}", sandbox.path(page).display()))).succeeds().stdout
}

fn a_browser_shows_pages_with_names_as_text(sandbox: &Sandbox) {
    churn(sandbox, &[("\"></title></svg><img planted>", 1), ("plain", 1)]);
    sandbox.run(&["--html", "run.html", "--options", "-fmarker-count=me"]).succeeds();
    sandbox.line("compare recipe.json profile.json --time-limit 0.2 --html compare.html").succeeds();
    for page in ["run.html", "compare.html"] {
        let dom = dom(sandbox, page);
        assert!(dom.contains("&lt;img planted&gt;") && !dom.contains("<img") && !dom.contains("<script"), "{page}");
        for part in ["Histogram of iteration times", "Timeline", "Layers", "loop 2050048", "r &lt; ROUNDS"] {
            assert!(dom.contains(part), "{page} lacks {part:?}");
        }
    }
}
