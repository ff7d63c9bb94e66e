//! The Level Zero commands that the host's come down to: one each, except for some fills.

use kernmux_sdk::{Command, Result};

use crate::context::Context;
use crate::device::LevelZeroDevice;
use crate::driver::Raw;
use crate::launch::PreparedLaunch;
use crate::memory::address_of;
use crate::transfer::Transfer;

pub enum Step<'a> {
    Launch(PreparedLaunch),
    Transfer(Transfer<'a>),
}

impl<'a> Step<'a> {
    /// The steps of `command`. Each depends on the one before.
    pub fn of_command(context: &Context, command: &'a Command<LevelZeroDevice>) -> Result<Vec<Step<'a>>> {
        let copy = |from, to, size| vec![Transfer::Copy { from, to, size: size as usize }];
        let transfers = match command {
            Command::Launch(launch) => return Ok(vec![Step::Launch(PreparedLaunch::new(context, launch)?)]),
            Command::Read { source, host } => copy(address_of(source), host.0.as_ptr(), source.size),
            Command::Write { destination, host } => copy(host.0.as_ptr(), address_of(destination), destination.size),
            Command::Copy { source, destination } => copy(address_of(source), address_of(destination), source.size),
            Command::Fill { destination, pattern } => Transfer::fill(
                address_of(destination),
                destination.size as usize,
                pattern,
                context.adapter.max_fill_pattern,
            ),
        };
        Ok(transfers.into_iter().map(Step::Transfer).collect())
    }

    /// # Safety
    /// - `list` is open, and `signal` is null or an event.
    /// - The step's command, and its launch if it is one, last as long as the list.
    pub unsafe fn append(&self, list: Raw, signal: Raw) -> Result<()> {
        // SAFETY: the caller's duty, and the host checked the ranges.
        unsafe {
            match self {
                Step::Launch(launch) => launch.append(list, signal),
                Step::Transfer(transfer) => transfer.append(list, signal),
            }
        }
    }
}
