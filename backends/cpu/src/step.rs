//! One command of a list, in the form in which the pool runs it: a number of independent units.

use std::ops::Range;
use std::sync::OnceLock;

use kernmux_sdk::abi::Event;
use kernmux_sdk::{Argument, Command, Error, Launch, Result, monotonic_ns};

use crate::device::CpuDevice;
use crate::executable::Kernel;
use crate::launch::PreparedLaunch;
use crate::markers::Counting;
use crate::memory::Address;
use crate::pool::{Estimate, Pool};
use crate::profiler::{Blocks, block};
use crate::sgemm::Sgemm;
use crate::transfer::Transfer;

/// What a step does. It points into its command.
pub enum Action {
    Nothing,
    Launch(PreparedLaunch),
    Transfer(Transfer),
    Sgemm(Sgemm, [Address; 3]),
}

impl Action {
    fn of_command(command: &Command<CpuDevice>, threads: usize) -> Result<Self> {
        Ok(Self::Transfer(match command {
            Command::Launch(launch) => return Self::of_launch(launch, &launch.arguments, threads),
            Command::Read { source, host } => Transfer::copy(Address::of(source), (*host).into(), source.size),
            Command::Write { destination, host } => {
                Transfer::copy((*host).into(), Address::of(destination), destination.size)
            }
            Command::Copy { source, destination } => {
                Transfer::copy(Address::of(source), Address::of(destination), source.size)
            }
            Command::Fill { destination, pattern } => {
                Transfer::fill(pattern, Address::of(destination), destination.size)
            }
        }))
    }

    fn of_launch(launch: &Launch<CpuDevice>, arguments: &[Argument<CpuDevice>], threads: usize) -> Result<Self> {
        match &*launch.kernel {
            Kernel::Compiled(kernel) => PreparedLaunch::new(kernel, &launch.range, arguments).map(Self::Launch),
            Kernel::Builtin(builtin) => builtin.prepare(arguments, threads),
        }
    }

    fn units(&self) -> u64 {
        match self {
            Self::Nothing => 0,
            Self::Launch(launch) => launch.units(),
            Self::Transfer(transfer) => transfer.pieces(),
            Self::Sgemm(product, _) => product.tiles(),
        }
    }

    /// The work-groups that `units` stand for; the units themselves where there are none.
    fn groups(&self, units: Range<u64>) -> Range<u64> {
        match self {
            Self::Launch(launch) => launch.groups_before(units.start)..launch.groups_before(units.end),
            _ => units,
        }
    }

    /// # Safety
    /// The command that this was made from is alive, and no other call has the same `units` at the same time.
    #[inline]
    unsafe fn run(&self, units: Range<u64>) -> std::io::Result<()> {
        // SAFETY: the addresses come from the command, whose ranges the host or `Builtin::prepare` has checked.
        unsafe {
            match self {
                Self::Nothing => {}
                Self::Launch(launch) => launch.run(units)?,
                Self::Transfer(transfer) => transfer.run(units),
                Self::Sgemm(product, [a, b, c]) => {
                    product.run(units, a.pointer().cast(), b.pointer().cast(), c.pointer().cast());
                }
            }
        }
        Ok(())
    }
}

/// A command that is ready to run.
pub struct Step {
    action: Action,
    units: u64,
    estimate: Estimate,
    /// Owns what the action points at.
    command: Command<CpuDevice>,
}

impl Step {
    pub fn new(command: Command<CpuDevice>, pool: &Pool) -> Result<Self> {
        let action = Action::of_command(&command, pool.threads())?;
        Ok(Self { units: action.units(), action, estimate: Estimate::default(), command })
    }

    /// Leaves the step as it was if the arguments are refused.
    pub fn update_arguments(&mut self, arguments: Vec<Argument<CpuDevice>>, pool: &Pool) -> Result<()> {
        let Command::Launch(launch) = &mut self.command else {
            return Err(Error::invalid_value("only a launch has arguments"));
        };
        self.action = Action::of_launch(launch, &arguments, pool.threads())?;
        self.units = self.action.units();
        launch.arguments = arguments;
        self.estimate.doubt();
        Ok(())
    }

    /// Returns whether workers took part. With `log`, notes each thread's blocks there under that step number.
    #[inline]
    pub fn run(&self, pool: &Pool, log: Option<(&Blocks, usize)>) -> Result<bool> {
        if let Command::Launch(launch) = &self.command {
            launch.progress.report();
        }
        if let (Some(log), Action::Launch(launch)) = (log, &self.action)
            && let Some(counting) = &launch.counting
        {
            return self.run_in_slices(pool, log, launch, counting);
        }
        let failure = OnceLock::new();
        let shared = pool.run(self.units, &self.estimate, &|thread, units: Range<u64>| {
            let start_ns = if log.is_some() { monotonic_ns() } else { 0 };
            // SAFETY: the step owns its command, and the pool hands out each unit once.
            if let Err(cause) = unsafe { self.action.run(units.clone()) } {
                failure.get_or_init(|| cause);
            }
            if let Some((blocks, index)) = log {
                blocks.add(block(index, thread, self.action.groups(units), start_ns));
            }
        });
        failure.get().map_or(Ok(shared), |cause| Err(self.no_workspace(cause)))
    }

    /// Logs a launch that counts markers as one block for each slice, in order, with that slice's count.
    fn run_in_slices(
        &self,
        pool: &Pool,
        (blocks, index): (&Blocks, usize),
        launch: &PreparedLaunch,
        counting: &Counting,
    ) -> Result<bool> {
        let done: Vec<OnceLock<std::io::Result<Event>>> = (0..counting.slices()).map(|_| OnceLock::new()).collect();
        let shared = pool.run(counting.slices(), &self.estimate, &|thread, slices: Range<u64>| {
            for slice in slices {
                let (units, start_ns) = (counting.units(slice), monotonic_ns());
                // SAFETY: the step owns its command, and the pool hands out each slice once.
                let count = unsafe { launch.run_counted(counting, units.clone()) };
                let block = block(index, thread, self.action.groups(units), start_ns);
                done[slice as usize].get_or_init(|| count.map(|markers| Event { markers, ..block }));
            }
        });
        for outcome in done.into_iter().filter_map(OnceLock::into_inner) {
            blocks.add(outcome.map_err(|cause| self.no_workspace(&cause))?);
        }
        Ok(shared)
    }

    #[cold]
    fn no_workspace(&self, cause: &std::io::Error) -> Error {
        let label = match &self.command {
            Command::Launch(launch) => launch.options.label.as_deref(),
            _ => None,
        };
        Error::out_of_memory(format!("{}: no room for the kernel's private memory: {cause}", label.unwrap_or("launch")))
    }
}
