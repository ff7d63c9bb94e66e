//! The instructions that pick elements out of registers by a register of indices.

/// One such instruction.
#[derive(Clone, Copy)]
pub struct Shuffle {
    /// It takes a source, the indices, and then the other source if there is one.
    pub intrinsic: &'static str,
    pub element_bits: u64,
    pub lanes: usize,
    pub sources: usize,
    /// Fewer than `lanes` if each part of a register reaches only its own elements.
    pub entries_per_source: usize,
    /// The longest table for which a row of these beats a gather.
    pub most_entries: usize,
}

const fn two_registers(intrinsic: &'static str, element_bits: u64, most_entries: usize) -> Shuffle {
    let lanes = 512 / element_bits as usize;
    Shuffle { intrinsic, element_bits, lanes, sources: 2, entries_per_source: lanes, most_entries }
}

const fn sixteen_bytes(intrinsic: &'static str, lanes: usize, most_entries: usize) -> Shuffle {
    Shuffle { intrinsic, element_bits: 8, lanes, sources: 1, entries_per_source: 16, most_entries }
}

pub const AVX2: &[Shuffle] = &[
    sixteen_bytes("x86.avx2.pshuf.b", 32, 64),
    Shuffle {
        intrinsic: "x86.avx2.permd",
        element_bits: 32,
        lanes: 8,
        sources: 1,
        entries_per_source: 8,
        most_entries: 16,
    },
];

pub const AVX512: &[Shuffle] = &[
    sixteen_bytes("x86.avx512.pshuf.b.512", 64, 256),
    two_registers("x86.avx512.vpermi2var.hi.512", 16, 256),
    two_registers("x86.avx512.vpermi2var.d.512", 32, 256),
    two_registers("x86.avx512.vpermi2var.q.512", 64, 32),
];

pub const AVX512_VBMI: &[Shuffle] =
    &[two_registers("x86.avx512.vpermi2var.qi.512", 8, 256), AVX512[1], AVX512[2], AVX512[3]];
