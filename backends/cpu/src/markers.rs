//! Counts the markers of a launch slice by slice, which places each slice on the job's scale of progress.
//!
//! Slices end at the same work-items in every build of a kernel, whatever its width and the number of threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use kernmux_codegen_client::cpu_binary::KernelEntry;

const MOST_SLICES: u64 = 256;
/// Every tile's length divides this one, so a row of tiles can be cut at its multiples.
const GRANULE_ITEMS: u64 = 64;

/// Where a launch keeps its counters, and how it is sliced.
pub struct Counting {
    sites: usize,
    /// Of the counters' address in the argument block.
    offset: usize,
    row_units: u64,
    granule_units: u64,
    granules: u64,
}

impl Counting {
    /// `None` for a kernel without counters.
    pub fn new(facts: &KernelEntry, units: [u64; 3]) -> Option<Self> {
        let sites = Some(facts.signature.marker_sites.len()).filter(|&sites| sites > 0)?;
        let row_units = units[facts.lane_dimension].max(1);
        let granule_units = facts.tile.map_or(1, |tile| GRANULE_ITEMS.div_ceil(tile[facts.lane_dimension]));
        let granules = units.iter().product::<u64>() / row_units * row_units.div_ceil(granule_units);
        Some(Self { sites, offset: *facts.argument_offsets.last()? as usize, row_units, granule_units, granules })
    }

    pub fn slices(&self) -> u64 {
        self.granules.min(MOST_SLICES)
    }

    pub fn units(&self, slice: u64) -> Range<u64> {
        let start = |slice: u64| {
            let granule = (u128::from(slice) * u128::from(self.granules) / u128::from(self.slices())) as u64;
            let per_row = self.row_units.div_ceil(self.granule_units);
            granule / per_row * self.row_units + granule % per_row * self.granule_units
        };
        start(slice)..start(slice + 1)
    }

    /// Calls `run` with arguments that name fresh counters, adds those to the launch's own, and returns their sum.
    ///
    /// # Safety
    /// `arguments` is the launch's block, and the buffer of counters in it is alive.
    pub unsafe fn count<E>(&self, arguments: &[u8], run: impl FnOnce(&[u8]) -> Result<(), E>) -> Result<u64, E> {
        let (mut arguments, mut counts) = (arguments.to_vec(), vec![0u64; self.sites]);
        let mut address = counts.as_mut_ptr().expose_provenance().to_ne_bytes();
        arguments[self.offset..][..size_of::<usize>()].swap_with_slice(&mut address);
        run(&arguments)?;
        let totals = std::ptr::with_exposed_provenance::<AtomicU64>(usize::from_ne_bytes(address));
        for (site, &count) in counts.iter().enumerate() {
            // SAFETY: the buffer has a counter for each site, and the kernel would have added to it just so.
            unsafe { &*totals.add(site) }.fetch_add(count, Ordering::Relaxed);
        }
        Ok(counts.iter().sum())
    }
}

#[cfg(test)]
mod tests {
    use kernmux_sdk::json::{MarkerSite, Signature};

    use super::*;

    /// The work-item, as (row, column), at which each slice of a tiled launch starts.
    fn starts(global: [u64; 3], width: u64) -> Vec<(u64, u64)> {
        let facts = KernelEntry {
            signature: Signature { marker_sites: vec![MarkerSite::default()], ..Signature::default() },
            argument_offsets: vec![0],
            tile: Some([width, 1, 1]),
            ..KernelEntry::default()
        };
        let units = facts.units(global, [1; 3]);
        let counting = Counting::new(&facts, units).unwrap();
        assert_eq!(counting.units(counting.slices() - 1).end, units.iter().product::<u64>());
        let first_units = (0..counting.slices()).map(|slice| counting.units(slice).start);
        first_units.map(|unit| (unit / units[0], unit % units[0] * width)).collect()
    }

    #[test]
    fn slices_do_not_depend_on_the_width() {
        assert_eq!(starts([130, 2, 1], 8), [(0, 0), (0, 64), (0, 128), (1, 0), (1, 64), (1, 128)]);
        for global in [[1, 1, 1], [100_003, 1, 1], [999, 77, 3]] {
            assert!([4, 32, 64].iter().all(|&width| starts(global, width) == starts(global, 1)), "{global:?}");
        }
    }
}
