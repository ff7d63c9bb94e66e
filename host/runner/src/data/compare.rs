//! Compares elements with their reference, within a tolerance.

use super::dtype::load;
use super::{Content, Dtype, Number};
use crate::Result;
use crate::report::{Difference, Failure};

/// An element passes if `|got - want| <= atol + rtol * |want|`, or if it is within `ulp`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tolerance {
    pub atol: f64,
    pub rtol: f64,
    pub ulp: u64,
    pub max_mismatches: u64,
}

#[derive(Clone, Copy)]
struct Mismatch {
    index: u64,
    got: u64,
    want: u64,
    distance: f64,
}

/// The tally of one buffer against its reference.
pub(crate) struct Comparison {
    dtype: Dtype,
    tolerance: Tolerance,
    next_index: u64,
    compared: u64,
    mismatches: u64,
    first_and_worst: Option<(Mismatch, Mismatch)>,
}

impl Comparison {
    /// Starts at byte `begin` of the buffer.
    pub fn new(dtype: Dtype, tolerance: Tolerance, begin: usize) -> Self {
        let next_index = (begin / dtype.size()) as u64;
        Self { dtype, tolerance, next_index, compared: 0, mismatches: 0, first_and_worst: None }
    }

    /// Compares the next elements with a reference that repeats if it is shorter.
    pub fn feed_content(&mut self, got: &[u8], want: &Content) -> Result<()> {
        const SCATTERED_PIECE: usize = 8 << 20;
        let piece: &mut [u8] =
            if want.is_scattered() { &mut vec![0; got.len().clamp(1, SCATTERED_PIECE)] } else { &mut [0; 32 << 10] };
        for (offset, got) in (0..).step_by(piece.len()).zip(got.chunks(piece.len())) {
            want.read_cyclic(offset, &mut piece[..got.len()])?;
            self.feed(got, &piece[..got.len()]);
        }
        Ok(())
    }

    /// Compares the next elements.
    pub fn feed(&mut self, got: &[u8], want: &[u8]) {
        const BLOCK: usize = 4 << 10;
        for (got, want) in got.chunks(BLOCK).zip(want.chunks(BLOCK)) {
            if got != want && !self.is_plainly_close(got, want) {
                self.look_at_each(got, want);
            }
            let count = (got.len() / self.dtype.size()) as u64;
            self.next_index += count;
            self.compared += count;
        }
    }

    /// A test with no branches for the common case: finite floats that all pass. False decides nothing.
    fn is_plainly_close(&self, got: &[u8], want: &[u8]) -> bool {
        fn all<const SIZE: usize>(
            got: &[u8],
            want: &[u8],
            limits: Tolerance,
            read: impl Fn([u8; SIZE]) -> (f64, u64),
        ) -> bool {
            got.as_chunks().0.iter().zip(want.as_chunks().0).fold(true, |all, (&got, &want)| {
                let ((got, got_bits), (want, want_bits)) = (read(got), read(want));
                let distance = (got - want).abs();
                let near =
                    ((got_bits ^ want_bits) >> (8 * SIZE - 1) == 0) & (got_bits.abs_diff(want_bits) <= limits.ulp);
                all & distance.is_finite() & (near | (distance <= limits.atol + limits.rtol * want.abs()))
            })
        }
        match self.dtype {
            Dtype::F32 => all(got, want, self.tolerance, |bytes| {
                (f32::from_le_bytes(bytes).into(), u32::from_le_bytes(bytes).into())
            }),
            Dtype::F64 => {
                all(got, want, self.tolerance, |bytes| (f64::from_le_bytes(bytes), u64::from_le_bytes(bytes)))
            }
            _ => false,
        }
    }

    fn look_at_each(&mut self, got: &[u8], want: &[u8]) {
        let size = self.dtype.size();
        for (at, (got, want)) in got.chunks_exact(size).zip(want.chunks_exact(size)).enumerate() {
            let (got, want) = (load(got), load(want));
            if let Some(distance) = (got != want).then(|| self.excess(got, want)).flatten() {
                self.add(Mismatch { index: self.next_index + at as u64, got, want, distance });
            }
        }
    }

    /// The failure, if more elements differ than are tolerated.
    pub fn failure(&self, buffer: &str, execution: &str, iteration: u64) -> Option<Failure> {
        let (first, worst) = self.first_and_worst.filter(|_| self.mismatches > self.tolerance.max_mismatches)?;
        let show = |Mismatch { index, got, want, .. }| Difference {
            index,
            got: self.dtype.show(got),
            want: self.dtype.show(want),
        };
        Some(Failure {
            buffer: buffer.to_owned(),
            execution: execution.to_owned(),
            iteration,
            mismatches: self.mismatches,
            compared: self.compared,
            first_index: first.index,
            first: show(first),
            worst: show(worst),
        })
    }

