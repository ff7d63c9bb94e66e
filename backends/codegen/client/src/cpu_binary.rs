//! The contract between a CPU binary and the runtime that loads it.
//!
//! A binary is a shared object with no imports. It exports a [`Manifest`] and one [`Entry`] for each kernel in it.
//! A launch is cut into *units* that may run in any order, on any thread: work-groups, or, for a kernel that cannot
//! tell one work-group from another, tiles of the compiler's choosing.

use std::ffi::{c_char, c_void};
use std::mem::offset_of;

use kernmux_sdk::Result;
use kernmux_sdk::json::Signature;
use serde::{Deserialize, Serialize};

/// The format that this release writes. [`crate::manifest`] says when it changes.
pub const FORMAT_VERSION: u32 = 1;

/// The ELF section that holds the manifest as JSON, so that it can be read before anything is loaded.
pub const MANIFEST_SECTION: &str = ".kernmux";

/// The alignment of scratch memory, and of each part of it.
pub const SCRATCH_ALIGNMENT: u64 = 128;

/// The bytes before and after scratch memory that a kernel may read, and write back unchanged.
pub const SCRATCH_SLACK: u64 = 1024;

/// The most work-items in a work-group.
pub const MAX_WORK_GROUP_SIZE: u64 = 4096;

/// Runs the units `first..end` of a launch, where `first < end`.
///
/// `arguments` holds each argument at its offset, unaligned: a buffer or an image as an address, a value as its
/// bytes, a sampler as a `u32`, and local memory as a `u64` offset into `scratch`. `scratch` is the calling thread's
/// own: first [`KernelEntry::scratch_bytes`], then the local arguments. Its contents do not matter.
pub type Entry =
    unsafe extern "C" fn(launch: *const Launch, arguments: *const u8, scratch: *mut u8, first: u64, end: u64);

/// The range of a launch, and the services of the runtime.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// The global size.
    pub global: [u64; 3],
    /// The local size; never 0.
    pub local: [u64; 3],
    /// The global offset.
    pub offset: [u64; 3],
    /// `global / local`.
    pub groups: [u64; 3],
    /// From [`KernelEntry::units`].
    pub units: [u64; 3],
    /// 1 to 3.
    pub dimensions: u64,
    /// Implements `printf`, given the format and its packed arguments.
    pub print: unsafe extern "C" fn(format: *const c_char, arguments: *const c_void) -> i32,
}

// Stored binaries read these offsets.
const _: () = assert!(offset_of!(Launch, local) == 24 && offset_of!(Launch, offset) == 48);
const _: () = assert!(offset_of!(Launch, groups) == 72 && offset_of!(Launch, units) == 96);
const _: () = assert!(offset_of!(Launch, dimensions) == 120 && offset_of!(Launch, print) == 128);

/// What a CPU binary holds.
pub type Manifest = crate::manifest::Manifest<KernelEntry>;

impl Manifest {
    /// Reads the contents of a binary's [`MANIFEST_SECTION`].
    pub fn from_section(contents: &[u8]) -> Result<Manifest> {
        Manifest::parse(contents.strip_suffix(b"\0").unwrap_or(contents), FORMAT_VERSION)
    }
}

/// One kernel, or one specialised variant of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelEntry {
    /// The name that it is asked for by.
    pub name: String,
    /// The symbol of its [`Entry`].
    pub symbol: String,
    /// What it takes.
    pub signature: Signature,
    /// Where each argument goes, the marker counters included.
    pub argument_offsets: Vec<u64>,
    /// The size of them all.
    pub argument_bytes: u64,
    /// The local size that it was compiled for. A launch that leaves the choice open must use it.
    pub local_size: Option<[u64; 3]>,
    /// The work-items of a unit, if units are not work-groups. The last tile of a row may be partial.
    pub tile: Option<[u64; 3]>,
    /// How many work-items run at once on SIMD lanes.
    pub width: u64,
    /// The dimension along which they lie.
    pub lane_dimension: usize,
    /// The local memory that it declares, which is part of `fixed_bytes`.
    pub local_memory_bytes: u64,
    /// The scratch memory that it needs whatever the launch.
    pub fixed_bytes: u64,
    /// The scratch memory for each work-item of a group, whose rows are padded to `width`.
    pub item_bytes: u64,
}

impl KernelEntry {
    /// How many units a launch has along each dimension. [`Entry`] takes numbers below their product.
    pub fn units(&self, global: [u64; 3], local: [u64; 3]) -> [u64; 3] {
        let unit = self.tile.unwrap_or(local);
        [0, 1, 2].map(|dimension| global[dimension].div_ceil(unit[dimension]))
    }

    /// The scratch memory that a thread needs, before the local arguments.
    pub fn scratch_bytes(&self, mut local: [u64; 3]) -> u64 {
        local[self.lane_dimension] = local[self.lane_dimension].next_multiple_of(self.width);
        let items: u64 = local.iter().product();
        (self.fixed_bytes + self.item_bytes * items).next_multiple_of(SCRATCH_ALIGNMENT)
    }
}

/// A local size for a launch that gives none: the largest rows that divide `global`, up to `most` work-items in all.
pub fn choose_local_size(global: [u64; 3], mut most: u64) -> [u64; 3] {
    global.map(|size| {
        let chosen = (1..=most.min(size)).rev().find(|divisor| size.is_multiple_of(*divisor)).unwrap_or(1);
        most /= chosen;
        chosen
    })
}
