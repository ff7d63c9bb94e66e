use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;

use super::*;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Item {
    name: String,
    iterations: u64,
    validate: bool,
    sizes: Vec<u32>,
    items: Vec<Item>,
}

fn read(bytes: impl Into<Vec<u8>>, dialect: Dialect) -> Result<(Item, Vec<String>), String> {
    let source = Source::new("in.json", bytes).map_err(|error| error.to_string())?;
    let mut remarks = Remarks::new(&source, dialect);
    let item = remarks.read().map_err(|error| error.to_string())?;
    Ok((item, remarks.into_warnings()))
}

const PLAIN: &str = "{\"name\": \"größe // ,]\",\n\"iterations\": 1000, \"validate\": true, \"sizes\": [4],\n\"items\": [{\"name\": \"a\"}, {}]}";

#[test]
fn every_encoding_gives_the_same_value() {
    let want = read(PLAIN, Dialect::Kernmux).unwrap();
    let latin1: Vec<u8> = PLAIN.chars().map(|c| c as u8).collect();
    assert_eq!(read(latin1, Dialect::Kernmux).unwrap(), want);
    for text in [PLAIN.to_owned(), format!("\u{feff}{}\r\n", PLAIN.replace('\n', "\r\n"))] {
        let encodings: [Vec<u8>; 5] = [
            text.clone().into(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        ];
        for bytes in encodings {
            assert_eq!(read(bytes, Dialect::Kernmux).unwrap(), want);
        }
    }
}

#[test]
fn loose_spellings_give_the_same_value() {
    let loose = r#"// a "comment
        {"$schema": 1, "_x": 2, "comment": 3, "name": "größe // ,]", "iterations": "1e3", "validate": "True",
         "sizes": 0x4, /* } */ "items": {"z": {"name": null,}, "b": {"name": "a"}},}"#;
    assert_eq!(read(loose, Dialect::Kernmux), read(PLAIN, Dialect::Kernmux));
}

#[test]
fn bare_keys_and_what_python_writes_are_read() {
    let source = Source::new("in.json", "{null: [NaN, -Infinity], 'true': 1, inf: 0xff}").unwrap();
    let read: BTreeMap<String, Vec<f64>> = Remarks::new(&source, Dialect::Kernmux).read().unwrap();
    assert_eq!(format!("{read:?}"), r#"{"inf": [255.0], "null": [NaN, -inf], "true": [1.0]}"#);
}

#[test]
fn errors_give_the_line_the_path_and_the_value() {
    for (text, message) in [
        (
            "{\n\"items\": [{}, {\n  \"iterations\": -1}]}",
            "in.json:3:17: items[1].iterations: expected a number from 0 to",
        ),
        ("{\"iterations\": \"1,000\"}", "expected a whole number, found \"1,000\""),
        ("{\"iterations\": 2.5}", "found 2.5"),
        ("{\n\n\"name\": @}", "in.json:3:9: not valid JSON"),
        ("{\"sizes\": [1 000]}", "not valid JSON"),
        ("{\"name\": \"a\", \"name\": \"b\"}", "the key `name` appears twice"),
        ("{\"sizes\": [1,", "expected a value, but the file ends"),
        ("{\"sizes\": [1}", "expected `,` or `]`, at `}`"),
        ("{\"sizes\": [,]}", "expected a value"),
        ("{\"name\" 1}", "expected `:`"),
        ("{} {}", "in.json:1:4: not valid JSON: expected the end of the file"),
        ("{\"items\": [{\"name\": 1}, {\"name\": 1, \"nmae\": 1}]}", "in.json:1:37: items[1]: unknown key `nmae`"),
        ("[]", "expected an object, found a list"),
        (" // nothing", "the file is empty"),
        (&"[".repeat(10_000), "nesting"),
    ] {
        let error = read(text, Dialect::Kernmux).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn near_misses_are_errors_except_for_xrt_runner() {
    let text = r#"{"zebra": 1, "valdiate": true}"#;
    let miss = "in.json:1:14: unknown key `valdiate`; did you mean `validate`?";
    assert_eq!(read(text, Dialect::Kernmux).unwrap_err(), miss);
    assert_eq!(read(text, Dialect::XrtRunner).unwrap().1, ["in.json:1:2: unknown key `zebra` is ignored", miss]);
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 30, 4, |inner| {
        let list = prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from);
        prop_oneof![list, prop::collection::vec((any::<String>(), inner), 0..4).prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn strict_json_reads_as_it_does_elsewhere(value in any_json()) {
        let source = Source::new("in.json", format!("{value:#}")).unwrap();
        prop_assert_eq!(Remarks::new(&source, Dialect::Kernmux).read::<Value>().unwrap(), value);
    }

    #[test]
    fn damage_gives_a_value_or_a_message_that_names_the_file(at in 0..PLAIN.len(), cut in 0..9usize, junk: Vec<u8>) {
        let mut bytes = PLAIN.as_bytes().to_vec();
        bytes.splice(at..PLAIN.len().min(at + cut), junk.into_iter().take(3));
        if let Err(error) = read(bytes, Dialect::Kernmux) {
            prop_assert!(error.starts_with("in.json"), "{}", error);
        }
    }
}
