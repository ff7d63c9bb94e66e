//! Collects an execution's samples, and turns them into the report's figures.

use kernmux_runtime::Cost;

use super::clock;
use super::engine::Engine;
use super::measure::Measured;
use crate::Result;
use crate::report::{Layer, Samples, Timing};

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
