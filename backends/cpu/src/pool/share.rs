//! One thread's part of a launch: a range of blocks that its owner eats from the front and thieves from the back.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// Both ends of the range in one word, alone on its cache lines, so the owner's claims stay in its own cache.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Share(AtomicU64);

fn pack(blocks: Range<u32>) -> u64 {
    u64::from(blocks.start) << 32 | u64::from(blocks.end)
}

fn unpack(word: u64) -> Range<u32> {
    (word >> 32) as u32..word as u32
}

impl Share {
    /// Fills an empty share. Whoever claims from it sees everything written before this call.
    pub(super) fn fill(&self, blocks: Range<u32>) {
        self.0.store(pack(blocks), Ordering::Release);
    }

    pub(super) fn is_empty(&self) -> bool {
        unpack(self.0.load(Ordering::Relaxed)).is_empty()
    }

    /// Claims `count(remaining)` blocks from the front: at least one, and at most all.
    pub(super) fn take_front(&self, count: impl Fn(u32) -> u32) -> Option<Range<u32>> {
        self.claim(|all| {
            let remaining = all.end - all.start;
            let cut = all.start + count(remaining).clamp(1, remaining);
            (all.start..cut, cut..all.end)
        })
    }

    /// Claims the back half, rounded up, which is the part that the owner would have reached last.
    pub(super) fn steal_back(&self) -> Option<Range<u32>> {
        self.claim(|all| {
            let cut = all.start + (all.end - all.start) / 2;
            (cut..all.end, all.start..cut)
        })
    }

    fn claim(&self, split: impl Fn(Range<u32>) -> (Range<u32>, Range<u32>)) -> Option<Range<u32>> {
        let mut word = self.0.load(Ordering::Relaxed);
        while !unpack(word).is_empty() {
            let (taken, left) = split(unpack(word));
            match self.0.compare_exchange_weak(word, pack(left), Ordering::AcqRel, Ordering::Relaxed) {
                Ok(_) => return Some(taken),
                Err(current) => word = current,
            }
        }
        None
    }
}
