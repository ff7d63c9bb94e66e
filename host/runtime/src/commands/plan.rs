//! The contents of a command buffer: its commands and, once finalized, the steps that run them.

use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use kernmux_abi::Span;

use super::command::Command;
use super::list::List;
use super::{CommandOptions, launch};
use crate::memory::Usage;
use crate::{Device, Result};

pub(super) enum Step {
    Backend(List),
    /// With when it last ran, in a timed command buffer.
    Host(usize, Option<Span>),
}

pub(crate) struct Plan {
    pub(super) options: CommandOptions,
    pub(super) commands: Vec<Command>,
    pub(super) steps: Vec<Step>,
    pub(super) finalized: bool,
    /// These steps have run, and their last run succeeded.
    pub(super) completed: bool,
    usage: Arc<Usage>,
    pub(super) device: Device,
}

impl Plan {
    pub(super) fn new(device: &Device, options: CommandOptions) -> Self {
        let (usage, device) = (device.hazards().register(), device.clone());
        Self { options, commands: Vec::new(), steps: Vec::new(), finalized: false, completed: false, usage, device }
    }

    pub(super) fn finalize(&mut self) -> Result<()> {
        if self.finalized {
            return Ok(());
        }
        launch::prepare(
            self.commands.iter().filter_map(Command::as_launch).map(|launch| (&launch.kernel, launch.shape())),
        )?;
        let for_backend = |command: &Command| command.is_for_backend(&self.device);
        let (mut steps, mut start) = (Vec::new(), 0);
        for stretch in self.commands.chunk_by(|left, right| for_backend(left) && for_backend(right)) {
            let indices = start..start + stretch.len();
            start = indices.end;
            steps.push(match for_backend(&stretch[0]) {
                true => Step::Backend(List::new(&self.device, &self.commands, indices, &self.options)?),
                false => Step::Host(indices.start, None),
            });
        }
        (self.steps, self.finalized) = (steps, true);
        self.publish_usage();
        Ok(())
    }

    /// Goes back to recording, and keeps the commands.
    pub(super) fn reopen(&mut self) {
        self.steps.clear();
        (self.finalized, self.completed) = (false, false);
    }

    pub(super) fn publish_usage(&self) {
        self.usage.set(self.commands.iter().flat_map(Command::placements).collect());
    }

    /// Claims the buffers ahead of [`run`](Self::run), so that a caller who hands the plan to another thread finds
    /// them busy from that moment.
    #[inline]
    pub(crate) fn claim(&mut self) -> Result<()> {
        self.completed = false;
        self.device.hazards().enter(&self.usage)
    }

    /// Runs all steps on this thread.
    #[inline]
    pub(crate) fn run(&mut self) -> Result<()> {
        self.claim()?;
        let outcome = match self.steps.as_mut_slice() {
            [Step::Backend(list)] => list.run(),
            _ => self.run_steps(),
        };
        self.finish(outcome)
    }

    /// Whether the backend can run it all with no thread of ours.
    pub(super) fn is_direct(&self) -> bool {
        matches!(self.steps.as_slice(), [Step::Backend(_)]) && self.device.table().submit.is_some()
    }

    /// Starts a [direct](Self::is_direct) plan.
    #[inline]
    pub(super) fn submit(&mut self) -> Result<()> {
        self.claim()?;
        self.only_list().submit().inspect_err(|_| self.usage.leave())
    }

    /// Waits for a [submitted](Self::submit) plan. False if it is still in flight.
    #[inline]
    pub(super) fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        match self.only_list().wait(timeout) {
            Ok(false) => Ok(false),
            outcome => self.finish(outcome.map(drop)).map(|()| true),
        }
    }

    #[inline]
    fn only_list(&mut self) -> &mut List {
        match self.steps.as_mut_slice() {
            [Step::Backend(list)] => list,
            _ => unreachable!("only a direct plan is submitted"),
        }
    }

    #[inline]
    fn finish(&mut self, outcome: Result<()>) -> Result<()> {
        self.usage.leave();
        self.completed = outcome.is_ok();
        outcome
    }

    #[inline(never)]
    fn run_steps(&mut self) -> Result<()> {
        for step in &mut self.steps {
            if matches!(step, Step::Host(index, _) if matches!(self.commands[*index], Command::Callback(_))) {
                // The callback may use the buffers, and a fault in it is not the last launch's.
                self.usage.leave();
                self.options.progress.inspect(|cell| cell.store(0, Ordering::Relaxed));
            } else {
                // Only now, so that a last callback may hand the buffers to another thread.
                self.device.hazards().enter(&self.usage)?;
            }
            match step {
                Step::Backend(list) => list.run()?,
                Step::Host(index, span) => {
                    let start_ns = self.options.list.timed.then(host_clock);
                    self.commands[*index].run_on_host()?;
                    *span = start_ns.map(|start_ns| Span { start_ns, end_ns: host_clock() });
                }
            }
        }
        Ok(())
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        self.device.hazards().forget(&self.usage);
    }
}

fn host_clock() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64
}
