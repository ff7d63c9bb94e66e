//! The contract between the PTX that the compiler makes and the runtime that loads it.
//!
//! A binary is ordinary PTX whose first line is a comment that holds a [`Manifest`]. An entry takes the kernel's
//! arguments in order: a buffer or an image as an address, a value as its bytes, a sampler as a `u32`, and local memory
//! as a `u32` offset into the dynamic shared memory. Then it takes a [`Geometry`], unless it was compiled for one.

use std::mem::offset_of;

use kernmux_sdk::json::{Machine, Signature};
use kernmux_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::cpu_binary::choose_local_size;

/// The format that this release writes. [`crate::manifest`] says when it changes.
pub const FORMAT_VERSION: u32 = 1;

/// The alignment of each local argument.
pub const LOCAL_ALIGNMENT: u64 = 128;

/// The most work-items in a work-group.
pub const MAX_WORK_GROUP_SIZE: u64 = 1024;

/// The largest work-group along each dimension.
pub const MAX_LOCAL_SIZE: [u64; 3] = [1024, 1024, 64];

/// The most work-groups in one grid. A larger launch is cut into several.
pub const MAX_GRID: [u64; 3] = [i32::MAX as u64, 65535, 65535];

/// The compute capabilities that are targets, times ten. PTX for one also runs on all later ones.
pub const CAPABILITIES: [u32; 9] = [70, 75, 80, 86, 87, 89, 90, 100, 120];

const MANIFEST_PREFIX: &str = "// kernmux manifest: ";
const DEFAULT_WORK_GROUP_SIZE: u64 = 256;

/// What users type for the target of a compute capability.
pub fn target_name(capability: u32) -> String {
    format!("cuda:sm_{capability}")
}

/// The compute capability of the target `name`.
pub fn capability_of(name: &str) -> Option<u32> {
    CAPABILITIES.into_iter().find(|&capability| target_name(capability) == name)
}

/// What a GPU of this compute capability has, and what a binary for it needs.
pub fn machine(capability: u32) -> Machine {
    let features = CAPABILITIES.iter().filter(|&&level| level <= capability).map(|level| format!("sm_{level}"));
    Machine { architecture: "nvptx64".to_owned(), features: features.collect(), ..Machine::default() }
}

/// What a kernel cannot read from the GPU's own registers.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// The global size.
    pub global: [u64; 3],
    /// The global offset.
    pub offset: [u64; 3],
    /// The work-groups of the whole launch.
    pub groups: [u64; 3],
    /// The work-group at which this grid starts.
    pub first_group: [u64; 3],
    /// 1 to 3.
    pub dimensions: u64,
}

// Stored binaries read these offsets.
const _: () = assert!(offset_of!(Geometry, offset) == 24 && offset_of!(Geometry, groups) == 48);
const _: () = assert!(offset_of!(Geometry, first_group) == 72 && offset_of!(Geometry, dimensions) == 96);

/// What a PTX binary holds.
pub type Manifest = crate::manifest::Manifest<KernelEntry>;

/// One kernel, or one specialised variant of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelEntry {
    /// The name that it is asked for by.
    pub name: String,
    /// The name of its `.entry`.
    pub symbol: String,
    /// What it takes.
    pub signature: Signature,
    /// The local size that it was compiled for. A launch that leaves the choice open must use it.
    pub local_size: Option<[u64; 3]>,
    /// It cannot tell one work-group from another, and ignores work-items beyond the global size, which `local_size`
    /// therefore need not divide.
    pub overhangs: bool,
    /// Its last parameter is a [`Geometry`].
    pub takes_geometry: bool,
    /// It waits for the launch before it by itself, and so may be started early.
    pub starts_early: bool,
}

impl Manifest {
    /// The binary that consists of this manifest and `ptx`.
    pub fn attach(&self, ptx: &str) -> Result<Vec<u8>> {
        let json = serde_json::to_string(self).map_err(|cause| Error::failed(cause.to_string()))?;
        // NVIDIA's assembler refuses anything but ASCII, even in a comment.
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        let json: String = json.encode_utf16().map(escape).collect();
        Ok(format!("{MANIFEST_PREFIX}{json}\n{ptx}").into_bytes())
    }

    /// The manifest of `binary`, or `None` for PTX or a cubin from another compiler.
    pub fn read(binary: &[u8]) -> Result<Option<Manifest>> {
        let Some(rest) = binary.strip_prefix(MANIFEST_PREFIX.as_bytes()) else { return Ok(None) };
        let json = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
        Manifest::parse(json, FORMAT_VERSION).map(Some)
    }
}

/// A local size that divides `global`, for a launch that gives none and a kernel that allows `most` work-items.
pub fn dividing_local_size(global: [u64; 3], most: u64) -> [u64; 3] {
    let [x, y, z] = choose_local_size(global, most.min(DEFAULT_WORK_GROUP_SIZE));
    [x, y, choose_local_size([z, 1, 1], MAX_LOCAL_SIZE[2])[0]]
}

/// A local size of whole warps for a kernel that [overhangs](KernelEntry::overhangs).
pub fn overhanging_local_size(global: [u64; 3]) -> [u64; 3] {
    let mut room = DEFAULT_WORK_GROUP_SIZE;
    [0, 1, 2].map(|dimension| {
        let size = global[dimension].min(room).min(MAX_LOCAL_SIZE[dimension]).next_power_of_two();
        room /= size;
        size
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_survives_as_ascii() {
        let kernel = KernelEntry { name: "größe\n𝛑".to_owned(), ..KernelEntry::default() };
        let manifest = Manifest { version: FORMAT_VERSION, machine: machine(80), kernels: vec![kernel] };
        let binary = manifest.attach(".version 8.0\n").unwrap();
        assert!(binary.is_ascii());
        assert_eq!(Manifest::read(&binary).unwrap(), Some(manifest));
        assert!(Manifest::read(&binary[..40]).is_err());
        assert_eq!(Manifest::read(b".version 8.0\n").unwrap(), None);
    }

    #[test]
    fn later_gpus_run_earlier_targets() {
        assert!(machine(90).runs(&machine(80)) && machine(103).runs(&machine(100)));
        assert_eq!(machine(89).lacks(&machine(90)), ["sm_90"]);
    }

    #[test]
    fn chosen_local_sizes_fit_the_gpu() {
        assert_eq!(dividing_local_size([1, 1, 1000], 1024), [1, 1, 50]);
        assert_eq!(dividing_local_size([4096, 3, 1], 128), [128, 1, 1]);
        assert_eq!(overhanging_local_size([1_000_003, 1, 1]), [256, 1, 1]);
        assert_eq!(overhanging_local_size([3, 1, 999]), [4, 1, 64]);
    }
}
