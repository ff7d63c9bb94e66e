//! When each job of a script is prepared and run.

use std::collections::{BTreeSet, VecDeque};

/// What to do next with the job at this position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Begin to prepare it, and report [`Schedule::prepared`] or [`Schedule::ended`].
    Prepare(usize),
    /// Run it, and report [`Schedule::ended`].
    Run(usize),
}

/// Keeps at most `threads` jobs running, and at most `queue_limit` more in memory.
#[derive(Debug)]
pub struct Schedule {
    threads: usize,
    room: usize,
    unstarted: VecDeque<usize>,
    alive: usize,
    prepared: BTreeSet<usize>,
    running: BTreeSet<usize>,
}

impl Schedule {
    /// The most jobs that may be running or prepared at once.
    pub const MOST_ALIVE: usize = 256;

    /// A schedule for the jobs at `positions`.
    pub fn new(positions: impl IntoIterator<Item = usize>, threads: usize, queue_limit: usize) -> Self {
        Self {
            threads: threads.max(1),
            room: threads.max(1).saturating_add(queue_limit).min(Self::MOST_ALIVE),
            unstarted: positions.into_iter().collect(),
            alive: 0,
            prepared: BTreeSet::new(),
            running: BTreeSet::new(),
        }
    }

    /// The next step that can be taken now. After `None`, wait for news of a job.
    pub fn step(&mut self) -> Option<Step> {
        if self.running.len() < self.threads
            && let Some(position) = self.prepared.pop_first()
        {
            self.running.insert(position);
            return Some(Step::Run(position));
        }
        let position = self.unstarted.pop_front_if(|_| self.alive < self.room)?;
        self.alive += 1;
        Some(Step::Prepare(position))
    }

    /// Notes that a job is ready to run.
    pub fn prepared(&mut self, position: usize) {
        self.prepared.insert(position);
    }

    /// Notes that a job has finished or failed, at any stage.
    pub fn ended(&mut self, position: usize) {
        self.prepared.remove(&position);
        self.running.remove(&position);
        self.alive -= 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_job_ends_once_within_the_limits(
            jobs in 0..20usize, threads in 1..5usize, queue_limit in 0..4usize,
            choices in prop::collection::vec((0..8usize, prop::bool::weighted(0.2)), 40),
        ) {
            let mut schedule = Schedule::new(0..jobs, threads, queue_limit);
            let (mut busy, mut ended, mut alive) = (Vec::new(), Vec::new(), 0);
            for (choice, fails) in choices {
                while let Some(step) = schedule.step() {
                    alive += usize::from(matches!(step, Step::Prepare(_)));
                    busy.push(step);
                }
                prop_assert!(busy.iter().filter(|step| matches!(step, Step::Run(_))).count() <= threads);
                prop_assert!(alive <= threads + queue_limit);
                if busy.is_empty() {
                    break;
                }
                match busy.remove(choice % busy.len()) {
                    Step::Prepare(position) if !fails => schedule.prepared(position),
                    Step::Prepare(position) | Step::Run(position) => {
                        schedule.ended(position);
                        ended.push(position);
                        alive -= 1;
                    }
                }
            }
            ended.sort_unstable();
            prop_assert_eq!(ended, (0..jobs).collect::<Vec<_>>());
        }
    }
}
