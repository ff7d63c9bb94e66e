//! The timed loops.

use std::time::Duration;

use super::tally::Tally;
use super::timeline::Chore;
use super::{Job, clock};
use crate::Result;
use crate::document::Mode;
use crate::plan::Execution;
use crate::report::{ExecutionReport, Rates};

/// How long the observer goes without news.
const PROGRESS_NS: u64 = 100_000_000;

/// The warm-up or the timed part of an execution.
struct Phase<'a> {
    execution: &'a Execution,
    count: u64,
    /// The execution's iterations before this phase.
    done: u64,
    /// Absent in the warm-up.
    tally: Option<&'a mut Tally>,
    next_news: u64,
}

impl Job {
    pub(super) fn run_execution(&mut self, execution: &Execution) -> Result<ExecutionReport> {
        let &Execution { iterations, warmup, depth, mode, .. } = execution;
        self.engine.ready(depth as usize, &self.probe.list_options(execution))?;
        self.probe.start_execution(execution);
        self.validator.start_execution();
        let mut tally = Tally::new(iterations * u64::from(depth), self.probe.layers().len());
        self.observer.execution_started(&execution.name, warmup + iterations);

        let next_news = clock::now() + PROGRESS_NS;
        self.run_phase(Phase { execution, count: warmup, done: 0, tally: None, next_news })?;
        let start = clock::now();
        self.run_phase(Phase { execution, count: iterations, done: warmup, tally: Some(&mut tally), next_news })?;
        let elapsed_ns = clock::now() - start;
        self.engine.rest();
        if execution.validate && !execution.each.validate {
            self.check(&execution.name, iterations - 1)?;
        }

        let legacy = self.engine.plan.legacy;
        let (timing, layers) = tally.finish(&self.engine)?;
        let report = ExecutionReport {
            name: execution.name.clone(),
            iterations,
            mode: (!legacy).then_some(mode),
            depth: (!legacy).then_some(depth),
            poll: (!legacy).then_some(execution.poll),
            cpu: self.rates(execution, elapsed_ns),
            timing,
            layers,
            verbose: execution.verbose,
        };
        self.observer.execution_finished(&report);
        Ok(report)
    }

    /// `xrt-runner`'s figures. In the legacy form it counts each run as an operation, and otherwise each instance.
    fn rates(&self, execution: &Execution, elapsed_ns: u64) -> Rates {
        let (legacy, ns) = (self.engine.plan.legacy, u128::from(elapsed_ns));
        let per_iteration = if legacy { self.engine.plan.runs.len() as u128 } else { execution.depth.into() };
        let operations = u128::from(execution.iterations) * per_iteration;
        let reports = |mode| legacy || execution.mode == mode;
        Rates {
            elapsed: elapsed_ns / 1000,
            latency: reports(Mode::Latency).then_some((ns / (1000 * operations)) as u64),
            throughput: reports(Mode::Throughput).then_some((1_000_000_000 * operations / ns.max(1)) as u64),
        }
    }

    fn run_phase(&mut self, mut phase: Phase) -> Result<()> {
        let Execution { depth, each, .. } = *phase.execution;
        if each.bind || each.init || each.validate || each.sleep > 0 {
            return self.with_work_between(&mut phase);
        }
        self.validator.note(depth as usize, false, phase.count);
        if depth > 1 && self.engine.instances[0].is_detached() {
            self.overlapped(&mut phase)
        } else {
            self.back_to_back(&mut phase)
        }
    }

    /// One iteration after another. The reading of the clock that ends one starts the next.
    fn back_to_back(&mut self, phase: &mut Phase) -> Result<()> {
        let mut start = clock::now();
        for iteration in 0..phase.count {
            for instance in 0..phase.execution.depth as usize {
                self.engine.run(instance)?;
                start = self.finished(phase, iteration, instance, start)?;
            }
        }
        Ok(())
    }

    /// Every instance in flight, and each submitted again as soon as it has been waited for.
    fn overlapped(&mut self, phase: &mut Phase) -> Result<()> {
        let mut starts = vec![0; phase.execution.depth as usize];
        for round in 0..=phase.count {
            for (instance, start) in starts.iter_mut().enumerate() {
                *start = match round.checked_sub(1) {
                    Some(iteration) => {
                        self.engine.wait(instance).and_then(|()| self.finished(phase, iteration, instance, *start))?
                    }
                    None => clock::now(),
                };
                if round < phase.count {
                    self.engine.submit(instance)?;
                }
            }
        }
        Ok(())
    }

    /// One instance, with what `iteration` asks for around each of its runs.
    fn with_work_between(&mut self, phase: &mut Phase) -> Result<()> {
        let (each, name) = (phase.execution.each, &phase.execution.name);
        let pause = Duration::from_millis(each.sleep);
        for iteration in 0..phase.count {
            if each.bind && phase.done + iteration > 0 {
                self.engine.instances[0].rebind()?;
            }
            if each.init {
                let start = clock::now();
                let bytes = self.engine.refill()?;
                self.probe.timeline.host_worked(Chore::Refill, bytes, start);
            }
            self.validator.note(1, each.init, 1);
            let start = clock::now();
            // Without `wait`, the sleep runs from the submission. A sample must not hold it, so the wait comes first.
            self.engine.run(0)?;
            let end = self.finished(phase, iteration, 0, start)?;
            self.engine.rest();
            std::thread::sleep(if each.wait { pause } else { pause.saturating_sub(Duration::from_nanos(end - start)) });
            if each.validate {
                self.check(name, if phase.tally.is_some() { iteration } else { 0 })?;
            }
        }
        Ok(())
    }

    fn check(&mut self, execution: &str, iteration: u64) -> Result<()> {
        let start = clock::now();
        let bytes = self.validator.check(&self.engine, execution, iteration)?;
        self.probe.timeline.host_worked(Chore::Check, bytes, start);
        Ok(())
    }

    /// Accounts for an instance that has just ended, and returns the time from which the next may count.
    #[inline]
    fn finished(&mut self, phase: &mut Phase, iteration: u64, instance: usize, start: u64) -> Result<u64> {
        let end = clock::now();
        if let Some(tally) = &mut phase.tally {
            tally.iterations.add(end - start);
        }
        if !self.probe.is_busy() && end < phase.next_news {
            return Ok(end);
        }
        self.probe.observe(&mut self.engine, instance, start..end)?;
        if let Some(tally) = &mut phase.tally {
            tally.add_layers(self.probe.layers());
        }
        if end >= phase.next_news {
            self.observer.progress(phase.done + iteration + 1);
            phase.next_news = end + PROGRESS_NS;
        }
        Ok(clock::now())
    }
}
