//! The runner as a library, in this process, on the install's plugins.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::{Arc, Once};
use std::time::Duration;

use kernmux_e2e::job::{self, launch, zeros};
use kernmux_e2e::{Sandbox, Trial, Value, install, json, trials};
use kernmux_runner::json::Source;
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
        a_timeout_is_an_error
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
        let (folders, codegen) =
            (vec![install::prefix().join("lib/kernmux")], install::prefix().join("bin/kernmux-codegen"));
        // SAFETY: these are the project's own plugins.
        unsafe { Registry::new(Config { folders, codegen, ..Config::default() }) }.install().unwrap();
    });
}

/// A job that runs `tick` of `source` on the buffer `ticks`.
fn setup(source: &str, bindings: &[Value], executions: &[Value], options: &Options) -> Setup {
    use_the_install();
    let text = |document: Value| Source::new("document", document.to_string()).unwrap();
    let recipe = text(job::recipe("k.cl", &[launch("tick", &[1], &["ticks".into()])]));
    let documents = Documents::parse(recipe, Some(text(job::profile(bindings, executions))), Dialect::Kernmux).unwrap();
    Setup::new(&documents, &Artifacts::default().with("k.cl", source.as_bytes()), options, Arc::new(Quiet)).unwrap()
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
    let unbound = build(setup(job::TICK, &[], &[], &Options::default())).err().unwrap();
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
            let (execution, options) =
                (json!({"mode": mode, "iterations": iterations}), Options { level, ..Options::default() });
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
    let mut setup =
        setup(source, &[], &[], &Options { timeout: Some(Duration::from_millis(20)), ..Options::default() });
    let flag = setup.device().create_buffer(4).unwrap();
    setup.bind("ticks", &flag).unwrap();
    let mut job = build(setup).unwrap();
    let outcome = job.run();
    // SAFETY: the buffer is alive, and the kernel reads it as volatile. This lets the kernel end.
    unsafe { flag.address().unwrap().write_volatile(1) };
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Execution && error.to_string().contains("did not finish"), "{error}");
}
