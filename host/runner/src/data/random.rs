//! Seeded random data. Element `i` depends only on the seed and `i`, so it is the same on every machine.

use super::{Dtype, Number};
use crate::Result;
use crate::error::refuse;

/// The SplitMix64 output for a counter.
#[inline]
pub(crate) fn mix(counter: u64) -> u64 {
    let z = counter.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// The seed of a binding that gives none.
pub(crate) fn seed_of(name: &str) -> u64 {
    name.bytes().fold(1, |seed, byte| mix(seed ^ u64::from(byte)))
}

/// A stream of uniformly distributed elements.
#[derive(Clone, Debug)]
pub(crate) struct Random {
    origin: u64,
    dtype: Dtype,
    spread: Spread,
}

#[derive(Clone, Debug)]
enum Spread {
    Bits,
    Integers {
        min: i128,
        count: u128,
    },
    /// `least` and `most` are the extreme values of the type that lie in `[min, max)`.
    Reals {
        min: f64,
        max: f64,
        least: f64,
        most: f64,
    },
}

impl Random {
    pub fn new(seed: u64, dtype: Dtype, min: Option<Number>, max: Option<Number>) -> Result<Self> {
        let spread = match (min, max) {
            _ if dtype.is_float() => reals(dtype, min.map_or(0.0, Number::real), max.map_or(1.0, Number::real))?,
            (None, None) => Spread::Bits,
            _ => integers(dtype, min, max)?,
        };
        Ok(Self { origin: mix(!seed), dtype, spread })
    }

    /// Fills `out` with the `turn`th stretch of the stream.
    pub fn write(&self, out: &mut [u8], turn: u64) {
        let first = self.origin.wrapping_add(turn.wrapping_mul(out.len() as u64));
        let dtype = self.dtype;
        match self.spread {
            Spread::Bits => draw::<8>(out, first, |word| word),
            Spread::Integers { min, count } => {
                draw_as(dtype, out, first, |word| (min + ((u128::from(word) * count) >> 64) as i128) as u64)
            }
            Spread::Reals { min, max, least, most } => {
                let real = |word: u64| {
                    let unit = (word >> 11) as i64 as f64 / (1u64 << 53) as f64;
                    (min * (1.0 - unit) + max * unit).clamp(least, most)
                };
                match dtype {
                    Dtype::F32 => draw::<4>(out, first, |word| Dtype::F32.round(real(word))),
                    _ => draw_as(dtype, out, first, |word| dtype.round(real(word))),
                }
            }
        }
    }
}

fn reals(dtype: Dtype, min: f64, max: f64) -> Result<Spread> {
    let value = |rank| dtype.value(dtype.at_rank(rank)).real();
    let (low, high) = (dtype.rank(dtype.bits(Number::Real(min))?), dtype.rank(dtype.bits(Number::Real(max))?));
    if !(min.is_finite() && max.is_finite()) {
        refuse!("`min` and `max` must be finite, not {min} and {max}");
    }
    let least = value(if value(low) < min { low + 1 } else { low });
    let most = value(if value(high) >= max { high - 1 } else { high });
    if least > most {
        refuse!("no {dtype} value is at least `min` {min} and below `max` {max}");
    }
    Ok(Spread::Reals { min, max, least, most })
}

fn integers(dtype: Dtype, min: Option<Number>, max: Option<Number>) -> Result<Spread> {
    let all = dtype.range();
    let bound = |key: &str, given: Option<Number>, default: i128| match given.map(|number| (number, number.whole())) {
        None => Ok(default),
        Some((_, Some(value))) if (all.start..=all.end).contains(&value) => Ok(value),
        Some((number, _)) => {
            refuse!("`{key}` of {dtype} data is a whole number from {} to {}, not {number}", all.start, all.end)
        }
    };
    // `max` alone asks for indices or counts, which are not negative.
    let max = bound("max", max, all.end)?;
    let min = bound("min", min, if max > 0 { 0 } else { all.start })?;
    if min >= max {
        refuse!("`min` {min} must be below `max` {max}, which is exclusive");
    }
    Ok(Spread::Integers { min, count: (max - min) as u128 })
}

fn draw_as(dtype: Dtype, out: &mut [u8], first: u64, element: impl Fn(u64) -> u64) {
    match dtype.size() {
        1 => draw::<1>(out, first, element),
        2 => draw::<2>(out, first, element),
        4 => draw::<4>(out, first, element),
        _ => draw::<8>(out, first, element),
    }
}

fn draw<const SIZE: usize>(out: &mut [u8], first: u64, element: impl Fn(u64) -> u64) {
    let bytes = |index: usize| element(mix(first.wrapping_add(index as u64))).to_le_bytes();
    let (whole, rest) = out.as_chunks_mut::<SIZE>();
    for (index, slot) in whole.iter_mut().enumerate() {
        slot.copy_from_slice(&bytes(index)[..SIZE]);
    }
    rest.copy_from_slice(&bytes(whole.len())[..rest.len()]);
}

#[cfg(test)]
mod tests {
    use super::super::dtype::load;
    use super::*;

    fn values(dtype: Dtype, min: &str, max: &str) -> Result<Vec<f64>> {
        let mut bytes = vec![0; 20_000 * dtype.size()];
        Random::new(7, dtype, min.parse().ok(), max.parse().ok())?.write(&mut bytes, 0);
        Ok(bytes.chunks(dtype.size()).map(|element| dtype.value(load(element)).real()).collect())
    }

    #[test]
    fn the_generator_is_splitmix64() {
        assert_eq!([mix(1), mix(2)], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn every_type_fills_its_range_and_never_reaches_max() {
        for dtype in Dtype::ALL {
            let values = values(dtype, "2", "9").unwrap();
            assert!(values.iter().all(|value| (2.0..9.0).contains(value)), "{dtype}");
            assert!((2..9).all(|whole| values.iter().any(|value| value.floor() == f64::from(whole))), "{dtype}");
        }
        assert!(values(Dtype::F64, "-1e308", "1.7e308").unwrap().iter().all(|value| value.is_finite()));
    }

    #[test]
    fn empty_ranges_are_refused() {
        for (dtype, min, max) in
            [(Dtype::I8, "3", "3"), (Dtype::U8, "0", "257"), (Dtype::F32, "2", ""), (Dtype::F16, "1.0001", "1.0002")]
        {
            assert!(values(dtype, min, max).is_err(), "{dtype} in [{min}, {max})");
        }
    }
}
