//! Durations, and what a kernel tells about itself.

use std::time::{Duration, Instant};

use kernmux_runtime::json::ListOptions;
use kernmux_runtime::{Clock, CommandBuffer, CommandOptions, Kernel, Launch, Span, WorkRange};

use crate::Subject;
use crate::check::*;
use crate::kernels::Unit;

/// A finalized, timed command buffer of launches.
pub(super) fn timed(on: &Subject, launches: impl IntoIterator<Item = Launch>) -> Check<CommandBuffer> {
    let mut commands = recording(on);
    launches.into_iter().try_for_each(|launch| commands.launch(launch).map(drop))?;
    commands.finalize()?;
    Ok(commands)
}

pub(super) fn recording(on: &Subject) -> CommandBuffer {
    let list = ListOptions { timed: true, event_limit: 1000, ..ListOptions::default() };
    on.device.create_command_buffer_with(CommandOptions { list, ..CommandOptions::default() })
}

/// Runs the commands, and returns their spans.
pub(super) fn spans(commands: &mut CommandBuffer) -> Check<Vec<Span>> {
    need(commands.device().info().clock.is_some(), "it names no clock")?;
    let mut timings = Vec::new();
    commands.run()?;
    commands.read_timings(&mut timings)?;
    let spans: Option<Vec<_>> = timings.iter().map(|timing| timing.map(|timing| timing.span)).collect();
    spans.ok_or_else(|| Stop::Failed(format!("it names a clock, and a command has no span: {timings:?}")))
}

fn sub_group_kernel(on: &Subject) -> Check<Kernel> {
    need(on.info().extensions.iter().any(|name| name == "cl_khr_subgroups"), "it has no cl_khr_subgroups")?;
    let kernel = on.kernel_of(Unit::SubGroups, "sub_groups")?;
    need_some(kernel.info()?.sub_group_size, "it does not tell a kernel's sub-group size")?;
    Ok(kernel)
}

/// The size of the first sub-group, and the number of sub-groups.
fn sub_groups_seen(on: &Subject, kernel: &Kernel, items: u64) -> Check<Vec<u32>> {
    let out = on.zeros(2)?;
    on.run([Launch::new(kernel, WorkRange::new(&[items], &[items], &[])?, [(&out).into()])])?;
    words_of(&out)
}

cases! {
    /// A timed list computes the same, and `read_spans` gives each launch a span, in order.
    fn spans_follow_the_order_of_launches(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let spans =
            spans(&mut timed(on, [on.affine(&data, 10, 1)?, on.affine(&data, 10, 2)?, on.affine(&data, 10, 3)?])?)?;
        holds(&data, [123])?;
        require(
            spans.len() == 3 && spans.is_sorted_by_key(|span| (span.start_ns, span.end_ns)),
            format_args!("{spans:?}"),
        )
    }

    /// Spans are nanoseconds: a long launch takes most of the time that the host waits for it, and no more.
    fn spans_are_nanoseconds(on: &Subject) -> Check {
        let mut commands = timed(on, [on.long_launch(&on.zeros(2)?)?])?;
        let mut shares = Vec::new();
        // A busy machine lengthens the host's wait, but not every time.
        while shares.len() < 8 && shares.last().is_none_or(|&share| share < 0.5) {
            let start = Instant::now();
            let span = spans(&mut commands)?[0];
            shares.push((span.end_ns - span.start_ns) as f64 / start.elapsed().as_nanos() as f64);
        }
        require(
            shares.last().is_some_and(|share| (0.5..1.1).contains(share)),
            format_args!("shares of the wait: {shares:?}"),
        )
    }

    /// Time is charged to the launch that took it.
    fn long_launch_has_the_longest_span(on: &Subject) -> Check {
        let out = on.zeros(2)?;
        let mut commands = timed(on, [on.affine(&out, 1, 0)?, on.long_launch(&out)?, on.affine(&out, 1, 0)?])?;
        let mut least = [u64::MAX; 3];
        for _ in 0..3 {
            least
                .iter_mut()
                .zip(spans(&mut commands)?)
                .for_each(|(least, span)| *least = (span.end_ns - span.start_ns).min(*least));
        }
        require(least[1] > least[0].max(least[2]), format_args!("a short, a long and a short launch took {least:?} ns"))
    }

    /// `read_spans` tells of the last run, and not of the first.
    fn replay_has_new_spans(on: &Subject) -> Check {
        let out = on.zeros(2)?;
        let mut commands = timed(on, [on.long_launch(&out)?])?;
        let long = spans(&mut commands)?[0];
        let again = spans(&mut commands)?[0];
        require(again != long, format_args!("two runs both took {long:?}"))
    }

    /// Every command has an entry, and one that the host ran is on the host's clock.
    fn callback_is_timed_by_the_host(on: &Subject) -> Check {
        let (mut commands, mut timings, pause) = (recording(on), Vec::new(), Duration::from_millis(2));
        commands.fill(&on.zeros(4)?, &[1])?;
        commands.callback(move || {
            std::thread::sleep(pause);
            Ok(())
        })?;
        commands.finalize()?;
        commands.run()?;
        commands.read_timings(&mut timings)?;
        let right =
            matches!(timings[..], [_, Some(slept)] if slept.clock == Clock::Host && slept.nanoseconds() >= 2_000_000);
        require(right, format_args!("{timings:?}"))
    }

    /// Timings exist only for a timed command buffer that has run.
    fn timings_need_a_timed_run(on: &Subject) -> Check {
        let mut untimed = on.record(|_| Ok(0))?;
        untimed.run()?;
        invalid(untimed.read_timings(&mut Vec::new()))?;
        invalid(timed(on, [])?.read_timings(&mut Vec::new()))
    }

    /// A kernel's `preferred_local_size` can be launched.
    fn preferred_local_size_is_allowed(on: &Subject) -> Check {
        let (kernel, counter) = (on.kernel("count")?, on.zeros(1)?);
        let local = need_some(kernel.info()?.preferred_local_size, "it prefers no local size")?;
        on.run([Launch::new(&kernel, WorkRange::new(&local, &local, &[])?, [(&counter).into()])])?;
        holds(&counter, [local.iter().product::<u64>() as u32])
    }

    /// A kernel's `local_memory_bytes` covers the local memory that it declares.
    fn declared_local_memory_is_counted(on: &Subject) -> Check {
        let bytes =
            need_some(on.kernel("total")?.info()?.local_memory_bytes, "it does not tell a kernel's local memory")?;
        require(bytes >= 64, format_args!("an array of 64 bytes counts as {bytes}"))
    }

    /// The sub-group size that a kernel reports for a local size is the one that it runs with.
    fn sub_group_size_is_what_the_kernel_sees(on: &Subject) -> Check {
        let kernel = sub_group_kernel(on)?;
        [1, 64].into_iter().try_for_each(|items| {
            let size = kernel.sub_group_size([items, 1, 1])?;
            same(&sub_groups_seen(on, &kernel, items)?, [size as u32, items.div_ceil(size) as u32])
        })
    }

    /// The local size for the most sub-groups gives that many, and there is none for more.
    fn local_size_gives_its_sub_group_count(on: &Subject) -> Check {
        let kernel = sub_group_kernel(on)?;
        let most = kernel.max_sub_groups()?;
        equal(kernel.local_size_for_sub_groups(most + 1)?, None)?;
        let local =
            need_some(kernel.local_size_for_sub_groups(most)?, "its largest work-group is not whole sub-groups")?;
        equal(u64::from(sub_groups_seen(on, &kernel, local[0])?[1]), most)
    }
}
