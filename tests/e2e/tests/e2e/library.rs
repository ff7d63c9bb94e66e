//! The runner as a library, in this process, on the install's plugins.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Once};
use std::time::Duration;

use kernmux_e2e::job::{self, launch, zeros};
use kernmux_e2e::{Outcome, Sandbox, Trial, Value, install, json, trials};
use kernmux_runner::runtime::{Config, Registry};
use kernmux_runner::{Artifacts, Dialect, Documents, ErrorKind, Level, Options, Quiet, Setup};

#[path = "../../../../host/runner/examples/embed.rs"]
mod embed;

pub fn trials() -> Vec<Trial> {
    trials![
        the_example_runs,
        buffers_can_be_switched,
        a_reset_restores_the_data,
        iterations_allocate_nothing,
        a_timeout_is_an_error,
        markers_count_one_iteration_whatever_ran_before,
        a_job_can_move_to_another_thread,
        each_context_has_its_device,
    ]
}

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's duty.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's duty.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn use_the_install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let folders = vec![install::plugins(), second_backend()];
        let codegen = install::prefix().join("bin/kernmux-codegen");
        // SAFETY: these are the project's own plugins.
        unsafe { Registry::new(Config { folders, codegen, ..Config::default() }) }.install().unwrap();
    });
}

/// Builds the example backend `abacus`, and returns its folder.
fn second_backend() -> PathBuf {
    let folder = install::target_dir().join("library-plugins");
    std::fs::create_dir_all(&folder).unwrap();
    let mut build = Command::new("cc");
    build.args(["-shared", "-fPIC", "-I"]).arg(install::prefix().join("include"));
    build.arg(install::checkout().join("sdk/examples/c-backend/abacus.c"));
    Outcome::of(build.arg("-o").arg(folder.join("libkernmux_abacus.so"))).succeeds();
    folder
}

/// A job that runs `tick` of `source` on the buffer `ticks`.
fn setup(source: &str, bindings: &[Value], executions: &[Value], options: &Options) -> Setup {
    use_the_install();
    let documents = parse(&job::recipe("k.cl", &[tick()]), &job::profile(bindings, executions));
    Setup::new(&documents, &program(source), options, Arc::new(Quiet)).unwrap()
}

fn tick() -> Value {
    launch("tick", &[1], &["ticks".into()])
}

fn parse(recipe: &Value, profile: &Value) -> Documents {
    Documents::parse(recipe.to_string().as_bytes(), Some(profile.to_string().as_bytes()), Dialect::Kernmux).unwrap()
}

fn program(source: &str) -> Artifacts {
    Artifacts::default().with("k.cl", source.as_bytes())
}

fn build(setup: Setup) -> kernmux_runner::Result<kernmux_runner::Job> {
    // SAFETY: these tests' kernels touch one `int`.
    unsafe { setup.build() }
}

fn the_example_runs(_: &Sandbox) {
    use_the_install();
    embed::main().unwrap();
}

fn buffers_can_be_switched(_: &Sandbox) {
    let unbound = build(setup(job::TICK, &[], &[], &Options::default())).unwrap_err();
    assert!(unbound.to_string().contains("`ticks` needs a binding"), "{unbound}");

    let mut setup = setup(job::TICK, &[], &[], &Options::default());
    let [first, second, large] = [4, 4, 8].map(|size| setup.device().create_buffer(size).unwrap());
    setup.bind("ticks", &first).unwrap();
    let mut job = build(setup).unwrap();
    for buffer in [&first, &second, &second] {
        job.bind("ticks", buffer).and_then(|()| job.execute()).unwrap();
    }
    assert_eq!(job.bind("ticks", &large).unwrap_err().kind(), ErrorKind::Input);
    assert_eq!([first.to_vec().unwrap(), second.to_vec().unwrap()], [[1, 0, 0, 0], [2, 0, 0, 0]]);
}

