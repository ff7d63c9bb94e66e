//! Turns a file's bytes into text, whichever editor saved it.

use crate::error::refuse;
use crate::{Error, Result};

/// Decodes UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, and makes every line end with `\n`.
pub(super) fn text(bytes: Vec<u8>) -> Result<String> {
    // With no mark, the zeros around the first character, which is ASCII, give the encoding away.
    let mut text = match bytes.as_slice() {
        [0xff, 0xfe, 0, 0, ..] | [1..=255, 0, 0, 0, ..] => utf32(&bytes, u32::from_le_bytes)?,
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..=255, ..] => utf32(&bytes, u32::from_be_bytes)?,
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => utf16(&bytes, u16::from_be_bytes)?,
        [0x1f, 0x8b, ..] => refuse!("the file is compressed with gzip; unpack it first"),
        _ => utf8(bytes),
    };
    text.truncate(text.trim_end_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\x1a').len());
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// What is not UTF-8 is read as Latin-1, which old Windows editors write. A name that this misreads is not found, and
/// the message shows it.
fn utf8(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (units, rest) = bytes.as_chunks();
    let text = char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<String, _>>();
    text.ok().filter(|_| rest.is_empty()).ok_or_else(|| Error::input("the file starts as UTF-16 but is damaged"))
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String> {
    let (units, rest) = bytes.as_chunks();
    let text = units.iter().map(|&code| char::from_u32(unit(code))).collect::<Option<String>>();
    text.filter(|_| rest.is_empty()).ok_or_else(|| Error::input("the file starts as UTF-32 but is damaged"))
}
