//! How a case states its needs and its expectations.

use std::fmt::{Debug, Display};

use kernmux_runtime::{Buffer, Error, ErrorKind};

/// Why a case ended early.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    Failed(String),
    Skipped(String),
}

pub(crate) type Check<T = ()> = Result<T, Stop>;

/// Any error fails a case, even `Unsupported`: a device must do what it claims.
impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(format!("{:?}: {error}", error.kind()))
    }
}

/// Defines functions, and `CASES`, which lists them. Each one's doc comment is its meaning.
macro_rules! cases {
    ($($(#[doc = $meaning:literal])+ fn $name:ident($on:ident: &Subject) -> Check $body:block)*) => {
        pub(super) const CASES: &[$crate::Case] = &[$($crate::Case {
            path: concat!(module_path!(), "::", stringify!($name)),
            meaning: concat!($($meaning),+),
            body: $name,
        }),*];
        $(fn $name($on: &Subject) -> Check $body)*
    };
}
pub(crate) use cases;

/// Skips the case unless `met`.
pub(crate) fn need(met: bool, reason: &str) -> Check {
    if met { Ok(()) } else { Err(Stop::Skipped(reason.to_owned())) }
}

/// Skips the case if there is no value.
pub(crate) fn need_some<T>(value: Option<T>, reason: &str) -> Check<T> {
    value.ok_or_else(|| Stop::Skipped(reason.to_owned()))
}

/// Skips the case where a backend may decline a call, or a tool may be missing.
pub(crate) fn optional<T>(result: Result<T, Error>) -> Check<T> {
    result.map_err(|error| match error.kind() {
        ErrorKind::Unsupported | ErrorKind::Unavailable => Stop::Skipped(error.to_string()),
        _ => error.into(),
    })
}

/// Fails the case unless `holds`; `seen` describes the failure.
pub(crate) fn require(holds: bool, seen: impl Display) -> Check {
    if holds { Ok(()) } else { Err(Stop::Failed(seen.to_string())) }
}

pub(crate) fn equal<T: PartialEq + Debug>(got: T, wanted: T) -> Check {
    require(got == wanted, format_args!("got {got:?}, wanted {wanted:?}"))
}

/// Compares item by item, and names the first that differs.
pub(crate) fn same<T: PartialEq + Debug>(got: &[T], wanted: impl IntoIterator<Item = T>) -> Check {
    let wanted: Vec<_> = wanted.into_iter().collect();
    require(got.len() == wanted.len(), format_args!("got {} items, wanted {}", got.len(), wanted.len()))?;
    let mut wrong = (0..got.len()).filter(|&at| got[at] != wanted[at]);
    let Some(at) = wrong.next() else { return Ok(()) };
    let (count, all) = (wrong.count() + 1, got.len());
    Err(Stop::Failed(format!("{count} of {all} items differ; item {at} is {:?}, wanted {:?}", got[at], wanted[at])))
}

pub(crate) fn words_of(buffer: &Buffer) -> Check<Vec<u32>> {
    Ok(buffer.to_vec()?.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
}

pub(crate) fn bytes_of(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Requires that a buffer holds these 32-bit words.
pub(crate) fn holds(buffer: &Buffer, wanted: impl IntoIterator<Item = u32>) -> Check {
    same(&words_of(buffer)?, wanted)
}

/// Requires an error of this kind, and returns it.
pub(crate) fn fails<T>(result: Result<T, Error>, kind: ErrorKind) -> Check<Error> {
    let error = result.err().ok_or_else(|| Stop::Failed(format!("the call succeeded, and should fail as {kind:?}")))?;
    require(error.kind() == kind, format_args!("it failed as {:?} and not {kind:?}: {error}", error.kind()))?;
    Ok(error)
}

pub(crate) fn invalid<T>(result: Result<T, Error>) -> Check {
    fails(result, ErrorKind::InvalidValue).map(drop)
}

pub(crate) fn busy<T>(result: Result<T, Error>) -> Check {
    fails(result, ErrorKind::Busy).map(drop)
}

pub(crate) fn mentions(text: impl Display, part: &str) -> Check {
    require(text.to_string().contains(part), format_args!("`{part}` is missing from: {text}"))
}

/// Bytes in which no short stretch repeats, so that a shifted copy shows.
pub(crate) fn noise(count: usize) -> Vec<u8> {
    (1..=count as u32).map(|at| (at.wrapping_mul(at).wrapping_mul(0x9e37_79b1) >> 23) as u8).collect()
}
