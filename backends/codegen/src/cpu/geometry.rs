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

/// Where one element of an array of the launch is.
pub const fn field(array: usize, dimension: usize) -> usize {
    array + 8 * dimension
}

#[derive(Clone, Copy, Default)]
pub struct Geometry {
    /// The kernel cannot tell work-groups apart, so the whole range is one loop nest, cut into tiles at will.
    pub tiled: bool,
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
        Geometry { tiled, dimensions: shape.dimensions, global: shape.global, local, offset: shape.offset }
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
        self.known(self.extent_field(dimension))
    }

    /// A number that an id stays below.
    pub fn id_limit(&self, dimension: usize) -> u64 {
        self.extent(dimension).unwrap_or(if self.tiled { 1 << 63 } else { MAX_WORK_GROUP_SIZE })
    }
}
