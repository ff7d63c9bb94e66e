//! NumPy's `.npy` files.

use serde::Deserialize;

use super::recode::Recoded;
use super::transpose::Transposed;
use super::{Content, Dtype};
use crate::error::refuse;
use crate::json::{Remarks, Source};
use crate::{Dialect, Error, Result};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const LONGEST_HEADER: u64 = 1 << 16;

/// Whether a file's name says that it is an array.
pub(crate) fn is_npy(name: impl AsRef<std::path::Path>) -> bool {
    name.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// An array, as its file holds it.
pub(crate) struct Array {
    pub dtype: Dtype,
    /// How many of `dtype` make an element: two for a complex number.
    parts: usize,
    big_endian: bool,
    /// Its shape, if the file is not in C order.
    fortran_shape: Option<Vec<u64>>,
    data: Content,
}

#[derive(Deserialize)]
struct Header {
    descr: String,
    fortran_order: bool,
    shape: Vec<u64>,
}

impl Array {
    pub fn open(file: Content) -> Result<Self> {
        let (header, data) = split(file)?;
        let (dtype, parts) = element(&header.descr)?;
        let width = dtype.size() * parts;
        let size = header.shape.iter().try_fold(width as u64, |size, &extent| size.checked_mul(extent));
        let Some(size) = size.filter(|&size| size <= data.len()) else {
            refuse!("the file is cut short: {} bytes cannot hold {:?} elements of {dtype}", data.len(), header.shape);
        };
        let fortran_shape = (header.fortran_order && header.shape.len() > 1 && size > 0).then_some(header.shape);
        Ok(Self { dtype, parts, big_endian: header.descr.starts_with('>'), fortran_shape, data: data.take(size) })
    }

    /// Whether the bytes already are elements of `dtype`. NumPy has no bfloat16, so that travels as `u16`.
    pub fn holds(&self, dtype: Dtype) -> bool {
        self.dtype.shares_bits_with(dtype) || (self.dtype, dtype) == (Dtype::U16, Dtype::Bf16)
    }

    /// Its values as little-endian `dtype`, in C order. Reading one that does not fit is an error about `name`.
    pub fn elements(self, dtype: Dtype, name: &str) -> Content {
        let to = if self.holds(dtype) { self.dtype } else { dtype };
        let Self { dtype: from, parts, big_endian, fortran_shape, mut data } = self;
        if from != to || big_endian {
            data = Content::recoded(Recoded { name: name.to_owned(), source: data, from, big_endian, to });
        }
        match fortran_shape {
            Some(shape) => Content::transposed(Transposed::new(data, &shape, (parts * to.size()) as u64)),
            None => data,
        }
    }
}

/// The header that makes `count` elements a one-dimensional array.
pub(crate) fn header(dtype: Dtype, count: usize) -> Vec<u8> {
    let kind = if dtype == Dtype::Bf16 { "u" } else { &dtype.name()[..1] };
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let text = format!("{{'descr': '{order}{kind}{}', 'fortran_order': False, 'shape': ({count},), }}", dtype.size());
    // The data starts at a multiple of 64 bytes.
    let length = (MAGIC.len() + 4 + text.len() + 1).next_multiple_of(64) - MAGIC.len() - 4;
    let padded = format!("{text:width$}\n", width = length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
}

fn split(file: Content) -> Result<(Header, Content)> {
    let start = whole(&file.clone().take(12))?;
    let (prefix, length) = match start.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => (10, u64::from(u16::from_le_bytes([a, b]))),
        Some(&[2 | 3, _, a, b, c, d]) => (12, u64::from(u32::from_le_bytes([a, b, c, d]))),
        Some(&[version @ (0 | 4..), ..]) => refuse!("version {version} of the .npy format is not supported"),
        Some(_) => refuse!("the file is cut short in its header"),
        None => refuse!("not a .npy file: it does not start with NumPy's signature"),
    };
    if prefix + length > file.len() {
        refuse!("the file is cut short or damaged: its header claims {length} bytes of {}", file.len());
    }
    if length > LONGEST_HEADER {
        refuse!("its header of {length} bytes is above the limit of {LONGEST_HEADER}");
    }
    // The header is a Python literal, which differs from lenient JSON in these words alone.
    let python = String::from_utf8_lossy(&whole(&file.clone().skip(prefix).take(length))?).into_owned();
    let words = [("(", "["), (")", "]"), ("True", "true"), ("False", "false"), ("L", "")];
    let json = words.iter().fold(python.clone(), |text, (from, to)| text.replace(from, to));
    let header = Source::new("header", json).and_then(|source| Remarks::new(&source, Dialect::XrtRunner).read());
    let shown: String = python.trim().chars().take(120).collect();
    let header =
        header.map_err(|_| Error::input(format!("the header does not describe an array of numbers: {shown:?}")))?;
    Ok((header, file.skip(prefix + length)))
}

/// The type of a NumPy element, and how many of it the element holds.
fn element(descr: &str) -> Result<(Dtype, usize)> {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let plain = |dtype: &Dtype| *dtype != Dtype::Bf16 && code == format!("{}{}", &dtype.name()[..1], dtype.size());
    Ok(match (code, Dtype::ALL.into_iter().find(plain)) {
        (_, Some(dtype)) => (dtype, 1),
        ("b1", _) => (Dtype::U8, 1),
        ("c8", _) => (Dtype::F32, 2),
        ("c16", _) => (Dtype::F64, 2),
        _ => refuse!("elements of type `{descr}` are not supported; save integers or floats"),
    })
}

fn whole(content: &Content) -> Result<Vec<u8>> {
    let mut bytes = vec![0; content.len() as usize];
    content.read(0, &mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(header: &str, data: &[u8]) -> Result<(Dtype, Vec<u8>)> {
        let file = [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), data].concat();
        let array = Array::open(Content::memory(file))?;
        let dtype = array.dtype;
        Ok((dtype, whole(&array.elements(dtype, "a.npy"))?))
    }

    #[test]
    fn what_is_written_reads_back_and_no_prefix_does() {
        for dtype in Dtype::ALL {
            let data: Vec<u8> = (0..3 * dtype.size() as u8).collect();
            let file = [header(dtype, 3), data.clone()].concat();
            let array = Array::open(Content::memory(file.clone())).unwrap();
            assert!(array.holds(dtype));
            assert_eq!(whole(&array.elements(dtype, "a.npy")).unwrap(), data);
            assert!((0..file.len()).all(|length| Array::open(Content::memory(&file[..length])).is_err()));
        }
    }

    #[test]
    fn other_layouts_become_little_endian_c_order() {
        let fortran = open("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", &[1, 4, 2, 5, 3, 6]);
        assert_eq!(fortran.unwrap(), (Dtype::U8, vec![1, 2, 3, 4, 5, 6]));
        let big_fortran = open("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }", &[0, 1, 0, 3, 0, 2, 0, 4]);
        assert_eq!(big_fortran.unwrap(), (Dtype::I16, vec![1, 0, 2, 0, 3, 0, 4, 0]));
        let big_scalar = open("{'descr': '>i2', 'fortran_order': False, 'shape': (), }", &[1, 2]);
        assert_eq!(big_scalar.unwrap(), (Dtype::I16, vec![2, 1]));
    }

    #[test]
    fn objects_records_and_absurd_shapes_are_refused() {
        for (descr, shape) in
            [("'|O'", "(1,)"), ("[('a', '<f4')]", "(1,)"), ("'<f4'", "(1099511627776, 1099511627776)")]
        {
            assert!(open(&format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"), &[0; 8]).is_err());
        }
    }
}
