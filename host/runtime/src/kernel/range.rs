//! The work-items of a launch.

use kernmux_abi::NdRange;

use crate::Result;
use crate::error::ensure;

/// The work-items of a launch, known to be well formed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorkRange(NdRange);

impl WorkRange {
    /// A single work-item.
    pub const ONE: WorkRange = WorkRange(NdRange { dimensions: 1, global: [1; 3], local: [0; 3], offset: [0; 3] });

    /// `count` work-items in a row, in work-groups of the backend's choosing.
    pub fn linear(count: u64) -> Result<Self> {
        Self::new(&[count], &[], &[])
    }

    /// A range of 1 to 3 dimensions. An empty `local` leaves work-groups to the backend, and an empty `offset` is 0.
    pub fn new(global: &[u64], local: &[u64], offset: &[u64]) -> Result<Self> {
        let dimensions = global.len();
        ensure!((1..=3).contains(&dimensions), InvalidValue, "a range has 1 to 3 dimensions, not {dimensions}");
        for (name, sizes) in [("local size", local), ("offset", offset)] {
            let agrees = sizes.is_empty() || sizes.len() == dimensions;
            ensure!(agrees, InvalidValue, "the {name} {sizes:?} and the global size {global:?} differ in dimensions");
        }
        ensure!(!global.contains(&0), InvalidValue, "the global size {global:?} has no work-items");
        ensure!(!local.contains(&0), InvalidValue, "the local size {local:?} has no work-items");
        let countable = global.iter().try_fold(1u64, |items, &size| items.checked_mul(size)).is_some()
            && global.iter().zip(offset).all(|(size, &start)| size.checked_add(start).is_some());
        ensure!(countable, InvalidValue, "the global size {global:?} at offset {offset:?} overflows 64 bits");
        let local = if local.is_empty() { None } else { Some(padded(local, 1)) };
        let (dimensions, global, offset) = (dimensions as u32, padded(global, 1), padded(offset, 0));
        let range = Self(NdRange { dimensions, global, local: [0; 3], offset });
        local.map_or(Ok(range), |local| range.with_local(local))
    }

    /// Its sizes, padded to three dimensions.
    pub fn sizes(&self) -> &NdRange {
        &self.0
    }

    /// The size of a work-group, unless that is left to the backend.
    pub fn local(&self) -> Option<[u64; 3]> {
        self.0.given_local()
    }

    /// The range as a kernel with this `reqd_work_group_size`, if any, is launched on it.
    pub(crate) fn meeting(self, required: Option<[u64; 3]>) -> Result<Self> {
        let Some(required) = required else { return Ok(self) };
        let local = self.local().unwrap_or(required);
        ensure!(local == required, InvalidValue, "its reqd_work_group_size is {required:?}, not {local:?}");
        self.with_local(required).map_err(|cause| cause.about("by its reqd_work_group_size"))
    }

    fn with_local(self, local: [u64; 3]) -> Result<Self> {
        let global = self.0.global;
        let even = global.iter().zip(local).all(|(size, group)| size.is_multiple_of(group));
        let shown =
            if local[self.0.dimensions as usize..].iter().all(|&size| size == 1) { self.0.dimensions } else { 3 };
        let (global, given) = (&global[..shown as usize], &local[..shown as usize]);
        ensure!(even, InvalidValue, "the global size {global:?} is not a multiple of the local size {given:?}");
        Ok(Self(NdRange { local, ..self.0 }))
    }
}

fn padded(sizes: &[u64], filler: u64) -> [u64; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(filler))
}
