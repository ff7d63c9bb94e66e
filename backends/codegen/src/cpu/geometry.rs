//! What is known at compile time about the range of a launch.

use std::mem::offset_of;

use kernmux_abi::json::{Shape, Signature};
use kernmux_codegen_client::cpu_binary::{Launch, MAX_WORK_GROUP_SIZE, choose_local_size};

/// Where each array of a [`Launch`] begins.
pub const GLOBAL: usize = offset_of!(Launch, global);
pub const LOCAL: usize = offset_of!(Launch, local);
pub const OFFSET: usize = offset_of!(Launch, offset);
pub const GROUPS: usize = offset_of!(Launch, groups);
pub const UNITS: usize = offset_of!(Launch, units);
pub const DIMENSIONS: usize = offset_of!(Launch, dimensions);
pub const PRINT: usize = offset_of!(Launch, print);

// A work-group of our choosing is large enough to fill the lanes, and leaves several for the threads to share.
const LEAST_GROUP_SIZE: u64 = 64;
const MOST_GROUP_SIZE: u64 = 256;
const WANTED_GROUPS: u64 = 8;
/// With more, a product of two numbers of units could overflow.
const MOST_FOLDED_ITEMS: u64 = 1 << 30;

/// Where one element of an array of the launch is.
pub const fn field(array: usize, dimension: usize) -> usize {
    array + 8 * dimension
}

#[derive(Clone, Copy, Default)]
pub struct Geometry {
    /// The kernel cannot tell work-groups apart, so the whole range is one loop nest, cut into tiles at will.
    pub tiled: bool,
    /// The extents of the ids, where they count in other dimensions than the launch has.
    pub folded: Option<[u64; 3]>,
    dimensions: Option<u32>,
    global: Option<[u64; 3]>,
    pub local: Option<[u64; 3]>,
    offset: Option<[u64; 3]>,
}

impl Geometry {
    pub fn new(signature: &Signature, shape: &Shape, tiled: bool) -> Geometry {
        let choose = |global: [u64; 3]| {
            let items = global.iter().fold(1u64, |items, &size| items.saturating_mul(size));
            choose_local_size(global, (items / WANTED_GROUPS).clamp(LEAST_GROUP_SIZE, MOST_GROUP_SIZE))
        };
        let given = shape.local.and_then(|local| if local == [0; 3] { shape.global.map(choose) } else { Some(local) });
        let local = signature.required_local_size.or(given);
        Geometry {
            tiled,
            folded: None,
            dimensions: shape.dimensions,
            global: shape.global,
            local,
            offset: shape.offset,
        }
    }

    /// The value of the launch's field at `offset`.
    pub fn known(&self, offset: usize) -> Option<u64> {
        if offset == DIMENSIONS {
            return self.dimensions.map(u64::from);
        }
        let array =
            [GLOBAL, LOCAL, OFFSET, GROUPS].into_iter().find(|&array| (array..field(array, 3)).contains(&offset))?;
        let dimension = (offset - array) / 8;
        if self.dimensions.is_some_and(|used| dimension >= used as usize) {
            return Some(u64::from(array != OFFSET));
        }
        match array {
            GLOBAL => Some(self.global?[dimension]),
            LOCAL => Some(self.local?[dimension]),
            OFFSET => Some(self.offset?[dimension]),
            _ => self.global?[dimension].checked_div(self.local?[dimension]),
        }
    }

    /// The field of the launch that bounds an id.
    pub fn extent_field(&self, dimension: usize) -> usize {
        field(if self.tiled { GLOBAL } else { LOCAL }, dimension)
    }

    /// How many values an id takes.
    pub fn extent(&self, dimension: usize) -> Option<u64> {
        self.folded.map(|extents| extents[dimension]).or_else(|| self.known(self.extent_field(dimension)))
    }

    /// Those of all ids, if they are known, and few enough to fold.
    pub fn foldable_extents(&self) -> Option<[u64; 3]> {
        let extents = [self.extent(0)?, self.extent(1)?, self.extent(2)?];
        let items = extents.into_iter().fold(1, u64::saturating_mul);
        self.folded.or((2..MOST_FOLDED_ITEMS).contains(&items).then_some(extents))
    }

    /// What to tell the runtime that a unit is, if it is no work-group, given the `steps` in which the ids count.
    pub fn tile(&self, steps: [u64; 3]) -> Option<[u64; 3]> {
        self.tiled.then(|| if self.folded.is_some() { [steps.iter().product(), 1, 1] } else { steps })
    }

    /// How many units the runtime counts in a folded range, and how many there are. Rows may end in partial ones.
    pub fn folded_units(&self, steps: [u64; 3]) -> Option<[u64; 2]> {
        let count = |sizes: [u64; 3], tile: [u64; 3]| (0..3).map(|at| sizes[at].div_ceil(tile[at])).product();
        Some([count(self.global?, self.tile(steps)?), count(self.folded?, steps)])
    }

    /// A number that an id stays below.
    pub fn id_limit(&self, dimension: usize) -> u64 {
        self.extent(dimension).unwrap_or(if self.tiled { 1 << 63 } else { MAX_WORK_GROUP_SIZE })
    }
}
