//! Starts and awaits consecutive launches of one context: as one runlist, or one by one.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kernmux_sdk::{Argument, Error, Result, Status};

use crate::driver::{Failure, Outcome, Runlist, State};
use crate::launch::PreparedLaunch;

/// XRT sends a runlist as chains of this many runs.
const CHAIN: usize = 24;

/// How to wait.
#[derive(Clone, Copy)]
pub struct Patience {
    /// When to give up.
    pub deadline: Option<Instant>,
    /// Spin, and never sleep.
    pub poll: bool,
}

impl Patience {
    #[inline]
    fn left(self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// XRT's waits cannot be shorter than a millisecond, so with no time left we only look.
    #[inline]
    fn must_poll(self) -> bool {
        self.poll || self.left() == Some(Duration::ZERO)
    }

    #[inline]
    fn spin(self, mut finished: impl FnMut() -> Outcome<bool>) -> Outcome<bool> {
        while !finished()? {
            if self.left() == Some(Duration::ZERO) {
                return Ok(false);
            }
            std::hint::spin_loop();
        }
        Ok(true)
    }
}

/// Some of a list's launches.
pub struct Batch {
    launches: Range<usize>,
    runlist: Option<Runlist>,
    /// How many of its runs are started and not yet seen to end; a runlist counts as one.
    pending: usize,
}

impl Batch {
    /// Uses a runlist for `threshold` launches or more, unless that is 0.
    pub fn new(all: &mut [PreparedLaunch], launches: Range<usize>, threshold: u64) -> Result<Batch> {
        let own = &mut all[launches.clone()];
        let runlist = if (1..=own.len() as u64).contains(&threshold) { runlist_of(own)? } else { None };
        own.iter_mut().try_for_each(|launch| launch.pass(|_| true))?;
        Ok(Batch { launches, runlist, pending: 0 })
    }

    pub fn is_runlist(&self) -> bool {
        self.runlist.is_some()
    }

    /// After an error, [`wait`](Self::wait) must still collect what did start.
    #[inline(always)]
    pub fn start(&mut self, all: &mut [PreparedLaunch]) -> Result<()> {
        if let Some(runlist) = &mut self.runlist {
            self.pending = 1;
            return runlist.start().map_err(|failure| failure.explain(Status::FAILED, "submit a runlist"));
        }
        for launch in &mut all[self.launches.clone()] {
            launch.run.start().map_err(|failure| launch.refused(failure))?;
            self.pending += 1;
        }
        Ok(())
    }

    /// Whether all that was started has ended. A failure replaces `error`; as the last run is awaited first, which
    /// needs only one sleep, the earliest failure is the one left.
    #[inline(always)]
    pub fn wait(&mut self, all: &mut [PreparedLaunch], patience: Patience, error: &mut Option<Error>) -> bool {
        let launches = &mut all[self.launches.clone()];
        while self.pending > 0 {
            let waited = match &mut self.runlist {
                Some(runlist) => wait_for_runlist(runlist, patience).map_err(|failure| blame(launches, failure)),
                None => {
                    let launch = &mut launches[self.pending - 1];
                    wait_for_run(launch, patience).map_err(|failure| launch.failed(failure))
                }
            };
            match waited {
                Ok(true) => {}
                Ok(false) => return false,
                Err(failed) => *error = Some(failed),
            }
            self.pending -= 1;
        }
        true
    }
}

/// `None` if this XRT has no runlists.
///
/// A chain remembers the buffers that its runs have as they are added, and XRT sorts out the repeats anew at every
/// submission. So only the first run of a chain to use a buffer gets it now.
fn runlist_of(launches: &mut [PreparedLaunch]) -> Result<Option<Runlist>> {
    for chain in launches.chunks_mut(CHAIN) {
        let mut seen = HashSet::new();
        let mut is_new = |argument: &Argument<_>| match argument {
            Argument::Buffer(range) => seen.insert(Arc::as_ptr(&range.buffer)),
            _ => true,
        };
        chain.iter_mut().try_for_each(|launch| launch.pass(&mut is_new))?;
    }
    let kernel = launches[0].kernel.clone();
    match Runlist::new(&kernel.executable.context, launches.iter_mut().map(|launch| &mut launch.run)) {
        Ok(runlist) => Ok(Some(runlist)),
        Err(Failure::TooOld(feature)) => {
            log::info!("sending runs one by one: XRT is too old for {feature}");
            Ok(None)
        }
        Err(failure) => Err(failure.explain(Status::FAILED, "make a runlist")),
    }
}

/// Whether a started run has ended.
#[inline(always)]
pub fn wait_for_run(launch: &mut PreparedLaunch, patience: Patience) -> Outcome<bool> {
    // A look costs less than a wait, and under `depth` the run has often ended.
    let mut state = launch.run.state()?;
    if !state.is_final() && !patience.must_poll() {
        return launch.run.wait(patience.left());
    }
    let ended = state.is_final()
        || patience.spin(|| {
            state = launch.run.state()?;
            Ok(state.is_final())
        })?;
    // The wait returns at once, and is where XRT explains a failure and writes out a trace.
    if ended && (state.is_failure() || launch.traced) { launch.run.wait(None) } else { Ok(ended) }
}

#[inline(never)]
fn wait_for_runlist(runlist: &mut Runlist, patience: Patience) -> Outcome<bool> {
    if patience.must_poll() {
        match patience.spin(|| runlist.poll()) {
            Err(Failure::TooOld(_)) => {}
            polled => return polled,
        }
    }
    runlist.wait(patience.left())
}

/// XRT gives the run that failed the chain's state, and marks those after it as aborted.
#[cold]
fn blame(launches: &mut [PreparedLaunch], failure: Failure) -> Error {
    let culprit = launches.iter_mut().position(|launch| launch.run.state().is_ok_and(State::is_failure));
    launches[culprit.unwrap_or(0)].failed(failure)
}
