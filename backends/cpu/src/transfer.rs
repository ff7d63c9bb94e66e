//! Copies and fills, cut into pieces for the worker pool.

use std::ops::Range;

use crate::memory::Address;

/// Small enough to share out, and large enough for `memcpy` to reach its speed.
const PIECE_BYTES: usize = 32 << 10;
/// A fill's piece is a copy of the repeated pattern. It is kept for as long as the list, and should stay in L1.
const FILL_PIECE_BYTES: usize = 4 << 10;

enum Source {
    Memory(Address),
    /// One piece of the repeated pattern.
    Pattern(Vec<u8>),
}

pub struct Transfer {
    source: Source,
    destination: Address,
    size: usize,
    piece: usize,
}

impl Transfer {
    pub fn copy(source: Address, destination: Address, size: u64) -> Self {
        Self { source: Source::Memory(source), destination, size: size as usize, piece: PIECE_BYTES }
    }

    pub fn fill(pattern: &[u8], destination: Address, size: u64) -> Self {
        let size = size as usize;
        let repeated = pattern.repeat(size.min(FILL_PIECE_BYTES).div_ceil(pattern.len()));
        Self { piece: repeated.len(), source: Source::Pattern(repeated), destination, size }
    }

    pub fn pieces(&self) -> u64 {
        self.size.div_ceil(self.piece) as u64
    }

    /// # Safety
    /// Both sides are alive and do not overlap, and `pieces` is a part of the transfer's.
    pub unsafe fn run(&self, pieces: Range<u64>) {
        let bytes = pieces.start as usize * self.piece..self.size.min(pieces.end as usize * self.piece);
        let destination = |offset| self.destination.pointer().wrapping_add(offset);
        match &self.source {
            // SAFETY: the bytes lie inside both sides.
            Source::Memory(source) => unsafe {
                destination(bytes.start).copy_from(source.pointer().add(bytes.start), bytes.len());
            },
            Source::Pattern(repeated) => {
                for offset in bytes.clone().step_by(self.piece) {
                    // SAFETY: at most one piece, cut off at the end of the destination.
                    unsafe { destination(offset).copy_from(repeated.as_ptr(), self.piece.min(bytes.end - offset)) };
                }
            }
        }
    }
}
