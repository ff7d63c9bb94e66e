//! Decides where a list needs barriers. Commands may finish in any order, and independent ones should overlap.

use std::ops::Range;
use std::sync::Arc;

use kernmux_sdk::json::ParameterKind;
use kernmux_sdk::{Argument, BufferRange, Command, HostMemory, Launch};

use crate::device::LevelZeroDevice;
use crate::launch::follows_pointers;
use crate::memory::address_of;

/// With more accesses pending than this, a barrier costs less than the search.
const MAX_PENDING: usize = 256;

/// Addresses that a command touches.
#[derive(Clone, Debug)]
pub struct Access {
    bytes: Range<usize>,
    writes: bool,
}

impl Access {
    /// That of a command whose effects are unknown.
    pub const EVERYTHING: Access = Access { bytes: 0..usize::MAX, writes: true };

    fn new(start: *const u8, size: u64, writes: bool) -> Access {
        Access { bytes: start.addr()..start.addr() + size as usize, writes }
    }

    fn conflicts_with(&self, other: &Access) -> bool {
        (self.writes || other.writes) && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

/// The accesses since the last barrier.
#[derive(Default)]
pub struct Hazards(Vec<Access>);

impl Hazards {
    /// Adds a command, and returns whether a barrier must come before it.
    pub fn add(&mut self, accesses: Vec<Access>) -> bool {
        let conflicts = |access: &Access| self.0.iter().any(|earlier| earlier.conflicts_with(access));
        let needs_barrier = self.0.len() > MAX_PENDING || accesses.iter().any(conflicts);
        if needs_barrier {
            self.0.clear();
        }
        self.0.extend(accesses);
        needs_barrier
    }
}

fn access(range: &BufferRange<LevelZeroDevice>, writes: bool) -> Access {
    Access::new(address_of(range), range.size, writes)
}

/// All that `command` may touch.
pub fn accesses(command: &Command<LevelZeroDevice>) -> Vec<Access> {
    let on_host = |host: &HostMemory, size, writes| Access::new(host.0.as_ptr(), size, writes);
    match command {
        Command::Launch(launch) => launch_accesses(launch),
        Command::Read { source, host } => vec![access(source, false), on_host(host, source.size, true)],
        Command::Write { destination, host } => vec![on_host(host, destination.size, false), access(destination, true)],
        Command::Copy { source, destination } => vec![access(source, false), access(destination, true)],
        Command::Fill { destination, .. } => vec![access(destination, true)],
    }
}

fn launch_accesses(launch: &Launch<LevelZeroDevice>) -> Vec<Access> {
    let described = &launch.kernel.described;
    if described.has_hidden_effects || follows_pointers(launch) {
        return vec![Access::EVERYTHING];
    }
    let of_argument = |(index, argument): (usize, &Argument<LevelZeroDevice>)| {
        let parameter = described.signature.parameters.get(index).filter(|it| it.kind != ParameterKind::Unknown);
        let writes = !parameter.is_some_and(|parameter| parameter.read_only);
        match argument {
            Argument::Buffer(range) => Some(access(range, writes)),
            // An image has no address, so that of its object stands for it.
            Argument::Image(image) => Some(Access::new(Arc::as_ptr(image).cast(), 1, writes)),
            _ => None,
        }
    };
    launch.arguments.iter().enumerate().filter_map(of_argument).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn barriers<const N: usize>(commands: [(Range<usize>, bool); N]) -> [bool; N] {
        let mut hazards = Hazards::default();
        commands.map(|(bytes, writes)| hazards.add(vec![Access { bytes, writes }]))
    }

    #[test]
    fn readers_and_neighbours_overlap() {
        assert_eq!(barriers([(0..8, false), (0..8, false), (8..16, true), (16..24, true)]), [false; 4]);
    }

    #[test]
    fn every_order_of_a_write_and_another_access_is_kept() {
        assert_eq!(barriers([(0..8, true), (7..9, false), (8..9, true), (8..9, true)]), [false, true, true, true]);
    }

    #[test]
    fn a_conflict_is_seen_past_an_independent_command_but_not_past_a_barrier() {
        assert_eq!(barriers([(0..8, true), (8..9, true), (0..1, false), (8..9, false)]), [false, false, true, false]);
    }
}
