//! Bad launches, and backends that fail.

use std::sync::atomic::{AtomicU32, Ordering};

use kernmux_runtime::{Argument, CommandOptions, ErrorKind, Launch, Update, WorkRange};

use crate::mock::{Bench, assert_says};

#[test]
fn misfit_argument_is_named_with_both_types() {
    let bench = Bench::new();
    let mut launch = bench.launch(&bench.kernel("k"), 1, 0);
    launch.arguments[2] = 1.5f32.into();
    let refused = bench.device.create_command_buffer().launch(launch.clone());
    assert_says(
        refused,
        "kernel `k`: argument 2 (`uint value`): it takes 4 bytes of u32, and was given 4 bytes of f32",
    );
    launch.arguments[0] = Argument::Buffer(bench.device.create_host_buffer(4).unwrap());
    assert_says(bench.device.create_command_buffer().launch(launch), "kernels cannot reach a host buffer");
}

#[test]
fn malformed_ranges_are_refused() {
    assert_says(WorkRange::new(&[10], &[4], &[]), "the global size [10] is not a multiple of the local size [4]");
    assert_says(WorkRange::new(&[], &[], &[]), "1 to 3 dimensions");
    assert_says(WorkRange::new(&[4, 4], &[4], &[]), "differ in dimensions");
    assert_says(WorkRange::new(&[4, 0], &[], &[]), "no work-items");
    assert_says(WorkRange::new(&[4], &[0], &[]), "no work-items");
    assert_says(WorkRange::new(&[1 << 32, 1 << 32], &[], &[]), "overflows");
    assert_says(WorkRange::new(&[2], &[], &[u64::MAX]), "overflows");
}

#[test]
fn panic_in_a_backend_loses_the_device_and_not_the_host() {
    let bench = Bench::new();
    let error = bench.finalized([bench.launch(&bench.kernel("panic"), 1, 0)]).run().unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::DeviceLost, "the plugin panicked: planted"));
    assert_says(bench.device.create_buffer(4), "mock:0 was lost earlier: the plugin panicked");
    assert!(bench.device.registry().device("mock").unwrap().create_buffer(4).is_ok());
}

#[test]
fn failed_finalize_leaves_it_recording() {
    let bench = Bench::new();
    let kernel = bench.kernel("k");
    let mut commands = bench.device.create_command_buffer();
    commands.launch(bench.launch(&kernel, 1, 13)).unwrap();
    assert_says(commands.finalize(), "unlucky");
    assert_says(commands.run(), "not finalized");
    assert_eq!(commands.launch(bench.launch(&kernel, 1, 0)), Ok(1));
}

#[test]
fn update_that_the_backend_refuses_is_undone() {
    let bench = Bench::new();
    let kernel = bench.kernel("k");
    let mut commands = bench.finalized([bench.launch(&kernel, 1, 0), bench.launch(&kernel, 1, 0)]);
    let set = |command, value: u32| Update { command, parameter: 2, argument: value.into() };
    assert_says(commands.update(&[set(0, 5), set(1, 13)]), "unlucky");
    commands.run().unwrap();
    assert!(commands.try_clone().is_ok(), "13 is not among the recorded arguments");
}

#[test]
fn progress_holds_the_tag_of_the_last_launch_to_start() {
    static CELL: AtomicU32 = AtomicU32::new(0);
    let bench = Bench::new();
    let mut commands =
        bench.device.create_command_buffer_with(CommandOptions { progress: Some(&CELL), ..Default::default() });
    for (tag, name) in [(1, "k"), (2, "k"), (3, "panic")] {
        commands.launch(Launch { tag, ..bench.launch(&bench.kernel(name), 1, 0) }).unwrap();
    }
    commands.finalize().unwrap();
    commands.run().unwrap_err();
    assert_eq!(CELL.load(Ordering::Relaxed), 2, "the mock panics before it reports the third");
}

#[test]
fn panic_in_a_callback_is_an_error_on_either_thread() {
    let mut commands = Bench::new().device.create_command_buffer();
    commands.callback(|| panic!("planted")).unwrap();
    commands.finalize().unwrap();
    assert_says(commands.run(), "a callback panicked");
    commands.submit().unwrap();
    assert_says(commands.wait(None), "a callback panicked");
}

#[test]
fn buffers_are_busy_while_in_flight() {
    let bench = Bench::new();
    let launch = bench.launch(&bench.kernel("k"), 1, 0);
    let Argument::Buffer(used) = launch.arguments[0].clone() else { unreachable!() };
    let mut commands = bench.finalized([launch]);
    commands.submit().unwrap();
    assert_eq!(used.write(0, &[1]).unwrap_err().kind(), ErrorKind::Busy);
    commands.wait(None).unwrap();
    assert_eq!(used.write(0, &[1]).unwrap_err().kind(), ErrorKind::Unsupported, "the write now reaches the mock");
}
