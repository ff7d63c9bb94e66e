//! One command of a list, as the OpenCL calls that it comes down to.

use kernmux_sdk::{BufferRange, Command, Result};

use crate::context::Context;
use crate::device::OpenClDevice;
use crate::launch::PreparedLaunch;
use crate::transfer::{Place, Transfer};

/// It points into its command, without keeping that alive.
pub enum Step {
    Launch(PreparedLaunch),
    /// Several for a fill that OpenCL cannot do in one.
    Transfers(Vec<Transfer>),
}

impl Step {
    pub fn new(context: &Context, command: &Command<OpenClDevice>) -> Result<Step> {
        let place = |range: &BufferRange<OpenClDevice>| range.buffer.place(range.offset);
        let copy = |from, to, size| vec![Transfer::Copy { from, to, size: size as usize }];
        Ok(Step::Transfers(match command {
            Command::Launch(launch) => return PreparedLaunch::new(context, launch).map(Step::Launch),
            Command::Read { source, host } => copy(place(source), Place::Address(host.0.as_ptr()), source.size),
            Command::Write { destination: to, host } => copy(Place::Address(host.0.as_ptr()), place(to), to.size),
            Command::Copy { source, destination } => copy(place(source), place(destination), source.size),
            Command::Fill { destination: to, pattern } => Transfer::fill(place(to), to.size as usize, pattern),
        }))
    }
}
