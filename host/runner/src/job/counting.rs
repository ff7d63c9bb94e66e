//! Reads marker counters. Their running sum, in the order of iterations and runs, is a job's measure of progress.

use std::ops::Range;

use kernmux_runtime::json;

use super::engine::Engine;
use crate::Result;
use crate::plan::Run;
use crate::report::{MarkerSite, Markers};

pub(super) struct Counting {
    /// The counts of the first iteration.
    pub first: Option<Markers>,
    /// For each run, the stretch of progress that it made in the last iteration. Empty for a build with no markers.
    stretches: Vec<Range<u64>>,
    bytes: Vec<u8>,
}

impl Counting {
    pub fn new(engine: &Engine) -> Self {
        let runs = &engine.plan.runs;
        let marked = runs.iter().any(|run| !sites(engine, run).is_empty());
        Self { first: None, stretches: vec![0..0; if marked { runs.len() } else { 0 }], bytes: Vec::new() }
    }

    /// Whether any kernel has markers.
    pub fn is_on(&self) -> bool {
        !self.stretches.is_empty()
    }

    /// The markers that a run passed in the iteration last read.
    pub fn of_run(&self, run: usize) -> Option<Range<u64>> {
        self.stretches.get(run).cloned()
    }

    pub fn of_iteration(&self) -> Option<Range<u64>> {
        Some(self.stretches.first()?.start..self.stretches.last()?.end)
    }

    /// Reads an instance's counters, and zeroes them for its next iteration.
    pub fn read(&mut self, engine: &Engine, instance: usize) -> Result<()> {
        let mut progress = self.stretches.last().map_or(0, |last| last.end);
        let mut counters = engine.instances[instance].counters.iter().peekable();
        let mut first = self.first.is_none().then(Vec::new);
        for (at, run) in engine.plan.runs.iter().enumerate() {
            self.bytes.clear();
            let buffer = counters.next_if(|(owner, _)| *owner == at).map(|(_, buffer)| buffer);
            if let Some(buffer) = buffer {
                self.bytes.resize(buffer.size() as usize, 0);
                buffer.read(0, &mut self.bytes)?;
            }
            let counts = || self.bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
            self.stretches[at] = progress..progress + counts().sum::<u64>();
            progress = self.stretches[at].end;
            if let Some(first) = &mut first {
                first.push(sites(engine, run).iter().zip(counts()).map(|(site, count)| counted(site, count)).collect());
            }
        }
        if let Some(runs) = first {
            self.first = Some(Markers::from_runs(runs));
        }
        self.zero(engine, instance)
    }

    /// Zeroes an instance's counters.
    pub fn zero(&mut self, engine: &Engine, instance: usize) -> Result<()> {
        for (_, buffer) in &engine.instances[instance].counters {
            self.bytes.clear();
            self.bytes.resize(buffer.size() as usize, 0);
            buffer.write(0, &self.bytes)?;
        }
        Ok(())
    }
}

fn sites<'a>(engine: &'a Engine, run: &Run) -> &'a [json::MarkerSite] {
    let signature = engine.programs.of(run).and_then(|loaded| loaded.kernel.signature());
    signature.map_or(&[], |signature| &signature.marker_sites)
}

fn counted(site: &json::MarkerSite, count: u64) -> MarkerSite {
    MarkerSite { function: site.function.clone(), kind: site.kind.clone(), line: site.line, count }
}
