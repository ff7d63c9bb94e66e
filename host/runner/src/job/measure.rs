//! Reads what the devices saw of an iteration: each run's time and cost, marker counts and events.

use std::ops::Range;

use kernmux_abi as abi;
use kernmux_runtime::json::ListOptions;
use kernmux_runtime::{CommandBuffer, Cost};

use super::clock;
use super::engine::Engine;
use super::instance::{Step, Work};
use super::timeline::Timeline;
use crate::error::refuse;
use crate::plan::Execution;
use crate::report::{Layer, MarkerSite, Markers, Samples, Timing};
use crate::{Level, Options, Result};

/// The most events that a backend keeps of one iteration.
const EVENTS_PER_ITERATION: usize = 16_384;

/// One run in one iteration.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Measured {
    pub ns: Option<u64>,
    cost: Cost,
}

/// Looks at each iteration as closely as the options ask. At graph level with no markers it does nothing.
pub(super) struct Probe {
    pub timeline: Timeline,
    level: Level,
    /// Empty at graph level.
    layers: Vec<Measured>,
    counting: Counting,
    busy: bool,
    // Kept so that they are allocated once.
    timings: Vec<Option<kernmux_runtime::Timing>>,
    costs: Vec<Cost>,
    blocks: Vec<abi::Event>,
}

#[derive(Default)]
struct Counting {
    has_markers: bool,
    first: Option<Markers>,
    /// The markers that each run passed in the last iteration, on the scale of the whole job.
    stretches: Vec<Range<u64>>,
    bytes: Vec<u8>,
}

impl Probe {
    pub fn new(engine: &Engine, options: &Options, timeline: Timeline) -> Self {
        let level = if options.marker_span.is_some() { options.level.max(Level::Layer) } else { options.level };
        let runs = &engine.plan.runs;
        let has_markers = runs.iter().any(|run| !sites(engine, run).is_empty());
        let blocks = if level == Level::Event && timeline.is_recording() { EVENTS_PER_ITERATION } else { 0 };
        Self {
            busy: has_markers || level > Level::Graph || timeline.is_recording(),
            timeline,
            level,
            layers: vec![Measured::default(); if level > Level::Graph { runs.len() } else { 0 }],
            counting: Counting {
                has_markers,
                stretches: vec![0..0; if has_markers { runs.len() } else { 0 }],
                ..Counting::default()
            },
            timings: Vec::new(),
            costs: Vec::new(),
            blocks: vec![abi::Event::default(); blocks],
        }
    }

    /// How to record the commands of `execution`.
    pub fn list_options(&self, execution: &Execution) -> ListOptions {
        ListOptions {
            timed: self.level > Level::Graph,
            event_limit: self.blocks.len() as u64,
            poll: execution.poll,
            batch_threshold: execution.batch_threshold,
        }
    }

    pub fn check_span(&self) -> Result<()> {
        if self.timeline.has_span() && !self.counting.has_markers {
            refuse!("--marker-span needs kernels with markers, which come only from source built with optimisation");
        }
        Ok(())
    }

    pub fn start_execution(&mut self, execution: &Execution) {
        self.timeline.name_iterations(&execution.name);
    }

    /// Whether [`observe`](Self::observe) has anything to do.
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.busy
    }

    /// The runs of the iteration last observed.
    pub fn layers(&self) -> &[Measured] {
        &self.layers
    }

    pub fn markers(&self) -> Option<&Markers> {
        self.counting.first.as_ref()
    }

    /// Looks at an instance that has just ended.
    pub fn observe(&mut self, engine: &mut Engine, instance: usize, span: Range<u64>) -> Result<()> {
        if self.counting.has_markers && (self.counting.first.is_none() || self.timeline.is_recording()) {
            self.counting.read(engine, instance)?;
            self.busy = self.level > Level::Graph || self.timeline.is_recording();
        }
        let stretches = &self.counting.stretches;
        self.timeline.iteration(
            instance,
            span,
            stretches.first().zip(stretches.last()).map(|(first, last)| first.start..last.end),
        );
        if self.level > Level::Graph {
            self.layers.fill(Measured::default());
            for step in &mut engine.instances[instance].steps {
                self.observe_step(step, &engine.plan, instance)?;
            }
        }
        Ok(())
    }

    fn observe_step(&mut self, step: &mut Step, plan: &crate::plan::Plan, instance: usize) -> Result<()> {
        let (run, span) = (step.run, step.start..step.end);
        match &mut step.work {
            Work::Commands { commands, .. } => return self.observe_commands(commands, plan, run, span.start, instance),
            Work::Move { buffer, to, .. } => {
                *self.layers[run].cost.data_inbound.get_or_insert(0) += to.size();
                self.timeline.moved(*buffer, run, to.size(), span, self.counting.stretches.get(run).cloned());
            }
            Work::Call(_) => {
                self.layers[run].ns = Some(span.end - span.start);
                self.timeline.layer(run, instance, span, self.counting.stretches.get(run).cloned());
            }
        }
        Ok(())
    }

    fn observe_commands(
        &mut self,
        commands: &mut CommandBuffer,
        plan: &crate::plan::Plan,
        first_run: usize,
        submitted: u64,
        instance: usize,
    ) -> Result<()> {
        commands.read_timings(&mut self.timings)?;
        commands.read_costs(&mut self.costs)?;
        // The device's clock has no fixed origin, so its first reading is laid on the moment of submission.
        let origin = self.timings.iter().flatten().map(|timing| timing.span.start_ns).min().unwrap_or(0);
        let on_host = |span: abi::Span| {
            submitted + span.start_ns.saturating_sub(origin)..submitted + span.end_ns.saturating_sub(origin)
        };
        let stretches = &self.counting.stretches;
        for (run, (timing, cost)) in (first_run..).zip(self.timings.iter().zip(&self.costs)) {
            let moved = self.layers[run].cost.data_inbound;
            let data_inbound = moved.map(|moved| moved + cost.data_inbound.unwrap_or(0)).or(cost.data_inbound);
            self.layers[run] =
                Measured { ns: timing.map(|timing| timing.nanoseconds()), cost: Cost { data_inbound, ..*cost } };
            if let Some(timing) = timing {
                self.timeline.layer(run, instance, on_host(timing.span), stretches.get(run).cloned());
            }
        }
        if !self.blocks.is_empty() {
            let count = commands.read_events(&mut self.blocks)?;
            let blocks = &mut self.blocks[..count.written as usize];
            blocks.sort_unstable_by_key(|block| block.command);
            for own in blocks.chunk_by(|left, right| left.command == right.command) {
                let run = (first_run + own[0].command as usize).min(plan.runs.len() - 1);
                let groups = own.iter().map(|block| block.first_group + block.groups).max().unwrap_or(1);
                own.iter()
                    .for_each(|block| self.timeline.block(run, block, groups, on_host(block.span), stretches.get(run)));
            }
            self.timeline.lost(count.dropped);
        }
        Ok(())
    }
}