fn a_reset_restores_the_data(_: &Sandbox) {
    let mut job =
        build(setup(job::TICK, &[job::filled("ticks", "i32", [7])], &[json!({"iterations": 3})], &Options::default()))
            .unwrap();
    job.run().unwrap();
    assert_eq!(job.read("ticks").unwrap(), [10, 0, 0, 0]);
    job.reset().and_then(|()| job.sample()).unwrap();
    assert_eq!(job.read("ticks").unwrap(), [8, 0, 0, 0]);
}

fn iterations_allocate_nothing(_: &Sandbox) {
    for (mode, level) in [("latency", Level::Graph), ("throughput", Level::Graph), ("latency", Level::Layer)] {
        let allocations = |iterations: u64| {
            let (execution, mut options) = (json!({"mode": mode, "iterations": iterations}), Options::default());
            options.level = level;
            let mut job = build(setup(job::TICK, &[zeros("ticks", "i32", 1)], &[execution], &options)).unwrap();
            let before = ALLOCATIONS.get();
            job.run().unwrap();
            ALLOCATIONS.get() - before
        };
        assert_eq!(allocations(2), allocations(500), "in {mode} mode at {level:?} level");
    }
}

fn a_timeout_is_an_error(_: &Sandbox) {
    let source = "kernel void tick(volatile global int *ticks) { while (*ticks == 0) {} }";
    let mut options = Options::default();
    options.timeout = Some(Duration::from_millis(20));
    let mut setup = setup(source, &[], &[], &options);
    let flag = setup.device().create_buffer(4).unwrap();
    setup.bind("ticks", &flag).unwrap();
    let mut job = build(setup).unwrap();
    let outcome = job.run();
    // SAFETY: the buffer is alive, and the kernel reads it as volatile. This lets the kernel end.
    unsafe { flag.address().unwrap().write_volatile(1) };
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Execution && error.to_string().contains("did not finish"), "{error}");
}

fn markers_count_one_iteration_whatever_ran_before(_: &Sandbox) {
    let mut options = Options::default();
    options.compile_options = "-fmarker-count=me".into();
    let mut job = build(setup(job::TICK, &[zeros("ticks", "i32", 1)], &[], &options)).unwrap();
    (0..3).for_each(|_| job.execute().unwrap());
    assert_eq!(job.run().unwrap().markers.unwrap().total, 2);
}

fn a_job_can_move_to_another_thread(_: &Sandbox) {
    let setup = setup(job::TICK, &[zeros("ticks", "i32", 1)], &[], &Options::default());
    let mut job = std::thread::spawn(|| build(setup)).join().unwrap().unwrap();
    job.run().unwrap();
    assert_eq!((job.buffer_size("ticks").unwrap(), job.read("ticks").unwrap()), (4, vec![1, 0, 0, 0]));
}

fn each_context_has_its_device(_: &Sandbox) {
    use_the_install();
    let mut recipe = job::recipe("k.cl", &[tick(), launch("copy", &[1], &["ticks".into(), "out".into()])]);
    recipe["resources"]["hwctxs"] = json!([{"name": "far", "programs": ["k.abacus"], "device": "abacus"}]);
    recipe["resources"]["kernels"] = json!([{"name": "tick", "hwctx": "header"}, {"name": "copy", "hwctx": "far"}]);
    let documents = parse(&recipe, &job::profile(&[zeros("ticks", "i32", 1)], &[]));
    let artifacts = program(job::TICK).with("k.abacus", *b"#abacus\ncopy: a =b\n");
    let setup = || Setup::new(&documents, &artifacts, &Options::default(), Arc::new(Quiet)).unwrap();

    let mut wrong = setup();
    assert_eq!(wrong.context_device("header").unwrap(), wrong.device());
    assert!(wrong.context_device("fur").unwrap_err().to_string().contains("did you mean `far`?"));
    wrong.bind("out", &wrong.device().create_buffer(4).unwrap()).unwrap();
    assert!(build(wrong).unwrap_err().to_string().contains("must come from this job's own abacus:0"));

    let mut right = setup();
    let out = right.context_device("far").unwrap().create_buffer(4).unwrap();
    right.bind("out", &out).unwrap();
    build(right).unwrap().run().unwrap();
    assert_eq!(out.to_vec().unwrap(), [1, 0, 0, 0]);
}