    /// How far apart two elements are, if that is too far.
    fn excess(&self, got_bits: u64, want_bits: u64) -> Option<f64> {
        let Tolerance { atol, rtol, ulp, .. } = self.tolerance;
        let (got, want) = (self.dtype.value(got_bits), self.dtype.value(want_bits));
        let (distance, steps) = match (got, want) {
            (Number::Integer(got), Number::Integer(want)) => (got.abs_diff(want) as f64, got.abs_diff(want) as u64),
            _ if got.real().is_nan() && want.real().is_nan() => return None,
            _ if !got.real().is_finite() || !want.real().is_finite() => return Some(f64::INFINITY),
            _ => ((got.real() - want.real()).abs(), self.dtype.rank(got_bits).abs_diff(self.dtype.rank(want_bits))),
        };
        // The distance between two finite doubles may overflow, and half of it cannot.
        let (got, want) = (got.real(), want.real());
        let too_far = match distance.is_finite() {
            true => distance > atol + rtol * want.abs(),
            false => (got / 2.0 - want / 2.0).abs() > atol / 2.0 + rtol * (want / 2.0).abs(),
        };
        (steps > ulp && too_far).then_some(distance)
    }

    fn add(&mut self, mismatch: Mismatch) {
        self.mismatches += 1;
        let (_, worst) = self.first_and_worst.get_or_insert((mismatch, mismatch));
        if mismatch.distance > worst.distance {
            *worst = mismatch;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(dtype: Dtype, got: &str, want: &str, tolerance: Tolerance) -> Option<Failure> {
        let bytes =
            |text: &str| dtype.encode(&text.split(' ').map(|word| word.parse().unwrap()).collect::<Vec<_>>()).unwrap();
        let mut comparison = Comparison::new(dtype, tolerance, 2 * dtype.size());
        comparison.feed_content(&bytes(got), &Content::memory(bytes(want))).unwrap();
        comparison.failure("out", "check", 0)
    }

    #[test]
    fn tolerances_follow_the_formula() {
        let exact = Tolerance::default();
        let loose = Tolerance { atol: 1.0, rtol: 0.25, ..exact };
        for (dtype, got, want, tolerance, passes) in [
            (Dtype::F32, "11", "8", loose, true),
            (Dtype::F32, "11.25", "8", loose, false),
            (Dtype::F32, "1.0000002", "1", Tolerance { ulp: 1, ..exact }, false),
            (Dtype::F32, "1.0000002", "1", Tolerance { ulp: 2, ..exact }, true),
            (Dtype::F32, "1e-45", "-1e-45", Tolerance { ulp: 2, ..exact }, true),
            (Dtype::F16, "nan inf -0", "-nan inf 0", exact, true),
            (Dtype::F16, "65504", "inf", Tolerance { ulp: 9, ..loose }, false),
            (Dtype::F64, "nan", "1", Tolerance { atol: 1e300, ..exact }, false),
            (Dtype::F64, "1e308", "-1e308", Tolerance { rtol: 1.9, ..exact }, false),
            (Dtype::F64, "1e308", "-1e308", Tolerance { rtol: 2.1, ..exact }, true),
            (Dtype::U64, "9223372036854775809", "9223372036854775808", exact, false),
            (Dtype::I8, "1 9 9", "1", Tolerance { max_mismatches: 2, ..exact }, true),
        ] {
            assert_eq!(judge(dtype, got, want, tolerance).is_none(), passes, "{got} against {want}");
        }
    }

    #[test]
    fn the_quick_test_passes_nothing_that_the_exact_one_fails() {
        for dtype in [Dtype::F32, Dtype::F64] {
            let values =
                [0.0, -0.0, 1.0, -1.0, 1.1, f64::from(f32::MAX), f64::MAX, f64::INFINITY, -f64::INFINITY, f64::NAN];
            let bits: Vec<u64> =
                values.iter().flat_map(|&value| [dtype.round(value), dtype.round(value) ^ 1]).collect();
            for (atol, rtol, ulp) in
                [(0.0, 0.0, 0), (0.0, 0.0, 1), (0.0, 0.095, 0), (f64::INFINITY, 1.0, 0), (0.0, 0.0, 1 << 31)]
            {
                let comparison = Comparison::new(dtype, Tolerance { atol, rtol, ulp, max_mismatches: 0 }, 0);
                for (got, want) in bits.iter().flat_map(|got| bits.iter().map(move |want| (*got, *want))) {
                    let quick = comparison
                        .is_plainly_close(&got.to_le_bytes()[..dtype.size()], &want.to_le_bytes()[..dtype.size()]);
                    assert!(!quick || comparison.excess(got, want).is_none(), "{got:#x} against {want:#x}");
                }
            }
        }
    }

    #[test]
    fn a_failure_names_the_first_and_the_worst() {
        let failure = judge(Dtype::I32, "1 3 1 -7 2", "1 2", Tolerance::default()).unwrap();
        assert_eq!((failure.mismatches, failure.compared, failure.first_index), (3, 5, 3));
        assert_eq!(failure.worst, Difference { index: 5, got: "-7".into(), want: "2".into() });
    }
}
