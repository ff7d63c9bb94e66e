//! Turns an array in Fortran order into C order, without holding it in memory.

use super::Content;
use crate::Result;

/// The most bytes read from the file at once.
const BLOCK: usize = 16 << 10;
/// Reading across a gap of this many bytes costs less than another read.
const SMALL_GAP: u64 = 1 << 10;

/// An array whose file has the first axis innermost, read as if it had the last.
#[derive(Debug)]
pub(super) struct Transposed {
    source: Content,
    /// Bytes in an element.
    width: u64,
    axes: Vec<Axis>,
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    extent: u64,
    /// Bytes between neighbours in the result.
    step: u64,
    /// Bytes between neighbours in the file.
    file_step: u64,
}

impl Transposed {
    /// `source` holds exactly the elements of `shape`, and at least one.
    pub fn new(source: Content, shape: &[u64], width: u64) -> Self {
        let (mut step, mut file_step, mut axes) = (source.len(), width, Vec::new());
        for &extent in shape.iter().filter(|&&extent| extent > 1) {
            step /= extent;
            axes.push(Axis { extent, step, file_step });
            file_step *= extent;
        }
        Self { source, width, axes }
    }

    pub fn len(&self) -> u64 {
        self.source.len()
    }

    /// Fills `out` from byte `offset` of the result on. Either end may lie inside an element.
    ///
    /// The stretch is cut into slabs: some positions along one axis, with all of every later axis. Each costs one pass
    /// over the file, so few long reads are much faster than many short ones.
    pub fn read(&self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        while !out.is_empty() {
            let (left, position) = (out.len() as u64, |axis: &Axis| offset / axis.step % axis.extent);
            let start = self.axes.iter().map(|axis| position(axis) * axis.file_step).sum::<u64>() + offset % self.width;
            let length = match self.axes.iter().position(|axis| offset.is_multiple_of(axis.step) && axis.step <= left) {
                Some(at) => {
                    let (axis, later) = (self.axes[at], &self.axes[at + 1..]);
                    let first = Axis { extent: (axis.extent - position(&axis)).min(left / axis.step), ..axis };
                    Pass::new(self, first, later).copy(later, start, out)?;
                    first.extent * first.step
                }
                None => {
                    let rest_of_element = (self.width - offset % self.width).min(left);
                    self.source.read(start, &mut out[..rest_of_element as usize])?;
                    rest_of_element
                }
            };
            offset += length;
            out = &mut out[length as usize..];
        }
        Ok(())
    }
}

/// Goes through the elements of one slab in the file's order.
struct Pass<'a> {
    array: &'a Transposed,
    /// The slab's first axis, which is the innermost in the file.
    first: Axis,
    /// How many bytes are worth reading from an element that `block` lacks.
    reach: u64,
    block: [u8; BLOCK],
    /// The bytes of the file that `block` holds.
    held: std::ops::Range<u64>,
}

impl<'a> Pass<'a> {
    fn new(array: &'a Transposed, first: Axis, later: &[Axis]) -> Self {
        let mut reach = array.width;
        for axis in [&first].into_iter().chain(later) {
            if axis.file_step > reach + SMALL_GAP {
                break;
            }
            reach += (axis.extent - 1) * axis.file_step;
        }
        Self { array, first, reach: reach.min(BLOCK as u64), block: [0; BLOCK], held: 0..0 }
    }

    /// Copies the elements along the first axis and `later`, from byte `start` of the file to the start of `out`.
    fn copy(&mut self, later: &[Axis], start: u64, out: &mut [u8]) -> Result<()> {
        let (axis, inner) = later.split_last().map_or((self.first, None), |(&last, inner)| (last, Some(inner)));
        for position in 0..axis.extent {
            let (start, out) = (start + position * axis.file_step, &mut out[(position * axis.step) as usize..]);
            match inner {
                Some(inner) => self.copy(inner, start, out)?,
                None => self.copy_element(start, out)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn copy_element(&mut self, start: u64, out: &mut [u8]) -> Result<()> {
        let Transposed { ref source, width, .. } = *self.array;
        if start + width > self.held.end {
            self.held = start..source.len().min(start + self.reach);
            source.read(start, &mut self.block[..(self.held.end - start) as usize])?;
        }
        let element = &self.block[(start - self.held.start) as usize..][..width as usize];
        out[..element.len()].copy_from_slice(element);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::data::random::mix;

    /// The definition, one element at a time.
    fn in_c_order(file: &[u8], shape: &[u64], width: usize) -> Vec<u8> {
        let element = |mut index: u64| {
            let mut in_file = 0;
            for extent in shape.iter().rev() {
                in_file = in_file * extent + index % extent;
                index /= extent;
            }
            &file[in_file as usize * width..][..width]
        };
        (0..shape.iter().product()).flat_map(element).copied().collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_stretch_equals_that_of_the_whole(
            mut shape in prop::collection::vec(1..5u64, 0..4), long in select(vec![1, 3, 300]), long_axis: Index,
            width in select(vec![1, 4, 16usize]), ends: [Index; 2],
        ) {
            shape.insert(long_axis.index(shape.len() + 1), long);
            let file: Vec<u8> = (0..shape.iter().product::<u64>() * width as u64).map(|at| mix(at) as u8).collect();
            let want = in_c_order(&file, &shape, width);
            let array = Transposed::new(Content::memory(file), &shape, width as u64);
            let [a, b] = ends.map(|end| end.index(want.len() + 1));
            for range in [0..want.len(), a.min(b)..a.max(b)] {
                let mut part = vec![0; range.len()];
                array.read(range.start as u64, &mut part).unwrap();
                prop_assert!(part == want[range]);
            }
        }
    }
}
