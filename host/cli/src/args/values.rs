//! Parsers for the values of flags. Clap puts the flag and the value before each message.

use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

/// The sizes of a launch, in one to three dimensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sizes(pub Vec<u64>);

pub fn sizes(text: &str) -> Result<Sizes, String> {
    let sizes: Option<Vec<u64>> =
        text.split([',', 'x']).map(|size| size.trim().parse().ok().filter(|&size| size > 0)).collect();
    let expected = "expected one to three positive sizes, such as 1024 or 1024,768";
    sizes.filter(|sizes| sizes.len() <= 3).map(Sizes).ok_or(expected.into())
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name.into(), value.into())),
        _ => Err("expected a name, `=` and a value".into()),
    }
}

pub fn named_file(text: &str) -> Result<(String, PathBuf), String> {
    assignment(text).map(|(name, file)| (name, file.into()))
}

/// `T` is one of the `NonZero` types.
pub fn positive<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| "expected a whole number above 0".into())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86400.0;
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .map(|seconds| Duration::from_secs_f64(seconds.min(YEAR)))
        .ok_or("expected a positive number of seconds".into())
}

pub fn non_negative(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("expected a number, 0 or more".into())
}

pub fn percent(text: &str) -> Result<f64, String> {
    non_negative(text.strip_suffix('%').unwrap_or(text))
}

pub fn span(text: &str) -> Result<Range<u64>, String> {
    let bound = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    let span = text.split_once(':').and_then(|(start, end)| Some(bound(start, 0)?..bound(end, u64::MAX)?));
    span.filter(|span| !span.is_empty()).ok_or("expected two marker counts A:B, with A below B".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_have_one_to_three_positive_parts() {
        assert_eq!(sizes("8,4"), Ok(Sizes(vec![8, 4])));
        assert_eq!(sizes("8x4x2"), Ok(Sizes(vec![8, 4, 2])));
        assert!(["", "0", "8,", "-1", "1,2,3,4", "1.5"].iter().all(|text| sizes(text).is_err()));
    }

    #[test]
    fn numbers_out_of_range_are_refused() {
        assert_eq!(seconds("0.5"), Ok(Duration::from_millis(500)));
        assert!(seconds("inf").is_ok());
        assert!(["0", "-1", "nan", "soon"].iter().all(|text| seconds(text).is_err()));
        assert_eq!(percent("2.5%"), Ok(2.5));
        assert!(percent("-1").is_err() && percent("nan").is_err());
    }

    #[test]
    fn spans_may_be_open_but_not_empty() {
        assert_eq!((span("3:9"), span(":9"), span("3:")), (Ok(3..9), Ok(0..9), Ok(3..u64::MAX)));
        assert!(["9:3", "3:3", "3", "a:b"].iter().all(|text| span(text).is_err()));
    }
}
