//! Mid-end marker counts are those of the source in every build, and a span is the same work in each.

use std::collections::BTreeMap;

use kernmux_e2e::{Sandbox, Trial, Value, job, json, trial, trials};

use crate::language::emulator::Emulator;
use crate::language::processor::{Job, PROCESSORS, Processor};

/// The loops are on lines 3, 9, 13 and 19.
const SOURCE: &str = "uint mix_in(uint x, int rounds) {
  int r = 0;
  while (r++ < rounds) x = (x ^ (x >> 3)) * 5 + 1;
  return x;
}
kernel void walk(global uint *out, int fixed) {
  int g = get_global_id(0);
  uint x = g;
  for (int i = 0; i < g * 7 % 6; i++) x = mix_in(x, max(i, 1));
#ifdef UNROLL
  #pragma unroll
#endif
  for (int i = 0; i < 4; i++) { x += i;
#if BARRIERS
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }
  if (g % 5 == 0) return;
  do x = x * 3 + (uint)sqrt((float)fixed); while (--fixed > 0);
  out[g] = x;
}
";
const ITEMS: u64 = 7 * 600;
const FIXED: u64 = 3;

/// By function, kind and line. Only loops have their line.
type Counts = BTreeMap<(String, String, u64), u64>;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        counts_are_the_sources_in_every_build,
        counts_survive_a_kmx_file_and_spirv,
        back_end_counts_follow_the_optimiser,
        a_loop_that_cannot_repeat_counts_its_one_arrival,
        a_loop_with_two_exits_keeps_its_back_end_marker,
        counters_leave_the_lanes_where_they_were,
        the_override_file_is_watched,
        doubtful_flags_draw_warnings,
        snapshots_show_the_specs_representations,
        a_span_is_the_same_work_in_every_build,
    ];
    for processor in PROCESSORS {
        if let Processor::Emulated(emulator) = processor {
            let name = format!("markers::counts_are_the_same_on_{}", emulator.target);
            all.extend(processor.need().gate(vec![trial(name, |sandbox| counts_are_the_same_on(sandbox, emulator))]));
        }
    }
    all
}

/// What the source says, worked out here.
fn expected() -> Counts {
    let trips = || (0..ITEMS).map(|g| g * 7 % 6);
    let sites = [
        ("walk", "prolog", 0, ITEMS),
        ("walk", "epilog", 0, ITEMS),
        ("walk", "loop", 9, trips().map(|n| n + 1).sum()),
        ("walk", "loop", 13, 5 * ITEMS),
        ("walk", "loop", 19, FIXED * ITEMS / 5 * 4),
        ("mix_in", "prolog", 0, trips().sum()),
        ("mix_in", "epilog", 0, trips().sum()),
        ("mix_in", "loop", 3, trips().flat_map(|n| 0..n).map(|i| i.max(1) + 1).sum()),
    ];
    sites.into_iter().map(|(function, kind, line, count)| ((function.into(), kind.into(), line), count)).collect()
}

fn write_job(sandbox: &Sandbox, program: &str) {
    let run = job::with(job::launch("walk", &[ITEMS], &["out".into(), FIXED.into()]), json!({"local": [21]}));
    sandbox.write("k.cl", SOURCE);
    sandbox.write_json("recipe.json", &job::recipe(program, &[run]));
    let twice = json!({"mode": "latency", "iterations": 2});
    sandbox.write_json("profile.json", &job::profile(&[job::zeros("out", "u32", ITEMS as usize)], &[twice]));
}

/// The counts that are not zero.
fn counts(sandbox: &Sandbox, options: &str) -> Counts {
    let report = sandbox.report(&["--options", options]);
    let mut counts = Counts::new();
    for site in report["markers"]["sites"].as_array().into_iter().flatten().filter(|site| site["count"] != 0) {
        let text = |key: &str| site[key].as_str().unwrap().to_owned();
        let line = if site["kind"] == "loop" { site["line"].as_u64().unwrap() } else { 0 };
        *counts.entry((text("function"), text("kind"), line)).or_default() += site["count"].as_u64().unwrap();
    }
    assert_eq!(report["markers"]["total"].as_u64().unwrap_or(0), counts.values().sum::<u64>());
    counts
}

fn counts_are_the_sources_in_every_build(sandbox: &Sandbox) {
    write_job(sandbox, "k.cl");
    let widths = [4, 8, 16, 32, 64].map(|width| format!("-fvector-width={width}"));
    let others = ["", "-cl-wfv=never", "-DUNROLL", "-fno-specialize", "-cl-fast-relaxed-math"];
    for (turn, build) in widths.iter().map(String::as_str).chain(others).enumerate() {
        for barriers in [0, 1] {
            sandbox.set_env("KERNMUX_CPU_THREADS", (1 + (turn + barriers) % 3).to_string());
            let options = format!("-fmarker-count=me -DBARRIERS={barriers} {build}");
            assert_eq!(counts(sandbox, &options), expected(), "with {options}");
        }
    }
}

