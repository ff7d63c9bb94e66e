//! The `.kmx` file: binaries for several machines, which run with no compiler.
//!
//! In order, with little-endian numbers: the magic number; the version, a `u32`; the sections, each a `u64` length and
//! that many bytes; and the BLAKE3 hash of all that. The first section is a JSON array that describes the binaries, and
//! each of the others is one of them.

use kernmux_abi::json::Machine;

use super::Binary;
use crate::Result;
use crate::call::encode;
use crate::error::{ensure, error, listed};
use crate::group::grouped;

/// Its line ends show a transfer in text mode.
pub(super) const MAGIC: &[u8; 8] = b"\x89KMX\r\n\x1a\n";

/// Changes only when an older reader would go wrong; it ignores keys that it does not know.
const VERSION: u32 = 1;

/// The contents of a `.kmx` file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Kmx {
    /// One for each target and program.
    pub binaries: Vec<Binary>,
}

impl Kmx {
    /// A file of these binaries.
    pub fn new(binaries: Vec<Binary>) -> Self {
        Self { binaries }
    }

    /// The file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let index = encode(&self.binaries).expect("a binary's description holds no path");
        let mut file = [MAGIC.as_slice(), &VERSION.to_le_bytes()].concat();
        for section in std::iter::once(&index).chain(self.binaries.iter().map(|binary| &binary.bytes)) {
            file.extend((section.len() as u64).to_le_bytes());
            file.extend(section);
        }
        file.extend(blake3::hash(&file).as_bytes());
        file
    }

    /// Reads a file, and refuses one that is damaged or too new.
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let damaged = || error!(InvalidBinary, "the .kmx file is truncated or damaged; compile it again");
        let rest = file
            .strip_prefix(MAGIC)
            .ok_or_else(|| error!(InvalidBinary, "not a .kmx file: it does not start as one"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        ensure!(
            version == VERSION,
            InvalidBinary,
            "the .kmx format is version {version}, and this kernmux reads {VERSION}"
        );
        let (mut rest, checksum) = rest.split_last_chunk::<{ blake3::OUT_LEN }>().ok_or_else(damaged)?;
        if blake3::hash(&file[..file.len() - checksum.len()]) != *checksum {
            return Err(damaged());
        }
        let index = serde_json::from_slice(section(&mut rest).ok_or_else(damaged)?);
        let mut binaries: Vec<Binary> =
            index.map_err(|cause| error!(InvalidBinary, "the .kmx index is wrong: {cause}"))?;
        for binary in &mut binaries {
            binary.bytes = section(&mut rest).ok_or_else(damaged)?.to_vec();
        }
        if rest.is_empty() { Ok(Self { binaries }) } else { Err(damaged()) }
    }

    /// The binaries of the target that uses most of `machine`. The error says what each target needs.
    pub fn best_for(&self, machine: &Machine) -> Result<Vec<&Binary>> {
        let targets = grouped(&self.binaries, |binary| (&binary.target, &binary.machine.features));
        let runnable = targets.iter().filter(|group| group.iter().all(|binary| machine.runs(&binary.machine)));
        runnable.min_by_key(|group| std::cmp::Reverse(group[0].machine.features.len())).cloned().ok_or_else(|| {
            let needs = |group: &Vec<&Binary>| {
                format!("{} (needs {})", group[0].target, listed(machine.lacks(&group[0].machine)))
            };
            let (ours, held) = (&machine.architecture, listed(targets.iter().map(needs)));
            error!(InvalidBinary, "it has no binary for this {ours} device; it has {held}")
        })
    }
}

fn section<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
    rest.split_off(..usize::try_from(length).ok()?)
}
