//! Reads the files of piglit's `cl-program-tester`.

use std::collections::HashMap;

use half::f16;

/// The configuration, or a test with the configuration's settings as defaults.
#[derive(Clone, Default)]
pub struct Section {
    pub settings: HashMap<String, String>,
    /// Each `arg_in` and `arg_out`, and whether it is an output.
    pub arguments: Vec<(String, bool)>,
}

impl Section {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }
}

/// The configuration and then the tests. In a source file they are in a `/*! !*/` comment.
pub fn sections(file: &str) -> Vec<Section> {
    let text = file.split_once("/*!").and_then(|(_, rest)| rest.split_once("!*/")).map_or(file, |(inside, _)| inside);
    let lines: Vec<_> = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()).collect();
    let mut sections: Vec<Section> = Vec::new();
    for line in lines.join("\n").replace("\\\n", " ").lines() {
        if sections.is_empty() && ["[config]", "[test]"].contains(&line) {
            sections.push(Section::default());
        }
        if line == "[test]" {
            sections.push(Section { settings: sections[0].settings.clone(), arguments: Vec::new() });
        }
        match (line.split_once(':'), sections.last_mut()) {
            (Some((key @ ("arg_in" | "arg_out"), value)), Some(last)) => {
                last.arguments.push((value.into(), key == "arg_out"))
            }
            (Some((key, value)), Some(last)) => drop(last.settings.insert(key.trim().into(), value.trim().into())),
            _ => {}
        }
    }
    sections
}

/// A number type: `i`, `u` or `f`, and its size in bytes.
#[derive(Clone, Copy, Default)]
pub struct Number(pub char, pub usize);

impl Number {
    pub fn named(name: &str) -> Option<Number> {
        let kinds = [
            ('i', ["char", "short", "int", "long"]),
            ('u', ["uchar", "ushort", "uint", "ulong"]),
            ('f', ["", "half", "float", "double"]),
        ];
        kinds
            .into_iter()
            .find_map(|(kind, names)| Some(Number(kind, 1 << names.iter().position(|&known| known == name)?)))
    }

    fn encode(self, word: &str) -> Vec<u8> {
        let bits = match self {
            Number('f', 2) => f16::from_f64(real(word)).to_bits().into(),
            Number('f', 4) => (real(word) as f32).to_bits().into(),
            Number('f', _) => real(word).to_bits(),
            _ => whole(word) as u64,
        };
        bits.to_le_bytes()[..self.1].to_vec()
    }

    /// Large integers are rounded.
    pub fn decode(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match self {
            Number('f', 2) => f16::from_bits(bits as u16).to_f64(),
            Number('f', 4) => f32::from_bits(bits as u32).into(),
            Number('f', _) => f64::from_bits(bits),
            Number('i', size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            _ => bits as f64,
        }
    }
}

fn real(word: &str) -> f64 {
    let text = std::ffi::CString::new(word).unwrap();
    // SAFETY: the text is a C string, and the end pointer is optional.
    unsafe { libc::strtod(text.as_ptr(), std::ptr::null_mut()) }
}

fn whole(word: &str) -> i128 {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let (digits, radix) = match digits.to_lowercase().strip_prefix("0x") {
        Some(hex) => (hex.to_owned(), 16),
        None => (digits.to_owned(), if digits.starts_with('0') { 8 } else { 10 }),
    };
    sign * i128::from_str_radix(&digits, radix).unwrap_or_else(|_| panic!("{word} is not an integer"))
}

/// One argument of a test.
#[derive(Default)]
pub struct Argument {
    pub index: usize,
    /// `buffer`, `image`, `sampler`, or empty for a value.
    pub kind: String,
    pub number: Number,
    pub lanes: usize,
    pub size: usize,
    /// With vectors of three padded. `None` is NULL.
    pub bytes: Option<Vec<u8>>,
    /// Such as `tolerance`, `ulp` and `image_width`.
    pub details: HashMap<String, String>,
}

impl Argument {
    pub fn parse(text: &str) -> Argument {
        let words: Vec<_> = text.split_whitespace().collect();
        let kind = ["buffer", "image", "sampler"].into_iter().find(|&kind| kind == words[1]).unwrap_or_default();
        let words_of_kind = &words[1 + usize::from(!kind.is_empty())..];
        let is_detail = |word: &&str| *word == "tolerance" || word.contains('_');
        let (data, details) =
            words_of_kind.split_at(words_of_kind.iter().position(is_detail).unwrap_or(words_of_kind.len()));
        let details = details.chunks(2).map(|pair| (pair[0].to_owned(), pair[pair.len() - 1].to_owned())).collect();
        let argument =
            Argument { index: whole(words[0]) as usize, kind: kind.to_owned(), details, ..Argument::default() };
        match data {
            [ty, values @ ..] => argument.with_data(ty, values),
            [] => argument,
        }
    }

    fn with_data(self, ty: &str, values: &[&str]) -> Argument {
        let (ty, length) =
            ty.trim_end_matches(']').split_once('[').map_or((ty, None), |(ty, length)| (ty, length.parse().ok()));
        let name = ty.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let (number, lanes) = (Number::named(name).expect("a number type"), ty[name.len()..].parse().unwrap_or(1usize));
        let length: usize = length.unwrap_or(if self.kind == "image" { values.len() / lanes } else { 1 });
        let values: &[&str] = match values[0].to_lowercase().as_str() {
            "null" => &[],
            "random" => &["41", "7", "93", "0", "58"],
            "repeat" => &values[1..],
            _ => values,
        };
        let stored_lanes = lanes.next_power_of_two();
        let element = |at: usize| match at % stored_lanes {
            lane if lane < lanes => number.encode(values[(at / stored_lanes * lanes + lane) % values.len()]),
            _ => number.encode("0"),
        };
        let bytes = (!values.is_empty()).then(|| (0..length * stored_lanes).flat_map(element).collect());
        Argument { number, lanes, size: length * stored_lanes * number.1, bytes, ..self }
    }
}