/// The emulator knows nothing of markers, so their counters are the job's last buffer.
fn counts_are_the_same_on(sandbox: &Sandbox, emulator: &Emulator) {
    write_job(sandbox, "k.cl");
    let sites = sandbox.report(&["--options", "-fmarker-count=me"])["markers"]["sites"].take();
    let here: Vec<u64> = sites.as_array().unwrap().iter().map(|site| site["count"].as_u64().unwrap()).collect();
    assert_eq!(here.iter().sum::<u64>(), expected().values().sum::<u64>());
    let source = SOURCE.replace(", int fixed) {", &format!(") {{ int fixed = {FIXED};"));
    let job = Job { kernels: vec!["walk".into()], ..Job::new(source, ITEMS as usize) };
    let job = job.with(&[0u32; ITEMS as usize]).with(&vec![0u64; here.len()]);
    for options in ["-fmarker-count=me", "-fmarker-count=me -DBARRIERS -fvector-width=8"] {
        assert_eq!(
            bytemuck::pod_collect_to_vec::<u8, u64>(&emulator.run_with(sandbox, &job, options)),
            here,
            "{options}"
        );
    }
}

fn counts_survive_a_kmx_file_and_spirv(sandbox: &Sandbox) {
    write_job(sandbox, "k.kmx");
    sandbox
        .kernmux(&["compile", "k.cl", "--target", "cpu:native", "-o", "k.kmx", "--options", "-fmarker-count=me"])
        .succeeds();
    assert_eq!(counts(sandbox, ""), expected());
    write_job(sandbox, "k.spv");
    sandbox.line("compile k.cl --target spirv -o k.spv").succeeds();
    let mut without_lines = Counts::new();
    for ((function, kind, _), count) in expected() {
        *without_lines.entry((function, kind, 0)).or_default() += count;
    }
    assert_eq!(counts(sandbox, "-fmarker-count=me"), without_lines);
}

/// The line and the count of each loop of the kernel `k(global int *out)`, over four work-items.
fn loop_counts(sandbox: &Sandbox, source: &str, when: &str) -> Value {
    sandbox.job(source, &[job::launch("k", &[4], &["out".into()])], &[job::zeros("out", "i32", 4)], &[]);
    let report = sandbox.report(&["--options", &format!("-floop-marker-count={when}")]);
    report["markers"]["sites"].as_array().unwrap().iter().map(|site| json!([site["line"], site["count"]])).collect()
}

fn a_loop_that_cannot_repeat_counts_its_one_arrival(sandbox: &Sandbox) {
    let source = "kernel void k(global int *out) {
        int x = get_global_id(0);
        while (x > 1) { x++; break; }
        while (1) { x++; break; }
        for (;;) { x++; break; }
        for (int i = 0; i < x; i++) { x++; break; }
        do { x++; break; } while (x > 2 && x < 9);
        do { x++; } while (0);
        while (1) { int next = ++out[get_global_id(0)]; if (next == 2) break; }
        out[get_global_id(0)] = x;
    }";
    assert_eq!(loop_counts(sandbox, source, "me"), json!([[3, 4], [4, 4], [5, 4], [6, 4], [7, 4], [9, 8]]));
}

fn a_loop_with_two_exits_keeps_its_back_end_marker(sandbox: &Sandbox) {
    let source = "kernel void k(global int *out) {
        int x = get_global_id(0), rounds = 0, limit = out[x] + 9;
        do { if (x > 50) break; x = x * x + 2; } while (++rounds < limit);
        out[get_global_id(0)] = rounds;
    }";
    assert_eq!(loop_counts(sandbox, source, "be"), json!([[3, 5 + 4 + 4 + 3]]));
}

fn back_end_counts_follow_the_optimiser(sandbox: &Sandbox) {
    write_job(sandbox, "k.cl");
    let (late, early) = (counts(sandbox, "-fmarker-count=be"), expected());
    let site = |function: &str, kind: &str, line| late.get(&(function.into(), kind.into(), line)).copied();
    assert_eq!((site("walk", "prolog", 0), site("walk", "epilog", 0)), (Some(ITEMS), Some(ITEMS)));
    assert_eq!((site("mix_in", "prolog", 0), site("walk", "loop", 13)), (None, None), "inlined and unrolled");
    assert!(site("mix_in", "loop", 3).is_some() && late.iter().all(|(site, count)| *count <= early[site]), "{late:?}");
    assert_eq!(sandbox.saved::<u32>("out", &["--options", "-fmarker-count=be"]), sandbox.saved::<u32>("out", &[]));
}

