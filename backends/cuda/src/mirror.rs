//! Pinned stand-ins for the host memory that a list's reads and writes name.
//!
//! The GPU copies only from and to the mirrors. Host ranges that overlap share one, so a write sees what an earlier
//! read in the list put there.

use std::ops::Range;
use std::sync::Arc;

use kernmux_sdk::{Command, HostMemory, Result};

use crate::context::Context;
use crate::device::CudaDevice;
use crate::memory::Buffer;

/// Keeps copies as well aligned as DMA likes them.
const ALIGNMENT: usize = 256;

/// A range of the host's addresses, and where its stand-in starts in the mirror's memory.
#[derive(Debug, PartialEq, Eq)]
struct Region {
    host: Range<usize>,
    offset: usize,
}

pub struct Mirror {
    /// Disjoint, and in order.
    regions: Vec<Region>,
    memory: Option<Buffer>,
    /// The host's addresses that the list writes to the GPU from.
    sources: Vec<Range<usize>>,
    /// Those that it reads into.
    destinations: Vec<Range<usize>>,
}

impl Mirror {
    pub fn new(context: &Arc<Context>, commands: &[Command<CudaDevice>]) -> Result<Self> {
        let range = |host: &HostMemory, size: u64| {
            let start = host.0.as_ptr().expose_provenance();
            start..start + size as usize
        };
        let (mut sources, mut destinations) = (Vec::new(), Vec::new());
        for command in commands {
            match command {
                Command::Write { destination, host } => sources.push(range(host, destination.size)),
                Command::Read { source, host } => destinations.push(range(host, source.size)),
                _ => {}
            }
        }
        let (regions, size) = lay_out([&sources[..], &destinations[..]].concat());
        let memory = (size > 0).then(|| Buffer::pinned(context, size as u64)).transpose()?;
        Ok(Self { regions, memory, sources, destinations })
    }

    /// Where the GPU finds the host memory of one of the list's commands.
    pub fn address(&self, host: &HostMemory) -> u64 {
        self.pointer(host.0.addr().get()).addr() as u64
    }

    fn pointer(&self, host: usize) -> *mut u8 {
        let region = &self.regions[self.regions.partition_point(|region| region.host.end <= host)];
        let memory = self.memory.as_ref().map_or(std::ptr::null_mut(), Buffer::pointer);
        memory.wrapping_add(region.offset + (host - region.host.start))
    }

    /// Takes in what the list will write to the GPU.
    ///
    /// # Safety
    /// The list is being submitted, so its host memory is ours.
    pub unsafe fn fill(&self) {
        for host in &self.sources {
            let from = std::ptr::with_exposed_provenance(host.start);
            // SAFETY: the caller's duty, and the mirror has room for every range.
            unsafe { self.pointer(host.start).copy_from_nonoverlapping(from, host.len()) };
        }
    }

    /// Hands out what the list has read from the GPU.
    ///
    /// # Safety
    /// The list has completed and the host has not been told, so its host memory is ours.
    pub unsafe fn drain(&self) {
        for host in &self.destinations {
            let to = std::ptr::with_exposed_provenance_mut(host.start);
            // SAFETY: as in `fill`.
            unsafe { self.pointer(host.start).copy_to_nonoverlapping(to, host.len()) };
        }
    }
}

/// Merges ranges that overlap and places them one after another. Returns them, and the room that they take.
fn lay_out(mut ranges: Vec<Range<usize>>) -> (Vec<Region>, usize) {
    ranges.sort_by_key(|range| range.start);
    let mut regions: Vec<Region> = Vec::new();
    let end = |regions: &[Region]| regions.last().map_or(0, |last| last.offset + last.host.len());
    for range in ranges {
        match regions.last_mut() {
            Some(Region { host, .. }) if range.start < host.end => host.end = host.end.max(range.end),
            _ => regions.push(Region { host: range, offset: end(&regions).next_multiple_of(ALIGNMENT) }),
        }
    }
    let size = end(&regions);
    (regions, size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_ranges_share_a_region() {
        let (regions, size) = lay_out(vec![5000..5010, 100..400, 150..160, 390..500]);
        assert_eq!(regions, [Region { host: 100..500, offset: 0 }, Region { host: 5000..5010, offset: 512 }]);
        assert_eq!(size, 522);
    }
}
