//! Fills, as steps that the GPU has.

use kernmux_sdk::vendor::doubling_copies;

use crate::step::Step;

/// The GPU repeats a byte or an aligned word by itself. Any other pattern is written once, and then doubled.
pub fn fill(destination: u64, size: u64, pattern: &[u8]) -> Vec<Step> {
    let byte = |index: u64| pattern[index as usize % pattern.len()];
    let word = |index| u32::from_le_bytes([0, 1, 2, 3].map(|step| byte(index + step)));
    let has_period = |period| (0..pattern.len() as u64).all(|index| byte(index) == byte(index + period));
    let holds_word = |index: u64, end| (destination + index).is_multiple_of(4) && index + 4 <= end;
    if has_period(1) {
        return vec![Step::SetBytes { destination, value: byte(0), count: size }];
    }
    if has_period(4) && holds_word(0, size) && size.is_multiple_of(4) {
        return vec![Step::SetWords { destination, value: word(0), count: size / 4 }];
    }
    let (mut steps, mut filled, seed) = (Vec::new(), 0, pattern.len() as u64);
    while filled < seed {
        let (at, is_word) = (destination + filled, holds_word(filled, seed));
        steps.push(match is_word {
            true => Step::SetWords { destination: at, value: word(filled), count: 1 },
            false => Step::SetBytes { destination: at, value: byte(filled), count: 1 },
        });
        filled += if is_word { 4 } else { 1 };
    }
    let copy = |(offset, bytes)| Step::Copy { source: destination, destination: destination + offset, bytes };
    steps.extend(doubling_copies(seed, size).map(copy));
    steps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn apply(step: &Step, memory: &mut [u8]) {
        let (destination, bytes) = match *step {
            Step::Copy { source, destination, bytes } => {
                (destination, memory[source as usize..][..bytes as usize].to_vec())
            }
            Step::SetBytes { destination, value, count } => (destination, vec![value; count as usize]),
            Step::SetWords { destination, value, count } => {
                assert!(destination.is_multiple_of(4));
                (destination, value.to_le_bytes().repeat(count as usize))
            }
            _ => unreachable!(),
        };
        memory[destination as usize..][..bytes.len()].copy_from_slice(&bytes);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_fill_repeats_its_pattern(pattern in prop::collection::vec(1..3u8, 1..9), start in 0..8usize, times in 1..40usize) {
            let size = pattern.len() * times;
            let mut memory = vec![0; start + size + 8];
            fill(start as u64, size as u64, &pattern).iter().for_each(|step| apply(step, &mut memory));
            prop_assert_eq!(memory, [vec![0; start], pattern.repeat(times), vec![0; 8]].concat());
        }
    }
}
