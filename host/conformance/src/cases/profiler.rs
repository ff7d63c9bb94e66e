//! The profiler table, which is optional.

use std::time::{Duration, Instant};

use kernmux_runtime::abi::{Event, Metric};
use kernmux_runtime::{Cost, Profiler};

use super::queries::{spans, timed};
use crate::Subject;
use crate::check::*;

const MOVED_BYTES: usize = 1 << 16;

fn profiler(on: &Subject) -> Check<Profiler> {
    need_some(on.device.profiler(), "it has no profiler")
}

/// How much `work` adds to a metric.
fn growth(on: &Subject, metric: Metric, work: impl FnOnce() -> Check) -> Check<u64> {
    let profiler = profiler(on)?;
    let total = || need_some(profiler.metric(metric)?, "it does not measure this").map(|reading| reading.value);
    let before = total()?;
    work()?;
    let after = total()?;
    after.checked_sub(before).ok_or_else(|| Stop::Failed(format!("the total fell from {before} to {after}")))
}

/// The costs of a short launch and a long one.
fn costs(on: &Subject) -> Check<Vec<Cost>> {
    let (out, mut costs) = (on.zeros(2)?, Vec::new());
    let mut commands = timed(on, [on.affine(&out, 1, 0)?, on.long_launch(&out)?])?;
    commands.run()?;
    commands.run()?;
    commands.read_costs(&mut costs)?;
    equal(costs.len(), 2)?;
    Ok(costs)
}

cases! {
    /// `sources` names the clock behind `get_time`.
    fn clock_is_named(on: &Subject) -> Check {
        require(!profiler(on)?.sources()?.time.is_empty(), "the name is empty")
    }

    /// `get_metric` answers for exactly the metrics that have a source: what is not measured is never 0.
    fn metrics_match_their_sources(on: &Subject) -> Check {
        let profiler = profiler(on)?;
        let sources = profiler.sources()?;
        let named = [
            (Metric::CYCLES, sources.cycles),
            (Metric::DATA_INBOUND, sources.data_inbound),
            (Metric::DATA_OUTBOUND, sources.data_outbound),
        ];
        named.into_iter().try_for_each(|(metric, source)| {
            let reading = profiler.metric(metric)?;
            require(
                reading.is_some() == source.is_some(),
                format_args!("{metric:?} has the source {source:?}, and gave {reading:?}"),
            )
        })
    }

    /// `get_metric` answers `UNSUPPORTED` for a metric of a newer host.
    fn unknown_metric_is_unmeasured(on: &Subject) -> Check {
        equal(profiler(on)?.metric(Metric(9999))?, None)
    }

    /// `interval_usec` gives microseconds.
    fn interval_is_in_microseconds(on: &Subject) -> Check {
        let (profiler, outer) = (profiler(on)?, Instant::now());
        let start = profiler.time();
        std::thread::sleep(Duration::from_millis(10));
        let (seen, most) = (profiler.interval_usec(start, profiler.time()), outer.elapsed().as_micros() as u64);
        require(
            (9_000..=most + most / 10).contains(&seen),
            format_args!("between 10,000 and {most} us count as {seen}"),
        )
    }

    /// `interval_usec` is 0 where the end is the earlier, and does not wrap.
    fn backward_interval_is_zero(on: &Subject) -> Check {
        let profiler = profiler(on)?;
        let start = profiler.time();
        std::thread::sleep(Duration::from_millis(1));
        equal(profiler.interval_usec(profiler.time(), start), 0)
    }

    /// The total of cycles grows while a kernel runs.
    fn cycles_grow_with_work(on: &Subject) -> Check {
        let mut commands = on.launches([on.long_launch(&on.zeros(2)?)?])?;
        require(growth(on, Metric::CYCLES, || Ok(commands.run()?))? > 0, "a long kernel took no cycles")
    }

    /// The inbound total counts bytes, and covers a write by the host.
    fn write_counts_as_inbound(on: &Subject) -> Check {
        let buffer = on.device.create_buffer(MOVED_BYTES as u64)?;
        need(!on.info().capabilities.in_process, "the host's writes move nothing")?;
        let bytes = growth(on, Metric::DATA_INBOUND, || Ok(buffer.write(0, &noise(MOVED_BYTES))?))?;
        require(bytes >= MOVED_BYTES as u64, format_args!("{MOVED_BYTES} bytes count as {bytes}"))
    }

    /// The outbound total counts bytes, and covers a read by the host.
    fn read_counts_as_outbound(on: &Subject) -> Check {
        let buffer = on.bytes(&noise(MOVED_BYTES))?;
        need(!on.info().capabilities.in_process, "the host's reads move nothing")?;
        let bytes = growth(on, Metric::DATA_OUTBOUND, || Ok(buffer.to_vec().map(drop)?))?;
        require(bytes >= MOVED_BYTES as u64, format_args!("{MOVED_BYTES} bytes count as {bytes}"))
    }

    /// `read_costs` leaves a metric that has no source `UNMEASURED`, and not 0.
    fn cost_without_a_source_is_unmeasured(on: &Subject) -> Check {
        let sources = profiler(on)?.sources()?;
        costs(on)?.into_iter().try_for_each(|cost| {
            let figures = [
                (cost.cycles, &sources.cycles),
                (cost.data_inbound, &sources.data_inbound),
                (cost.data_outbound, &sources.data_outbound),
            ];
            require(
                figures.iter().all(|(figure, source)| source.is_some() || figure.is_none()),
                format_args!("{cost:?}"),
            )
        })
    }

    /// `read_costs` charges cycles to the launch that took them.
    fn long_launch_costs_more_cycles(on: &Subject) -> Check {
        profiler(on)?;
        let mut least = [u64::MAX; 2];
        for _ in 0..3 {
            least
                .iter_mut()
                .zip(costs(on)?)
                .for_each(|(least, cost)| *least = cost.cycles.unwrap_or(u64::MAX).min(*least));
        }
        need(least != [u64::MAX; 2], "it does not count a launch's cycles")?;
        require(least[0] < least[1], format_args!("a short and a long launch took {least:?} cycles"))
    }

    /// `read_events` gives blocks that belong to a launch, lie inside its span, and fit the room given.
    fn events_lie_inside_their_launch(on: &Subject) -> Check {
        let (data, mut events) = (on.zeros(50_000)?, vec![Event::default(); 1000]);
        let mut commands = timed(on, [on.affine(&data, 1, 1)?, on.affine(&data, 1, 1)?])?;
        let spans = spans(&mut commands)?;
        let written = commands.read_events(&mut events)?.written as usize;
        need(written > 0, "it reports no events")?;
        for event in &events[..written] {
            let launch = spans.get(event.command as usize);
            let inside = launch
                .is_some_and(|all| [all.start_ns, event.span.start_ns, event.span.end_ns, all.end_ns].is_sorted());
            require(inside, format_args!("{event:?} is not inside {launch:?}"))?;
        }
        let count = commands.read_events(&mut events[..1])?;
        require(
            count.written == 1 && count.dropped + 1 >= written as u64,
            format_args!("room for 1 of {written} gave {count:?}"),
        )
    }
}
