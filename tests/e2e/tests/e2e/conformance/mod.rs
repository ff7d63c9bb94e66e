//! `kernmux conform`: the CPU passes, and plugins with planted faults do not.

use kernmux_e2e::{Outcome, Sandbox, Trial, install, trials};

use crate::c_plugin;

/// A quirk of `wrapper.c`, and a case that it must fail.
const FAULTS: &[(&str, &str)] = &[
    ("greedy_claims", "device::claims_nothing_foreign"),
    ("dirty_buffers", "buffers::new_buffer_holds_zeros"),
    ("no_copy_offset", "transfers::copy_at_odd_offsets"),
    ("short_pattern", "transfers::fill_with_odd_patterns"),
    ("silent_errors", "executables::failure_has_a_cause"),
    ("no_global_offset", "launches::ids_with_an_offset"),
    ("no_argument_offset", "arguments::sub_buffer_starts_at_its_offset"),
    ("reversed", "ordering::launches_run_in_order"),
    ("short_batches", "ordering::three_hundred_launches_run_in_order"),
    ("warm_up", "life_cycle::finalizing_runs_no_launch"),
    ("ignored_updates", "updates::value_between_runs"),
    ("no_timeouts", "submission::wait_times_out"),
    ("shifted_pixels", "images::two_dimensions"),
    ("spans_in_microseconds", "queries::spans_are_nanoseconds"),
    ("intervals_in_nanoseconds", "profiler::interval_is_in_microseconds"),
    ("forgotten_headers", "compiler::edited_header_is_seen"),
];

pub fn trials() -> Vec<Trial> {
    trials![
        the_cpu_passes,
        precompiled_kernels_need_no_compiler,
        a_case_whose_kernel_is_not_supplied_is_skipped,
        each_planted_fault_fails_its_case,
        a_crash_a_hang_or_a_loss_fails_one_case,
        the_host_makes_up_for_optional_entries,
        a_missing_entry_is_named,
        wrong_requests_are_refused,
    ]
}

/// The passed, failed and skipped cases, from the last line.
pub fn totals(outcome: &Outcome) -> [usize; 3] {
    match outcome.stdout.lines().last().unwrap_or_default().split(' ').collect::<Vec<_>>()[..] {
        [passed, "passed,", failed, "failed,", skipped, "skipped"] => {
            [passed, failed, skipped].map(|count| count.parse().unwrap())
        }
        _ => panic!("no totals in:\n{}", outcome.stdout),
    }
}

/// Requires that no case failed, and that `count` passed: a device that skips them all fails none either.
#[track_caller]
pub fn passes_at_least(count: usize, outcome: Outcome) -> Outcome {
    let outcome = outcome.succeeds();
    assert!(totals(&outcome)[0] >= count, "fewer than {count} cases passed:\n{}", outcome.stdout);
    outcome
}

fn add_wrapper(sandbox: &Sandbox) {
    add_wrapper_built_on(sandbox, &install::prefix().join("include"));
}

/// Adds `wrapper.c` around the CPU plugin, with the `kernmux.h` of this folder.
pub fn add_wrapper_built_on(sandbox: &Sandbox, headers: &std::path::Path) {
    let headers = format!("-I{}", headers.display());
    c_plugin::add(sandbox, "wrapper", include_str!("wrapper.c"), &[&headers, "-ldl"]);
    sandbox.set_env("WRAPPED_PLUGIN", install::plugin("cpu"));
}

fn conform_with(sandbox: &Sandbox, quirk: &str, flags: &str) -> Outcome {
    sandbox.set_env("QUIRK", quirk);
    sandbox.line(&format!("conform --device wrapper {flags}"))
}

fn the_cpu_passes(sandbox: &Sandbox) {
    let outcome = sandbox.line("conform --device cpu").succeeds();
    let [passed, failed, skipped] = totals(&outcome);
    assert!(passed >= 230 && failed == 0 && skipped <= 5, "{}", outcome.stdout);
}

