//! Reads marker counters. Their running sum, in the order of iterations and runs, is a job's measure of progress.

use std::ops::Range;

use super::engine::Engine;
use crate::Result;
use crate::report::{MarkerSite, Markers};

pub(super) struct Counting {
    /// The counts of the first iteration.
    pub first: Option<Markers>,
    /// For each run, the stretch of progress that it made in the last iteration. Empty for a build with no markers.
    stretches: Vec<Range<u64>>,
    bytes: Vec<u8>,
}

fn sites<'a>(engine: &'a Engine, run: &crate::plan::Run) -> &'a [kernmux_runtime::json::MarkerSite] {
    engine
        .programs
        .of(run)
        .and_then(|loaded| loaded.kernel.signature())
        .map_or(&[], |signature| &signature.marker_sites)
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
