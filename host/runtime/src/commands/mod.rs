//! Command buffers: record, finalize, and run any number of times.
//!
//! Finalizing cuts the commands into the backend's lists and the host's own steps. A running command buffer's plan
//! belongs to whoever runs it, so the launch path takes no lock.

mod command;
mod costs;
mod launch;
mod list;
mod lower;
mod plan;
mod record;
mod region;
mod timing;
mod update;

use std::fmt;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use costs::Cost;
use kernmux_abi::json::{ListOptions, More};
pub use launch::Launch;
pub(crate) use plan::Plan;
pub use region::{ImageRegion, Strides};
pub use timing::{Clock, Timing};
pub use update::Update;

use crate::error::{ensure, error};
use crate::{Device, Dispatch, Fence, Result, lock};

/// How long dropping a command buffer waits for its run, before it leaves that to another thread.
const DROP_PATIENCE: Duration = Duration::from_secs(1);

/// Settings for a command buffer.
#[derive(Clone, Debug, Default)]
pub struct CommandOptions {
    /// Timing, polling and batching.
    pub list: ListOptions,
    /// Holds the [`tag`](Launch::tag) of the launch that started last, or 0 in a callback. On a backend that does not
    /// report each start, that is the first launch of the batch. It may lie in memory shared with a supervisor.
    pub progress: Option<&'static AtomicU32>,
    #[doc(hidden)]
    pub _more: More,
}

/// Where a worker leaves the plan when it has run.
pub(crate) type Return = Arc<Mutex<Option<Box<Plan>>>>;

enum Flight {
    Idle,
    /// The backend has it.
    Direct,
    /// A worker has the plan. `submitted` means that only [`CommandBuffer::wait`] can tell the outcome.
    Queued {
        fence: Fence,
        plan: Return,
        submitted: bool,
    },
}

/// Commands for one device. It keeps alive all that they use, and may be dropped at any time.
///
/// It is in flight at most once at a time; [`try_clone`](Self::try_clone) gives another that can run beside it.
pub struct CommandBuffer {
    /// Absent while a worker has it.
    plan: Option<Box<Plan>>,
    flight: Flight,
    device: Device,
}

impl Device {
    /// Makes an empty command buffer, ready to record.
    pub fn create_command_buffer(&self) -> CommandBuffer {
        self.create_command_buffer_with(CommandOptions::default())
    }

    /// The same, with settings.
    pub fn create_command_buffer_with(&self, options: CommandOptions) -> CommandBuffer {
        CommandBuffer { plan: Some(Box::new(Plan::new(self, options))), flight: Flight::Idle, device: self.clone() }
    }
}

impl CommandBuffer {
    /// The device that it is for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Ends the recording, compiles the kernels that wait for their launches, and has the backend prepare the
    /// commands. Doing it twice is harmless; after a failure it is still recording.
    pub fn finalize(&mut self) -> Result<()> {
        self.idle()?.finalize()
    }

    /// Drops all commands, and goes back to recording.
    pub fn reset(&mut self) -> Result<()> {
        let plan = self.idle()?;
        plan.reopen();
        plan.commands.clear();
        Ok(())
    }

    /// A finalized copy of a finalized command buffer. It uses the same buffers, and has arguments of its own.
    pub fn try_clone(&mut self) -> Result<CommandBuffer> {
        let plan = self.ready()?;
        let mut clone = plan.device.create_command_buffer_with(plan.options.clone());
        clone.idle()?.commands = plan.commands.clone();
        clone.finalize()?;
        Ok(clone)
    }

    /// Runs the commands and waits for them. This is the cheapest way: it allocates nothing and takes no lock.
    #[inline]
    pub fn run(&mut self) -> Result<()> {
        self.ready()?.run()
    }

    /// Starts the commands and returns. They count as in flight until [`wait`](Self::wait) has seen them end.
    #[inline]
    pub fn submit(&mut self) -> Result<()> {
        let plan = self.ready()?;
        if plan.is_direct() {
            plan.submit()?;
            self.flight = Flight::Direct;
        } else {
            self.device.queue().dispatch(self, Dispatch::default())?;
            if let Flight::Queued { submitted, .. } = &mut self.flight {
                *submitted = true;
            }
        }
        Ok(())
    }

    /// Waits for the commands in flight, if any; `None` waits for ever. Returns false if the time ran out. An error
    /// is that of the run, which is then over.
    #[inline]
    pub fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        let outcome = match (&self.flight, &mut self.plan) {
            (Flight::Direct, Some(plan)) => plan.wait(timeout),
            (Flight::Queued { fence, .. }, _) => fence.wait(timeout),
            _ => return Ok(true),
        };
        if !matches!(outcome, Ok(false)) {
            self.land();
        }
        outcome
    }

    /// Gives the plan to a worker, which leaves it in the returned place before it signals `fence`.
    pub(crate) fn lend(&mut self, fence: &Fence, claim_now: bool) -> Result<(Box<Plan>, Return)> {
        let plan = self.ready()?;
        if claim_now {
            plan.claim()?;
        }
        let place = Return::default();
        self.flight = Flight::Queued { fence: fence.clone(), plan: place.clone(), submitted: false };
        Ok((self.plan.take().expect("an idle command buffer has its plan"), place))
    }

    #[inline]
    fn land(&mut self) {
        if let Flight::Queued { plan, .. } = std::mem::replace(&mut self.flight, Flight::Idle) {
            self.plan = lock(&plan).take();
        }
    }

    /// The plan, unless it is in flight.
    #[inline]
    fn idle(&mut self) -> Result<&mut Plan> {
        if matches!(&self.flight, Flight::Queued { fence, submitted: false, .. } if fence.is_signalled()) {
            self.land();
        }
        match (&self.flight, &mut self.plan) {
            (Flight::Idle, Some(plan)) => Ok(plan),
            _ => Err(error!(Busy, "the command buffer is in flight; wait for it first")),
        }
    }

    /// The plan, if it can run.
    #[inline]
    fn ready(&mut self) -> Result<&mut Plan> {
        let plan = self.idle()?;
        ensure!(plan.finalized, InvalidValue, "the command buffer is not finalized");
        Ok(plan)
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // The backend's list must outlive its flight, and a kernel that hangs must not hang its owner.
        if let (Flight::Direct, Some(mut plan)) = (&self.flight, self.plan.take())
            && matches!(plan.wait(Some(DROP_PATIENCE)), Ok(false))
        {
            self.device.workers().spawn(move || drop(plan.wait(None)));
        }
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.flight, &self.plan) {
            (Flight::Idle, Some(plan)) => {
                write!(out, "CommandBuffer({} commands on {})", plan.commands.len(), self.device)
            }
            _ => write!(out, "CommandBuffer(in flight on {})", self.device),
        }
    }
}