fn precompiled_kernels_need_no_compiler(sandbox: &Sandbox) {
    sandbox.line("conform --write-kernels suite.kmx --target cpu:native").succeeds();
    sandbox.set_env("KERNMUX_CODEGEN", "/nonexistent");
    let groups = "conform --device cpu --only launches:: --only executables:: --only sampling:: --only sub_group";
    assert_eq!(totals(&sandbox.line(groups).succeeds().prints("/nonexistent"))[0], 3, "all but three need kernels");
    assert_eq!(totals(&sandbox.line(&format!("{groups} --kernels suite.kmx")).succeeds())[1..], [0, 0]);
}

fn a_case_whose_kernel_is_not_supplied_is_skipped(sandbox: &Sandbox) {
    sandbox.write("k.cl", "kernel void unrelated(global int *out) { *out = 1; }");
    sandbox.line("compile k.cl --target cpu:native -o k.kmx").succeeds();
    sandbox.set_env("KERNMUX_CODEGEN", "/nonexistent");
    passes_at_least(50, sandbox.line("conform --device cpu --kernels k.kmx")).prints("no kernel `neighbours`");
}

fn each_planted_fault_fails_its_case(sandbox: &Sandbox) {
    add_wrapper(sandbox);
    let all: Vec<_> = FAULTS.iter().map(|(_, case)| format!("--only {case}")).collect();
    for ((quirk, case), only) in FAULTS.iter().zip(&all) {
        conform_with(sandbox, quirk, only)
            .exits(1)
            .prints(&format!("FAILED   {case}\n"))
            .prints("rule: ")
            .prints("seen: ");
    }
    // The faulty compiler's entries would serve the sound one.
    std::fs::remove_dir_all(sandbox.cache()).unwrap();
    assert_eq!(totals(&conform_with(sandbox, "none", &all.join(" ")).succeeds())[1..], [0, 0]);
}

fn a_crash_a_hang_or_a_loss_fails_one_case(sandbox: &Sandbox) {
    add_wrapper(sandbox);
    let cases = "--only buffers::new_buffer --only buffers::odd_sizes --only buffers::overrun";
    for (quirk, limit, cause) in [("crash", 120, "SIGSEGV"), ("hang", 5, "timed out"), ("lost", 120, "DeviceLost")] {
        let outcome = conform_with(sandbox, quirk, &format!("{cases} --timeout {limit}")).exits(1);
        assert_eq!(totals(&outcome.prints("FAILED   buffers::odd_sizes").prints(cause)), [2, 1, 0]);
    }
    assert_eq!(
        totals(&conform_with(sandbox, "crash_on_closing", cases).exits(1).prints("FAILED   closing")),
        [3, 1, 0]
    );
}

fn the_host_makes_up_for_optional_entries(sandbox: &Sandbox) {
    add_wrapper(sandbox);
    let groups = ["transfers", "ordering", "life_cycle", "updates", "submission", "queues", "queries", "profiler"];
    let flags = groups.map(|group| format!("--only {group}::")).join(" ");
    passes_at_least(80, conform_with(sandbox, "minimal", &flags))
        .prints("it has no profiler")
        .prints("it names no clock");
    assert_eq!(totals(&conform_with(sandbox, "no_run", "--only ordering::").succeeds()), [10, 0, 0]);
}

fn a_missing_entry_is_named(sandbox: &Sandbox) {
    add_wrapper(sandbox);
    conform_with(sandbox, "missing_entry", "").exits(2).says("its runtime table lacks `destroy_commands`");
}

fn wrong_requests_are_refused(sandbox: &Sandbox) {
    sandbox.line("conform").exits(2).says("--device");
    sandbox.line("conform --device abacus").exits(2).says("abacus");
    sandbox.line("conform --device cpu --only no_such_case").exits(2).says("no_such_case");
    sandbox.line("conform --device cpu --kernels absent.kmx").exits(2).says("absent.kmx");
}
