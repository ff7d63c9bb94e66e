//! Resolves a profile's executions.

use super::Plan;
use crate::document::{self, Iteration, Mode};
use crate::error::refuse;
use crate::json::Remarks;
use crate::{Options, Result, limits};

/// An execution with its defaults filled in.
#[derive(Clone, Debug)]
pub(crate) struct Execution {
    pub name: String,
    pub mode: Mode,
    pub iterations: u64,
    pub warmup: u64,
    pub depth: u32,
    pub validate: bool,
    pub verbose: bool,
    pub poll: bool,
    pub batch_threshold: Option<u64>,
    pub each: Iteration,
}

impl Execution {
    fn new(written: document::Execution, batch_threshold: Option<u64>) -> Result<Self> {
        let mode = written.mode;
        let depth = if mode == Mode::Throughput { written.depth.unwrap_or(2) } else { 1 };
        if !(1..=limits::DEPTH).contains(&depth) {
            refuse!("`depth` must be from 1 to {}, not {depth}", limits::DEPTH);
        }
        if written.warmup > limits::ITERATIONS {
            refuse!("`warmup` must be at most {}, not {}", limits::ITERATIONS, written.warmup);
        }
        Ok(Self {
            name: written.name.unwrap_or_else(|| mode.to_string()),
            mode,
            iterations: iterations(written.iterations.unwrap_or(1))?,
            warmup: written.warmup,
            depth,
            validate: written.validate || mode == Mode::Validate,
            verbose: written.verbose.unwrap_or(true),
            poll: written.poll,
            batch_threshold: written.runlist_threshold.or(batch_threshold),
            each: if matches!(mode, Mode::Latency | Mode::Throughput) {
                Iteration::default()
            } else {
                written.iteration
            },
        })
    }

    /// Whether it ever checks the bindings.
    pub fn validates(&self) -> bool {
        self.validate || self.each.validate
    }
}

fn iterations(count: u64) -> Result<u64> {
    if !(1..=limits::ITERATIONS).contains(&count) {
        refuse!("`iterations` must be from 1 to {}, not {count}", limits::ITERATIONS);
    }
    Ok(count)
}

pub(super) fn resolve(
    legacy: Option<document::Execution>,
    listed: Vec<document::Execution>,
    remarks: &mut Remarks,
) -> Result<Vec<Execution>> {
    let legacy = legacy.unwrap_or_default();
    if listed.is_empty() {
        return Ok(vec![Execution::new(legacy, None).map_err(|error| remarks.error("execution", error))?]);
    }
    let execution = |(at, written)| {
        Execution::new(written, legacy.runlist_threshold)
            .map_err(|error| remarks.error(format_args!("executions[{at}]"), error))
    };
    listed.into_iter().enumerate().map(execution).collect()
}

impl Plan {
    /// The executions that `options` keep, as they change them.
    pub fn chosen_executions(&self, options: &Options) -> Result<Vec<Execution>> {
        let mut chosen = self.executions.clone();
        if let Some(mode) = options.mode.filter(|_| !self.legacy) {
            chosen.retain(|execution| execution.mode == mode);
            if chosen.is_empty() {
                refuse!("{}: no execution has the mode `{mode}`", self.profile.name());
            }
        }
        for execution in &mut chosen {
            execution.poll &= !options.overrides.no_poll;
            execution.validate &= !options.no_validation;
            execution.each.validate &= !options.no_validation;
            let overridden = options.overrides.all_iterations || execution.mode != Mode::Validate;
            if let Some(count) = options.iterations.filter(|_| overridden) {
                execution.iterations = iterations(count)?;
            }
        }
        Ok(chosen)
    }
}
