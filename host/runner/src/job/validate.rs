//! Checks buffers against their references.

use super::engine::Engine;
use super::pointers::Relocation;
use crate::data::Comparison;
use crate::error::refuse;
use crate::plan::{Check, Reference};
use crate::report::{Status, Validation};
use crate::{Error, Result};

/// Iterations that the job has made and its reference devices have not.
struct Stretch {
    depth: usize,
    refills: bool,
    count: u64,
}

pub(super) struct Validator {
    /// The same job on other devices, by selector. They catch up only when a check needs them.
    references: Vec<(String, Engine)>,
    backlog: Vec<Stretch>,
    findings: Validation,
    /// The buffers that have failed in this execution, and are not checked again in it.
    failed: Vec<bool>,
}

impl Validator {
    pub fn new(references: Vec<(String, Engine)>, buffers: usize) -> Self {
        Self { references, backlog: Vec::new(), findings: Validation::default(), failed: vec![false; buffers] }
    }

    pub fn start_execution(&mut self) {
        self.failed.fill(false);
    }

    /// Notes `count` iterations of `depth` instances, for the reference devices to repeat.
    pub fn note(&mut self, depth: usize, refills: bool, count: u64) {
        match self.backlog.last_mut() {
            _ if self.references.is_empty() => {}
            Some(last) if (last.depth, last.refills) == (depth, refills) => last.count += count,
            _ => self.backlog.push(Stretch { depth, refills, count }),
        }
    }

    pub fn reset(&mut self) -> Result<()> {
        self.backlog.clear();
        self.references.iter_mut().try_for_each(|(_, reference)| reference.reset())
    }

    pub fn allow_binding(&self) -> Result<()> {
        if !self.references.is_empty() {
            refuse!("another device cannot repeat a job whose buffers the application binds");
        }
        Ok(())
    }

    /// Checks every binding that has a `validate`. Nothing is in flight. Returns how many bytes it compared.
    pub fn check(&mut self, engine: &Engine, execution: &str, iteration: u64) -> Result<u64> {
        self.catch_up()?;
        let mut bytes = 0;
        for (position, contents) in engine.contents.iter().enumerate() {
            let Some(check) = contents.check.as_ref().filter(|_| !self.failed[position]) else { continue };
            let name = &engine.plan.buffers[position].name;
            let mut comparison = Comparison::new(contents.element(), check.tolerance, check.range.start);
            self.compare(engine, position, check, &mut comparison)
                .map_err(|error| error.about(format_args!("validating `{name}`")))?;
            let failure = comparison.failure(name, execution, iteration);
            self.failed[position] = failure.is_some();
            self.findings.failures.extend(failure);
            self.findings.status = if self.findings.failures.is_empty() { Status::Passed } else { Status::Failed };
            bytes += check.range.len() as u64;
        }
        Ok(bytes)
    }

    pub fn take_findings(&mut self) -> Validation {
        std::mem::take(&mut self.findings)
    }

    fn compare(&self, engine: &Engine, position: usize, check: &Check, comparison: &mut Comparison) -> Result<()> {
        let range = || check.range.clone();
        engine.read(position, |got| match &check.reference {
            Reference::Content(want) => comparison.feed_content(&got[range()], want),
            Reference::Buffer(other) => engine.read(*other, |want| {
                comparison.feed(&got[range()], &want[range()]);
                Ok(())
            }),
            Reference::Device(selector) => {
                let found = self.references.iter().find(|(known, _)| known == selector);
                let (_, reference) = found.expect("each device that a check names is prepared");
                reference.read(position, |want| {
                    comparison.feed(&Relocation::new(engine, reference).apply(got, want)[range()], &want[range()]);
                    Ok(())
                })
            }
        })
    }

    fn catch_up(&mut self) -> Result<()> {
        for Stretch { depth, refills, count } in self.backlog.drain(..) {
            for (selector, reference) in &mut self.references {
                let mut repeat = || {
                    reference.ready(depth, &Default::default())?;
                    for _ in 0..count {
                        if refills {
                            reference.refill()?;
                        }
                        (0..depth).try_for_each(|instance| reference.run(instance))?;
                    }
                    reference.wait_all()
                };
                repeat().map_err(|error: Error| error.about(format_args!("the reference on `{selector}`")))?;
            }
        }
        Ok(())
    }
}
