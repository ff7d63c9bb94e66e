//! Boxes of bytes in buffers and images, as the rows that they are copied by.

use crate::error::{ensure, error};
use crate::{Image, Result};

/// Where the rows of a box lie in a buffer, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    /// The start of the first row.
    pub offset: u64,
    /// From one row to the next.
    pub row: u64,
    /// From one slice to the next.
    pub slice: u64,
}

/// A box of pixels. An array's layers are its last axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageRegion {
    /// Its first pixel.
    pub origin: [u64; 3],
    /// How many pixels it has along each axis.
    pub size: [u64; 3],
}

/// A box of bytes: the length of a row, the rows of a slice, and the slices.
pub(super) type Extent = [u64; 3];

/// A box, with its place at both ends of a transfer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rows {
    pub(super) source: Strides,
    pub(super) destination: Strides,
    pub(super) extent: Extent,
}

impl Strides {
    pub(super) fn packed([bytes, rows, _]: Extent) -> Self {
        Self { offset: 0, row: bytes, slice: bytes.saturating_mul(rows) }
    }

    /// Checks that the box does not fold onto itself, and lies in `size` bytes.
    pub(super) fn check(&self, extent: Extent, size: u64) -> Result<()> {
        ensure!(!extent.contains(&0), InvalidValue, "a region of {extent:?} is empty");
        let mut span = extent[0];
        for (name, count, stride) in [("row", extent[1], self.row), ("slice", extent[2], self.slice)] {
            ensure!(
                count == 1 || stride >= span,
                InvalidValue,
                "a {name} stride of {stride} is less than a {name}, {span} bytes"
            );
            span = (count - 1).saturating_mul(stride).saturating_add(span);
        }
        let offset = self.offset;
        let inside = offset.saturating_add(span) <= size;
        ensure!(
            inside,
            InvalidValue,
            "a region that spans {span} bytes at offset {offset} overruns a {size}-byte buffer"
        );
        Ok(())
    }

    /// The start of each row, in rising order.
    fn starts(self, [_, rows, slices]: Extent) -> impl Iterator<Item = u64> {
        (0..slices).flat_map(move |slice| (0..rows).map(move |row| self.offset + slice * self.slice + row * self.row))
    }
}

impl ImageRegion {
    /// All of `image`.
    pub fn whole(image: &Image) -> Self {
        Self { origin: [0; 3], size: image.desc().size }
    }

    /// Its place among the packed pixels of `image`.
    pub(super) fn within(&self, image: &Image) -> Result<(Strides, Extent)> {
        let (Self { origin, size }, whole) = (*self, image.desc().size);
        let inside = (0..3).all(|axis| size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= whole[axis]);
        ensure!(inside, InvalidValue, "a region of {size:?} pixels at {origin:?} is not inside an image of {whole:?}");
        let pixel = image.desc().pixel_bytes().ok_or_else(|| error!(InvalidValue, "the image has no known format"))?;
        let Strides { row, slice, .. } = Strides::packed([whole[0] * pixel, whole[1], whole[2]]);
        let offset = origin[0] * pixel + origin[1] * row + origin[2] * slice;
        Ok((Strides { offset, row, slice }, [size[0] * pixel, size[1], size[2]]))
    }
}

impl Rows {
    /// The first `size` bytes of both ends.
    pub(super) fn flat(size: u64) -> Self {
        let extent = [size, 1, 1];
        Self { source: Strides::packed(extent), destination: Strides::packed(extent), extent }
    }

    /// The length of a row.
    pub(super) fn bytes(&self) -> u64 {
        self.extent[0]
    }

    /// Where each row starts in the source and in the destination.
    pub(super) fn starts(&self) -> impl Iterator<Item = (u64, u64)> + use<> {
        self.source.starts(self.extent).zip(self.destination.starts(self.extent))
    }

    /// The rows, cut to at most `most` bytes, with each piece's size.
    pub(super) fn pieces(&self, most: u64) -> impl Iterator<Item = (u64, u64, usize)> + use<> {
        let bytes = self.bytes();
        self.starts().flat_map(move |(from, to)| {
            (0..bytes).step_by(most as usize).map(move |done| (from + done, to + done, most.min(bytes - done) as usize))
        })
    }

    /// Whether any byte is both read and written, when the ends start at these offsets of one allocation.
    pub(super) fn overlap(&self, source_base: u64, destination_base: u64) -> bool {
        let mut written = self.destination.starts(self.extent).map(|start| destination_base + start).peekable();
        self.source.starts(self.extent).map(|start| source_base + start).any(|read| {
            while written.next_if(|start| start + self.bytes() <= read).is_some() {}
            written.peek().is_some_and(|&start| start < read + self.bytes())
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;

    fn strides() -> impl Strategy<Value = Strides> {
        (0..30u64, 0..12u64, 0..40u64).prop_map(|(offset, row, slice)| Strides { offset, row, slice })
    }

    fn bytes(strides: Strides, extent: Extent) -> HashSet<u64> {
        strides.starts(extent).flat_map(|start| start..start + extent[0]).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn accepted_regions_agree_with_their_sets_of_bytes(source in strides(), destination in strides(), extent in [1..4u64, 1..4u64, 1..3u64]) {
            let (read, written) = (bytes(source, extent), bytes(destination, extent));
            if source.check(extent, 80).is_ok() && destination.check(extent, 80).is_ok() {
                prop_assert_eq!(read.len() as u64, extent.iter().product::<u64>());
                prop_assert!(read.iter().all(|&byte| byte < 80));
                prop_assert_eq!(Rows { source, destination, extent }.overlap(0, 0), !read.is_disjoint(&written));
            }
        }
    }
}