/// One kernel is best across work-items, and the other along its own loop.
fn counters_leave_the_lanes_where_they_were(sandbox: &Sandbox) {
    let source = "kernel void scale(global float *x) { x[get_global_id(0)] *= 3; }
    kernel void row_sums(global const char *rows, global int *sums, int length) {
      int sum = 0, row = get_global_id(0);
      for (int i = 0; i < length; i++) sum += rows[row * length + i];
      sums[row] = sum;
    }";
    let run = job::launch("row_sums", &[1024], &["rows".into(), "sums".into(), 4096.into()]);
    sandbox.job(source, &[run], &[], &[]);
    let remarks = |when: &str| {
        let line = format!("compile recipe.json --target cpu:x86-64-v3 -o k.kmx --options -fmarker-count={when}");
        let outcome = sandbox.line(&line).succeeds();
        outcome.stdout + &outcome.stderr
    };
    let plain = remarks("never");
    assert!(plain.contains("scale: vectorised") && plain.contains("row_sums: not vectorised"), "{plain}");
    assert_eq!(remarks("me"), plain);
}

fn the_override_file_is_watched(sandbox: &Sandbox) {
    write_job(sandbox, "k.cl");
    let options = "-fmarker-count=me -foverride-marker-count-file=rules.json";
    for (function, key, kinds) in [("mix_in", "loop", "loop"), ("walk", "function", "prolog epilog")] {
        sandbox.write_json("rules.json", &json!([{"name": function, key: "never"}]));
        let mut wanted = expected();
        wanted.retain(|site, _| site.0 != function || !kinds.contains(&site.1));
        assert_eq!(counts(sandbox, options), wanted);
    }
    sandbox.write("rules.json", r#"[{"name": "walk", "loop": "often"}]"#);
    sandbox.run(&["--options", options]).exits(2).says("rules.json").says("often");
    sandbox.run(&["--options", "-foverride-marker-count-file=../rules.json"]).exits(2).says("--dir");
}

fn doubtful_flags_draw_warnings(sandbox: &Sandbox) {
    write_job(sandbox, "k.cl");
    sandbox.write_json("rules.json", &json!([{"name": "mixin", "loop": "me"}]));
    for (options, warning) in [
        ("-fmarker-count=me -cl-opt-disable", "no markers with -cl-opt-disable"),
        ("-floop-marker-count=never -fmarker-count=me", "does not override -floop-marker-count"),
        ("-foverride-marker-count-file=rules.json", "`mixin`"),
    ] {
        sandbox.run(&["--options", options]).succeeds().says(warning);
    }
    assert_eq!(counts(sandbox, "-fmarker-count=me -cl-opt-disable"), Counts::new());
}

fn snapshots_show_the_specs_representations(sandbox: &Sandbox) {
    write_job(sandbox, "k.cl");
    let opcodes = "-fmarker-count=me -fmarker-count-form=opcodes";
    let comments = ["# PROLOG", "# EPILOG", "# LOOP_HEADER"];
    for (target, stage, options, wanted) in [
        (
            "cpu:native",
            "markers",
            "-fmarker-count=me",
            ["mark.prolog()", "mark.epilog()", "call void @llvm.mark.loop.header()"],
        ),
        ("cpu:x86-64-v3", "assembly", opcodes, [".byte\t14", ".byte\t55", "marker_loop PSEUDO_LOOP_HEADER"]),
        ("cpu:aarch64", "assembly", opcodes, comments),
        ("cpu:riscv64", "assembly", opcodes, comments),
    ] {
        let arguments =
            ["compile", "k.cl", "--target", target, "-o", "seen", "--snapshot", stage, "--options", options];
        sandbox.kernmux(&arguments).succeeds();
        let seen = String::from_utf8(sandbox.take("seen")).unwrap();
        assert!(wanted.iter().all(|text| seen.contains(text)), "{wanted:?} are not all at {stage} for {target}");
    }
}

fn a_span_is_the_same_work_in_every_build(sandbox: &Sandbox) {
    write_job(sandbox, "k.cl");
    let total: u64 = expected().values().sum();
    let (from, to) = (total / 3, total / 2);
    let blocks = |build: &str| {
        let (options, span) = (format!("-fmarker-count=me {build}"), format!("{from}:{to}"));
        sandbox
            .run(&["--options", &options, "--level", "event", "--marker-span", &span, "--trace", "t.json"])
            .succeeds();
        let range = |event: &Value| event["args"]["markers_from"].as_u64().zip(event["args"]["markers_to"].as_u64());
        let trace = sandbox.take_json("t.json");
        let mut ranges: Vec<_> = trace["traceEvents"].as_array().unwrap().iter().filter_map(range).collect();
        ranges.retain(|&range| range != (0, total));
        ranges.sort_unstable();
        ranges.dedup();
        ranges
    };
    let scalar = blocks("-cl-wfv=never");
    let (first, last) = (scalar[0], scalar[scalar.len() - 1]);
    assert!((first.0..first.1).contains(&from) && (last.0 + 1..=last.1).contains(&to), "{scalar:?}");
    assert!(scalar.len() > 4 && scalar.windows(2).all(|pair| pair[0].1 == pair[1].0), "{scalar:?}");
    sandbox.set_env("KERNMUX_CPU_THREADS", "3");
    assert_eq!(blocks("-fvector-width=32"), scalar);
}
