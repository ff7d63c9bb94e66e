//! Turns the elements of a file into those of a buffer, a piece at a time.

use super::dtype::load;
use super::{Content, Dtype};
use crate::Result;

/// Elements of another type or byte order than is wanted.
#[derive(Debug)]
pub(super) struct Recoded {
    /// What messages call the file.
    pub name: String,
    pub source: Content,
    pub from: Dtype,
    pub big_endian: bool,
    pub to: Dtype,
}

impl Recoded {
    pub fn len(&self) -> u64 {
        self.source.len() / self.from.size() as u64 * self.to.size() as u64
    }

    /// Fills `out` from byte `offset` of the result on. Either end may lie inside an element.
    pub fn read(&self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        let (width, mut piece) = (self.to.size(), [0; 16 << 10]);
        while !out.is_empty() {
            let (first, mut skip) = (offset / width as u64, offset as usize % width);
            let length = ((skip + out.len()).div_ceil(width) * self.from.size()).min(piece.len());
            self.source.read(first * self.from.size() as u64, &mut piece[..length])?;
            for (index, element) in (first..).zip(piece[..length].chunks_exact_mut(self.from.size())) {
                let bits =
                    self.bits(element).map_err(|error| error.about(format!("{}: element {index}", self.name)))?;
                let count = out.len().min(width - skip);
                let (part, rest) = std::mem::take(&mut out).split_at_mut(count);
                part.copy_from_slice(&bits.to_le_bytes()[skip..][..count]);
                (out, offset, skip) = (rest, offset + count as u64, 0);
            }
        }
        Ok(())
    }

    fn bits(&self, element: &mut [u8]) -> Result<u64> {
        if self.big_endian {
            element.reverse();
        }
        if self.from == self.to { Ok(load(element)) } else { self.to.bits(self.from.value(load(element))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recoded(values: impl Iterator<Item = i16>, to: Dtype) -> Recoded {
        let source = Content::memory(values.flat_map(i16::to_be_bytes).collect::<Vec<_>>());
        Recoded { name: "a.npy".into(), source, from: Dtype::I16, big_endian: true, to }
    }

    #[test]
    fn any_stretch_equals_that_of_the_whole() {
        let array = recoded(-10_000..10_000, Dtype::F32);
        let whole: Vec<u8> = (-10_000..10_000).flat_map(|value| (value as f32).to_le_bytes()).collect();
        for range in [0..whole.len(), 1..2, 3..70_001, 5..5, 79_999..80_000] {
            let mut part = vec![0; range.len()];
            array.read(range.start as u64, &mut part).unwrap();
            assert!(part == whole[range.clone()], "{range:?}");
        }
    }

    #[test]
    fn a_value_that_does_not_fit_is_named() {
        let message = recoded(250..260, Dtype::U8).read(0, &mut [0; 10]).unwrap_err().to_string();
        assert!(message.starts_with("a.npy: element 6: 256 does not fit u8"), "{message}");
    }
}
