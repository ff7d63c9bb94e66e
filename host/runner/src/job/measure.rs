//! Reads what the devices saw of an iteration: each run's time and cost, marker counts and events.

use std::ops::Range;

use kernmux_abi as abi;
use kernmux_runtime::json::ListOptions;
use kernmux_runtime::{CommandBuffer, Cost};

use super::counting::Counting;
use super::engine::Engine;
use super::instance::{Step, Work};
use super::timeline::Timeline;
use crate::error::refuse;
use crate::plan::Execution;
use crate::report::Markers;
use crate::{Level, Options, Result};

/// The most events that a backend keeps of one iteration.
const EVENTS_PER_ITERATION: usize = 16_384;

/// One run in one iteration.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Measured {
    pub ns: Option<u64>,
    pub cost: Cost,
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

impl Probe {
    pub fn new(engine: &Engine, options: &Options, timeline: Timeline) -> Self {
        let level = if options.marker_span.is_some() { options.level.max(Level::Layer) } else { options.level };
        let runs = &engine.plan.runs;
        let counting = Counting::new(engine);
        let blocks = if level == Level::Event && timeline.is_recording() { EVENTS_PER_ITERATION } else { 0 };
        Self {
            busy: counting.is_on() || level > Level::Graph || timeline.is_recording(),
            timeline,
            level,
            layers: vec![Measured::default(); if level > Level::Graph { runs.len() } else { 0 }],
            counting,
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
            ..ListOptions::default()
        }
    }

    pub fn check_span(&self) -> Result<()> {
        if self.timeline.has_span() && !self.counting.is_on() {
            refuse!(
                "--marker-span needs kernels with markers: source, built with optimisation by a compiler that has them"
            );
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

    /// Forgets the markers that the first instance passed in iterations that were not observed.
    pub fn forget_markers(&mut self, engine: &Engine) -> Result<()> {
        if engine.instances.is_empty() { Ok(()) } else { self.counting.zero(engine, 0) }
    }

    /// Looks at an instance that has just ended.
    pub fn observe(&mut self, engine: &mut Engine, instance: usize, span: Range<u64>) -> Result<()> {
        if self.counting.is_on() && (self.counting.first.is_none() || self.timeline.is_recording()) {
            self.counting.read(engine, instance)?;
            self.busy = self.level > Level::Graph || self.timeline.is_recording();
        }
        self.timeline.iteration(instance, span, self.counting.of_iteration());
        if self.level == Level::Graph {
            return Ok(());
        }
        let steps = &mut engine.instances[instance].steps;
        for Step { work, run, start, end } in steps.iter_mut() {
            match work {
                Work::Commands { commands, .. } => self.observe_commands(commands, *run, *start, instance)?,
                Work::Call(_) => {
                    self.layers[*run] = Measured { ns: Some(*end - *start), cost: Cost::default() };
                    self.timeline.layer(*run, instance, *start..*end, self.counting.of_run(*run));
                }
                Work::Move { .. } => {}
            }
        }
        for Step { work, run, start, end } in steps.iter() {
            if let Work::Move { hop, to, .. } = work {
                *self.layers[*run].cost.data_inbound.get_or_insert(0) += to.size();
                *self.layers[hop.writer].cost.data_outbound.get_or_insert(0) += to.size();
                self.timeline.moved(hop.buffer, *run, to.size(), *start..*end, self.counting.of_run(*run));
            }
        }
        Ok(())
    }

    fn observe_commands(
        &mut self,
        commands: &mut CommandBuffer,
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
        for (run, (timing, &cost)) in (first_run..).zip(self.timings.iter().zip(&self.costs)) {
            self.layers[run] = Measured { ns: timing.map(|timing| timing.nanoseconds()), cost };
            if let Some(timing) = timing {
                self.timeline.layer(run, instance, on_host(timing.span), self.counting.of_run(run));
            }
        }
        if self.blocks.is_empty() {
            return Ok(());
        }
        let count = commands.read_events(&mut self.blocks)?;
        let blocks = &mut self.blocks[..count.written as usize];
        blocks.sort_by_key(|block| block.command);
        for own in blocks.chunk_by(|left, right| left.command == right.command) {
            let run = first_run + own[0].command as usize;
            let whole = self.counting.of_run(run);
            let mut passed = whole.as_ref().map_or(0, |whole| whole.start);
            for block in own {
                let counted = (block.markers != abi::UNMEASURED).then(|| passed..passed + block.markers);
                passed = counted.as_ref().map_or(passed, |counted| counted.end);
                self.timeline.block(run, block, on_host(block.span), counted.or(whole.clone()));
            }
        }
        self.timeline.lost(count.dropped);
        Ok(())
    }
}
