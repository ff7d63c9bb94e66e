//! `submit` and `wait`.

use std::time::Duration;

use kernmux_runtime::json::ListOptions;
use kernmux_runtime::{Buffer, CommandBuffer, CommandOptions};

use crate::Subject;
use crate::check::*;

/// A busy machine can keep us off the processor for a whole long run, but not this often in a row.
const ATTEMPTS: usize = 8;

fn long_run(on: &Subject) -> Check<(CommandBuffer, Buffer)> {
    let out = on.zeros(2)?;
    Ok((on.launches([on.long_launch(&out)?])?, out))
}

fn has_finished(out: &Buffer) -> Check {
    require(words_of(out)?[1] != 0, "the wait returned before the kernel had stored its result")
}

/// Requires that a wait of this length can end before a long run does.
fn times_out(on: &Subject, timeout: Duration) -> Check {
    for _ in 0..ATTEMPTS {
        let (mut commands, out) = long_run(on)?;
        commands.submit()?;
        if !commands.wait(Some(timeout))? {
            equal(commands.wait(None)?, true)?;
            return has_finished(&out);
        }
    }
    require(false, "a long kernel had always finished by the first wait")
}

fn adds_up_with(on: &Subject, list: ListOptions) -> Check {
    let data = on.zeros(1)?;
    let mut commands = on.device.create_command_buffer_with(CommandOptions { list, ..CommandOptions::default() });
    for digit in 1..=5 {
        commands.launch(on.affine(&data, 10, digit)?)?;
    }
    commands.finalize()?;
    commands.submit()?;
    commands.wait(None)?;
    holds(&data, [12345])
}

cases! {
    /// `run` returns only when the work is done.
    fn run_waits_for_the_work(on: &Subject) -> Check {
        let (mut commands, out) = long_run(on)?;
        commands.run()?;
        has_finished(&out)
    }

    /// `wait` with no timeout returns only when the work is done.
    fn wait_waits_for_the_work(on: &Subject) -> Check {
        let (mut commands, out) = long_run(on)?;
        commands.submit()?;
        equal(commands.wait(None)?, true)?;
        has_finished(&out)
    }

    /// `submit` returns without waiting, and `wait` with a timeout of 0 answers `NOT_READY` and does not block.
    fn submit_is_asynchronous(on: &Subject) -> Check {
        times_out(on, Duration::ZERO)
    }

    /// `wait` gives up after its timeout, and the work goes on.
    fn wait_times_out(on: &Subject) -> Check {
        times_out(on, Duration::from_millis(2))
    }

    /// `wait` with a timeout of years does not overflow into none at all.
    fn long_timeout_waits(on: &Subject) -> Check {
        let (mut commands, out) = long_run(on)?;
        commands.submit()?;
        equal(commands.wait(Some(Duration::from_nanos(u64::MAX - 1)))?, true)?;
        has_finished(&out)
    }

    /// Submitted work finishes even if the host only ever polls.
    fn polling_sees_the_end(on: &Subject) -> Check {
        let (mut commands, out) = long_run(on)?;
        commands.submit()?;
        while !commands.wait(Some(Duration::ZERO))? {
            std::thread::sleep(Duration::from_millis(1));
        }
        has_finished(&out)
    }

    /// `run` and `submit` may alternate on one list.
    fn run_and_submit_alternate(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let mut commands = on.launches([on.affine(&data, 1, 1)?])?;
        for _ in 0..50 {
            commands.submit()?;
            commands.wait(None)?;
            commands.run()?;
        }
        holds(&data, [100])
    }

    /// Several lists may be in flight, and be waited for in any order.
    fn lists_are_waited_for_in_any_order(on: &Subject) -> Check {
        let buffers = (0..8).map(|word| on.words([word; 100])).collect::<Check<Vec<_>>>()?;
        let mut all = buffers.iter().map(|data| on.launches([on.affine(data, 2, 1)?])).collect::<Check<Vec<_>>>()?;
        all.iter_mut().try_for_each(CommandBuffer::submit)?;
        [5, 7, 0, 3, 1, 6, 2, 4].into_iter().try_for_each(|at: usize| {
            all[at].wait(None)?;
            holds(&buffers[at], [2 * at as u32 + 1; 100])
        })
    }

    /// Buffers can be made, written and read while a list that does not use them is in flight.
    fn other_buffers_work_during_a_flight(on: &Subject) -> Check {
        let (mut commands, out) = long_run(on)?;
        commands.submit()?;
        holds(&on.words([1, 2])?, [1, 2])?;
        commands.wait(None)?;
        has_finished(&out)
    }

    /// A command buffer in flight cannot be started or changed.
    fn flight_excludes_other_calls(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let mut commands = on.record(|commands| commands.fill(&data, &[1]))?;
        commands.submit()?;
        [commands.submit(), commands.run(), commands.reset(), commands.update(&[])].into_iter().try_for_each(busy)?;
        equal(commands.wait(None)?, true)
    }

    /// Dropping a command buffer in flight lets its work finish.
    fn dropping_in_flight_is_safe(on: &Subject) -> Check {
        let (mut commands, out) = long_run(on)?;
        commands.submit()?;
        drop(commands);
        while out.to_vec().is_err_and(|error| error.kind() == kernmux_runtime::ErrorKind::Busy) {
            std::thread::sleep(Duration::from_millis(1));
        }
        has_finished(&out)
    }

    /// The option `poll` changes no result.
    fn polled_list_gives_the_same_result(on: &Subject) -> Check {
        adds_up_with(on, ListOptions { poll: true, ..ListOptions::default() })
    }

    /// The option `batch_threshold` changes no result.
    fn batched_list_gives_the_same_result(on: &Subject) -> Check {
        [0, 1, 3].into_iter().try_for_each(|least| {
            adds_up_with(on, ListOptions { batch_threshold: Some(least), ..ListOptions::default() })
        })
    }
}
