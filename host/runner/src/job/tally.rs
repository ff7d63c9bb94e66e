//! Collects an execution's samples, and turns them into the report's figures.

use kernmux_runtime::{Cost, Device};

use super::clock;
use super::engine::Engine;
use super::measure::Measured;
use super::samples::Samples;
use crate::Result;
use crate::report::{Layer, Timing};

/// The samples of one execution. Its size does not depend on the number of iterations, beyond a limit.
pub(super) struct Tally {
    pub iterations: Samples,
    /// Empty at graph level.
    layers: Vec<LayerTally>,
}

struct LayerTally {
    durations: Samples,
    cycles: Samples,
    last_cost: Cost,
}

impl Tally {
    pub fn new(expected: u64, runs: usize) -> Self {
        const KEPT: usize = 1 << 16;
        let per_layer = || Samples::new(expected, (4 * KEPT / runs).clamp(16, KEPT));
        let layer = |_| LayerTally { durations: per_layer(), cycles: per_layer(), last_cost: Cost::default() };
        Self { iterations: Samples::new(expected, KEPT), layers: (0..runs).map(layer).collect() }
    }

    pub fn add_layers(&mut self, measured: &[Measured]) {
        for (layer, &Measured { ns, cost }) in self.layers.iter_mut().zip(measured) {
            if let Some(ns) = ns {
                layer.durations.add(ns);
            }
            if let Some(cycles) = cost.cycles {
                layer.cycles.add(cycles);
            }
            layer.last_cost = cost;
        }
    }

    pub fn finish(self, engine: &Engine) -> Result<(Timing, Vec<Layer>)> {
        let timing = self.iterations.summarise().unwrap_or_default();
        if self.layers.is_empty() {
            return Ok((timing, Vec::new()));
        }
        let counters = engine.devices.list.iter().map(cycle_counter).collect::<Result<Vec<_>>>()?;
        let layer = |(index, tally): (usize, LayerTally)| {
            let run = &engine.plan.runs[index];
            let (clock, counter) = match engine.programs.of(run) {
                Some(loaded) => (engine.devices.list[loaded.site].info().clock.clone(), counters[loaded.site].clone()),
                None => (Some(clock::NAME.to_owned()), None),
            };
            let timing = tally.durations.summarise();
            let cycles = tally.cycles.summarise().map(|summary| summary.median_ns);
            Layer {
                index,
                name: run.name.clone(),
                median_ns: timing.as_ref().map(|timing| timing.median_ns),
                clock: clock.filter(|_| timing.is_some()),
                timing,
                cycles,
                cycle_counter: counter.filter(|_| cycles.is_some()),
                data_inbound: tally.last_cost.data_inbound,
                data_outbound: tally.last_cost.data_outbound,
            }
        };
        Ok((timing, self.layers.into_iter().enumerate().map(layer).collect()))
    }
}

/// What the device counts cycles with.
fn cycle_counter(device: &Device) -> Result<Option<String>> {
    let Some(profiler) = device.profiler() else { return Ok(None) };
    Ok(profiler.sources()?.cycles)
}
