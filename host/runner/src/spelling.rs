//! Recognises misspelt names, for messages.

use std::fmt::Display;

use crate::Result;
use crate::error::refuse;

/// The name in `known` that `word` most likely stands for, if any is close.
pub(crate) fn near_miss<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = plain(word);
    let close = known.into_iter().filter_map(|name| {
        let right = plain(name);
        let allowed = match right.len().max(word.len()) {
            0..=2 => 0,
            3..=7 => 1,
            _ => 2,
        };
        let distance = (right.len().abs_diff(word.len()) <= allowed).then(|| strsim::osa_distance(&word, &right))?;
        (distance <= allowed).then_some((distance, name))
    });
    close.min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// The end of a message about an unknown `word`: its likely spelling, or else what there is to choose from.
pub(crate) fn choices<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 14;
    let known: Vec<&str> = known.into_iter().collect();
    let listed = known.iter().take(MOST).map(|name| name.escape_debug().to_string()).collect::<Vec<_>>().join(", ");
    match near_miss(word, known.iter().copied()) {
        Some(right) => format!("did you mean `{}`?", right.escape_debug()),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > MOST => format!("there are {listed} and {} more", known.len() - MOST),
        None => format!("the choices are {listed}"),
    }
}

/// The one of `all` that displays as `word`, in any case. `noun` says what they are.
pub(crate) fn choose<T: Copy + Display>(noun: &str, word: &str, all: &[T]) -> Result<T> {
    let names: Vec<String> = all.iter().map(T::to_string).collect();
    match names.iter().position(|name| name.eq_ignore_ascii_case(word.trim())) {
        Some(position) => Ok(all[position]),
        None => refuse!("unknown {noun} `{word}`; {}", choices(word, names.iter().map(String::as_str))),
    }
}

/// Without case and separators.
pub(crate) fn plain(word: &str) -> String {
    word.chars().filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_recognised_and_other_words_are_not() {
        let known = ["iteration", "iterations", "validate", "runlist_threshold", "mode"];
        for (word, right) in [
            ("Iterations", Some("iterations")),
            ("valdiate", Some("validate")),
            ("runlistThreshold", Some("runlist_threshold")),
            ("mod", Some("mode")),
            ("note", None),
            ("zebra_crossing", None),
        ] {
            assert_eq!(near_miss(word, known), right, "{word}");
        }
    }
}
