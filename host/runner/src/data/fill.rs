//! Writes a binding's initial contents, straight into the buffer.

use std::ops::Range;

use super::Content;
use super::content::repeat;
use super::random::Random;
use crate::Result;

/// A range of a buffer and what goes there. The rest of the buffer is zero.
#[derive(Clone, Debug)]
pub(crate) struct Fill {
    pub range: Range<usize>,
    pub pattern: Pattern,
}

#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    /// Wraps around, and each refill continues where the last one stopped.
    File(Content),
    /// Repeated from its start in every refill.
    Values(Content),
    /// Eight bytes at each step, later steps over earlier ones.
    Stride {
        step: u64,
        value: u64,
    },
    Random(Random),
}

impl Fill {
    /// Writes the contents for the `turn`th time, counting from 0. `zeroed` says that the buffer is still all zeros.
    pub fn write(&self, buffer: &mut [u8], turn: u64, zeroed: bool) -> Result<()> {
        if !zeroed {
            buffer[..self.range.start].fill(0);
            buffer[self.range.end..].fill(0);
        }
        let out = &mut buffer[self.range.clone()];
        match &self.pattern {
            Pattern::File(content) => {
                let consumed = u128::from(turn) * out.len() as u128;
                content.read_cyclic((consumed % u128::from(content.len())) as u64, out)?;
            }
            Pattern::Values(content) => content.read_cyclic(0, out)?,
            Pattern::Stride { step, value } => {
                let period = out.len().min(*step as usize);
                let (head, gap) = out[..period].split_at_mut(period.min(8));
                head.copy_from_slice(&value.to_le_bytes()[..head.len()]);
                gap.fill(0);
                repeat(out, period);
            }
            Pattern::Random(random) => random.write(out, turn),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn written(pattern: Pattern, begin: usize, len: usize, turn: u64) -> Vec<u8> {
        let mut buffer = vec![0xaa; begin + len + 3];
        Fill { range: begin..begin + len, pattern }.write(&mut buffer, turn, false).unwrap();
        buffer
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_stride_equals_its_stores_in_order(step in 1..40usize, value: u64, begin in 0..9usize, len in 0..200usize) {
            let mut want = vec![0; begin + len + 3];
            for at in (begin..begin + len).step_by(step) {
                let count = 8.min(begin + len - at);
                want[at..at + count].copy_from_slice(&value.to_le_bytes()[..count]);
            }
            prop_assert_eq!(written(Pattern::Stride { step: step as u64, value }, begin, len, 0), want);
        }

        #[test]
        fn a_file_wraps_and_continues(data in prop::collection::vec(1..=255u8, 3..50), len in 0..200usize, turn in 0..9usize) {
            let stream = data[2..].iter().copied().cycle().skip(turn * len).take(len);
            let want: Vec<u8> = [0].into_iter().chain(stream).chain([0; 3]).collect();
            prop_assert_eq!(written(Pattern::File(Content::memory(data).skip(2)), 1, len, turn as u64), want);
        }
    }

    #[test]
    fn long_buffers_keep_the_period() {
        let buffer = written(Pattern::Values(Content::memory([1, 2, 3])), 0, 500_000, 4);
        assert!(buffer[..500_000].iter().enumerate().all(|(at, &byte)| usize::from(byte) == at % 3 + 1));
    }
}
