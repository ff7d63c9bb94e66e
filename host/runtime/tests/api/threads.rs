//! Dispatches, and the host's access to memory, from several threads. `tests/races` runs these under a race detector.

use std::sync::{Arc, Barrier};
use std::thread;

use kernmux_runtime::{Buffer, CommandBuffer, Dispatch, ErrorKind, Semaphore};

use crate::mock::{Bench, assert_says};

const ROUNDS: usize = 200;

/// A buffer, and commands that fill it `times` times with ones.
fn filling(bench: &Bench, times: usize) -> (Buffer, CommandBuffer) {
    let (buffer, mut commands) = (bench.device.create_host_buffer(64).unwrap(), bench.device.create_command_buffer());
    (0..times).for_each(|_| _ = commands.fill(&buffer, &[1]).unwrap());
    (buffer, commands)
}

#[test]
fn refused_access_does_not_stop_the_commands() {
    let bench = Bench::new();
    let (buffer, mut commands) = filling(&bench, 200);
    commands.finalize().unwrap();
    for _ in 0..ROUNDS {
        buffer.write(0, &[0; 64]).unwrap();
        commands.submit().unwrap();
        let seen = std::iter::repeat_with(|| buffer.to_vec()).find_map(Result::ok);
        assert_eq!((commands.wait(None), seen), (Ok(true), Some(vec![1; 64])));
    }
}

#[test]
fn mapping_and_commands_never_share_bytes() {
    let bench = Bench::new();
    let (buffer, mut commands) = filling(&bench, 2);
    commands.finalize().unwrap();
    thread::scope(|scope| {
        let runner = scope.spawn(move || {
            let mut outcomes = std::iter::repeat_with(|| commands.run()).take(50 * ROUNDS);
            outcomes.all(|outcome| outcome.err().is_none_or(|error| error.kind() == ErrorKind::Busy))
        });
        while !runner.is_finished() {
            if let Ok(mut bytes) = buffer.map_mut() {
                bytes.fill(2);
                assert_eq!(*std::hint::black_box(&bytes[..]), [2; 64]);
            }
        }
        assert!(runner.join().unwrap());
    });
}

#[test]
fn last_callback_may_hand_the_buffers_to_another_thread() {
    let bench = Bench::new();
    let (buffer, mut commands) = filling(&bench, 1);
    let meeting = Arc::new(Barrier::new(2));
    let theirs = meeting.clone();
    let until_mapped = move || {
        theirs.wait();
        theirs.wait();
        Ok(())
    };
    commands.callback(until_mapped).unwrap();
    commands.finalize().unwrap();
    commands.submit().unwrap();
    meeting.wait();
    let mapping = buffer.map().unwrap();
    meeting.wait();
    assert_eq!((commands.wait(None), mapping[63]), (Ok(true), 1));
}

#[test]
fn dropped_semaphore_fails_the_dispatches_that_wait_for_it() {
    let bench = Bench::new();
    let ((buffer, mut commands), queue, gate) = (filling(&bench, 1), bench.device.queue(), Semaphore::new());
    commands.finalize().unwrap();
    let fence = queue.dispatch(&mut commands, Dispatch::default().after(&gate)).unwrap();
    drop(gate);
    queue.wait_all();
    assert_says(fence.wait(None), "never signalled");
    assert_eq!(buffer.to_vec().unwrap(), [0; 64]);
    commands.run().unwrap();
}

#[test]
fn semaphores_carry_bytes_along_dispatches_from_many_threads() {
    let bench = Bench::new();
    let stages: Vec<_> =
        (0..=ROUNDS).map(|_| (bench.device.create_host_buffer(8).unwrap(), Semaphore::new())).collect();
    let links: Vec<_> = stages.windows(2).rev().collect();
    let dispatch = |link: &&[(Buffer, Semaphore)]| {
        let mut commands = bench.device.create_command_buffer();
        commands.copy(&link[0].0, &link[1].0).unwrap();
        commands.finalize().unwrap();
        let order = Dispatch::default().after(&link[0].1).signalling(&link[1].1);
        bench.device.queue().dispatch(&mut commands, order).unwrap();
    };
    stages[0].0.write(0, b"baton...").unwrap();
    thread::scope(|scope| {
        for share in links.chunks(ROUNDS / 4) {
            scope.spawn(|| share.iter().for_each(dispatch));
        }
        stages[0].1.signal();
    });
    bench.device.queue().wait_all();
    assert_eq!(stages[ROUNDS].0.to_vec().unwrap(), b"baton...");
}

#[test]
fn threads_that_need_one_variant_share_it() {
    let bench = Bench::new();
    let kernel = bench.kernel("k");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| bench.finalized([bench.launch(&kernel, 64, 7)]).run().unwrap());
        }
    });
    assert_eq!(kernel.variant_count(), 1);
}