fn sites<'a>(engine: &'a Engine, run: &crate::plan::Run) -> &'a [kernmux_runtime::json::MarkerSite] {
    engine
        .programs
        .of(run)
        .and_then(|loaded| loaded.kernel.signature())
        .map_or(&[], |signature| &signature.marker_sites)
}

impl Counting {
    /// Reads an instance's counters, and zeroes them for its next iteration.
    fn read(&mut self, engine: &Engine, instance: usize) -> Result<()> {
        let mut progress = self.stretches.last().map_or(0, |last| last.end);
        let mut counters = engine.instances[instance].counters.iter().peekable();
        let mut first = self.first.is_none().then(Vec::new);
        for (at, run) in engine.plan.runs.iter().enumerate() {
            let buffer = counters.next_if(|(owner, _)| *owner == at).map(|(_, buffer)| buffer);
            self.bytes.resize(buffer.map_or(0, |buffer| buffer.size() as usize), 0);
            buffer.map(|buffer| buffer.read(0, &mut self.bytes)).transpose()?;
            let counts = || self.bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
            self.stretches[at] = progress..progress + counts().sum::<u64>();
            progress = self.stretches[at].end;
            if let Some(first) = &mut first {
                let counted = sites(engine, run).iter().cloned().zip(counts());
                first.push(
                    counted
                        .map(|(site, count)| MarkerSite {
                            function: site.function,
                            kind: site.kind,
                            line: site.line,
                            count,
                        })
                        .collect(),
                );
            }
            self.bytes.fill(0);
            buffer.map(|buffer| buffer.write(0, &self.bytes)).transpose()?;
        }
        self.first = self.first.take().or(first.map(Markers::from_runs));
        Ok(())
    }
}

/// The samples of one execution. Its size does not depend on the number of iterations, beyond a limit.
pub(super) struct Tally {
    pub iterations: Samples,
    /// Each run's durations, its cycles, and its last cost.
    layers: Vec<(Samples, Samples, Cost)>,
}

impl Tally {
    pub fn new(expected: u64, runs: usize) -> Self {
        const KEPT: usize = 1 << 16;
        let per_layer = (4 * KEPT / runs.max(1)).clamp(16, KEPT);
        let layer = |_| (Samples::new(expected, per_layer), Samples::new(expected, per_layer), Cost::default());
        Self { iterations: Samples::new(expected, KEPT), layers: (0..runs).map(layer).collect() }
    }

    pub fn add_layers(&mut self, measured: &[Measured]) {
        for ((durations, cycles, cost), measured) in self.layers.iter_mut().zip(measured) {
            measured.ns.inspect(|&ns| durations.add(ns));
            measured.cost.cycles.inspect(|&count| cycles.add(count));
            *cost = measured.cost;
        }
    }

    pub fn finish(self, engine: &Engine) -> Result<(Timing, Vec<Layer>)> {
        let counter = |device: &kernmux_runtime::Device| {
            Ok(device.profiler().map(|profiler| profiler.sources()).transpose()?.and_then(|sources| sources.cycles))
        };
        let counters =
            engine.devices.list.iter().filter(|_| !self.layers.is_empty()).map(counter).collect::<Result<Vec<_>>>()?;
        let layer = |(index, (durations, cycles, cost)): (usize, (Samples, Samples, Cost))| {
            let run = &engine.plan.runs[index];
            let (site, timing, cycles) =
                (engine.programs.of(run).map(|loaded| loaded.site), durations.summarise(), cycles.summarise());
            let clock =
                site.map_or(Some(clock::NAME.to_owned()), |site| engine.devices.list[site].info().clock.clone());
            Layer {
                index,
                name: run.name.clone(),
                median_ns: timing.as_ref().map(|timing| timing.median_ns),
                clock: clock.filter(|_| timing.is_some()),
                timing,
                cycle_counter: site.filter(|_| cycles.is_some()).and_then(|site| counters[site].clone()),
                cycles: cycles.map(|cycles| cycles.median_ns),
                data_inbound: cost.data_inbound,
                data_outbound: cost.data_outbound,
            }
        };
        Ok((self.iterations.summarise().unwrap_or_default(), self.layers.into_iter().enumerate().map(layer).collect()))
    }
}
