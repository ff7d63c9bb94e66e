//! One recorded copy of the graph: command buffers, with the host's work between them.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use kernmux_runtime::{Buffer, CommandBuffer, Update};

use super::clock;
use super::functions::Call;
use super::memory::Store;
use super::route::Move;
use crate::{Error, Result};

pub(super) struct Instance {
    pub steps: Vec<Step>,
    /// The marker counters of each run that has them.
    pub counters: Vec<(usize, Buffer)>,
    /// The steps note when they run.
    pub timed: bool,
    pub timeout: Option<Duration>,
    pub activity: Option<&'static AtomicU32>,
}

pub(super) struct Step {
    pub work: Work,
    /// Its first run, or the run that needs its data.
    pub run: usize,
    /// When it last began, on the host's clock.
    pub start: u64,
    /// When it last ended.
    pub end: u64,
}

impl Step {
    pub fn new(work: Work, run: usize) -> Self {
        Self { work, run, start: 0, end: 0 }
    }
}

pub(super) enum Work {
    /// Consecutive runs on one device, one command each.
    Commands {
        commands: CommandBuffer,
        site: usize,
        rebinds: Vec<Update>,
    },
    Move {
        hop: Move,
        from: Store,
        to: Store,
        staging: Vec<u8>,
    },
    Call(Call),
}

impl Instance {
    /// Runs all steps on this thread, and waits.
    #[inline]
    pub fn run(&mut self) -> Result<()> {
        match self.steps.as_mut_slice() {
            [Step { work: Work::Commands { commands, .. }, .. }] if !self.timed && self.timeout.is_none() => {
                Ok(commands.run()?)
            }
            _ => self.run_steps(),
        }
    }

    /// Whether it is a single command buffer, which the device runs with no help.
    pub fn is_detached(&self) -> bool {
        matches!(self.steps.as_slice(), [Step { work: Work::Commands { .. }, .. }])
    }

    /// Starts it. Unless it [is detached](Self::is_detached), it has ended when this returns.
    #[inline]
    pub fn submit(&mut self) -> Result<()> {
        match self.steps.as_mut_slice() {
            [Step { work: Work::Commands { commands, .. }, start, .. }] => {
                if self.timed {
                    *start = clock::now();
                }
                Ok(commands.submit()?)
            }
            _ => self.run_steps(),
        }
    }

    /// Waits for what [`submit`](Self::submit) started, if anything.
    #[inline]
    pub fn wait(&mut self) -> Result<()> {
        match self.steps.as_mut_slice() {
            [Step { work: Work::Commands { commands, .. }, .. }] => wait(commands, self.timeout),
            _ => Ok(()),
        }
    }

    /// Gives the runs once more those of their buffers whose bindings have `rebind`.
    pub fn rebind(&mut self) -> Result<()> {
        for step in &mut self.steps {
            if let Work::Commands { commands, rebinds, .. } = &mut step.work
                && !rebinds.is_empty()
            {
                commands.update(rebinds)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn run_steps(&mut self) -> Result<()> {
        for step in &mut self.steps {
            if self.timed {
                step.start = clock::now();
            }
            self.activity.inspect(|cell| cell.store(step.run as u32 + 1, Ordering::Relaxed));
            match &mut step.work {
                Work::Commands { commands, .. } if self.timeout.is_none() => commands.run()?,
                Work::Commands { commands, .. } => {
                    commands.submit()?;
                    wait(commands, self.timeout)?;
                }
                Work::Move { from, to, staging, .. } => from.copy_to(to, staging)?,
                Work::Call(call) => call.run()?,
            }
            if self.timed {
                step.end = clock::now();
            }
        }
        Ok(())
    }
}

#[inline]
fn wait(commands: &mut CommandBuffer, timeout: Option<Duration>) -> Result<()> {
    match commands.wait(timeout)? {
        true => Ok(()),
        false => Err(Error::execution(format!(
            "{} did not finish within {:?}",
            commands.device(),
            timeout.unwrap_or_default()
        ))),
    }
}
