//! Holds the ABI to each release in `released/`: it may gain, and nothing more. `make freeze` records this version.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use abi_stable::StableAbi;
use abi_stable::type_layout::TLData;
use kernmux_abi::json::*;
use kernmux_abi::{FunctionArgument, InterfaceId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const HEADER: &str = include_str!("../include/kernmux.h");
const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/released");

fn releases() -> Vec<PathBuf> {
    let folders: Vec<_> = fs::read_dir(RELEASED).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders
}

fn read(release: &Path, name: &str) -> String {
    fs::read_to_string(release.join(name)).unwrap()
}

#[test]
#[ignore = "it writes the records that the other tests read"]
fn freeze() {
    let folder = Path::new(RELEASED).join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("kernmux.h"), HEADER).unwrap();
    fs::write(folder.join("layouts.txt"), String::from_iter(layouts().into_iter().map(|line| line + "\n"))).unwrap();
    let samples = documents().into_iter().map(|(name, sample, _)| format!("{name} {sample}\n"));
    fs::write(folder.join("documents.txt"), String::from_iter(samples)).unwrap();
}

/// The constants and the whole declarations of a header, without comments or line breaks.
fn declarations(header: &str) -> BTreeSet<String> {
    let (mut found, mut words) = (BTreeSet::new(), Vec::new());
    for line in header.lines().filter(|line| !line.trim_start().starts_with("//")) {
        words.extend(line.split_whitespace());
        if line.starts_with('#') || (line.ends_with(';') && (line.starts_with('}') || !words.contains(&"{"))) {
            found.insert(std::mem::take(&mut words).join(" "));
        }
    }
    found
}

#[test]
fn header_keeps_every_released_declaration() {
    for release in releases() {
        let changed = &declarations(&read(&release, "kernmux.h")) - &declarations(HEADER);
        assert!(changed.is_empty(), "these of {} are changed or gone: {changed:#?}", release.display());
    }
}

#[test]
fn grown_table_counts_as_changed_and_a_new_comment_does_not() {
    let changed = |old: &str, new: &str| (&declarations(HEADER) - &declarations(&HEADER.replace(old, new))).len();
    assert_eq!(changed("} KernmuxRuntimeV1;", "    int more;\n} KernmuxRuntimeV1;"), 1);
    assert_eq!(changed("KERNMUX_STATUS_FAILED 2", "KERNMUX_STATUS_FAILED 22"), 1);
    assert_eq!(changed("    // ", "    // Reworded: "), 0);
}

/// What a host compares of a Rust plugin: `TYPE SIZE ALIGNMENT`, and `TYPE.FIELD OFFSET FIELD_TYPE`.
fn layouts() -> BTreeSet<String> {
    let mut pending: Vec<_> = (0..).map_while(|id| InterfaceId(id).layout()).collect();
    pending.extend([FunctionArgument::LAYOUT]);
    let mut lines = BTreeSet::new();
    while let Some(layout) = pending.pop() {
        let (name, is_ours) = (layout.name(), layout.package() == env!("CARGO_PKG_NAME"));
        if is_ours && !lines.insert(format!("{name} {} {}", layout.size(), layout.alignment())) {
            continue;
        }
        pending.extend(layout.phantom_fields().iter().map(|pointee| pointee.layout()));
        let mut end = 0_usize;
        for field in layout.get_fields().iter().flat_map(|fields| fields.iter()) {
            let offset = end.next_multiple_of(field.layout().alignment());
            end = offset + field.layout().size();
            let mut type_name = field.full_type().to_string();
            pending.push(field.layout());
            for function in field.function_range().iter() {
                let parameters: Vec<_> = function.param_type_layouts.iter().map(|layout| layout()).collect();
                let result = function.return_type_layout().map(|layout| layout());
                let names = Vec::from_iter(parameters.iter().map(|layout| layout.full_type().to_string()));
                type_name += &format!(" ({})", names.join(", "));
                type_name.extend(result.map(|layout| format!(" -> {}", layout.full_type())));
                pending.extend(parameters.into_iter().chain(result));
            }
            if is_ours && matches!(layout.data(), TLData::Struct { .. }) {
                lines.insert(format!("{name}.{} {offset} {type_name}", field.name()));
            }
        }
    }
    lines
}

#[test]
fn structs_keep_their_released_layouts() {
    let present = layouts();
    for release in releases() {
        let changed = &read(&release, "layouts.txt").lines().map(str::to_owned).collect() - &present;
        assert!(changed.is_empty(), "these of {} are changed or gone: {changed:#?}", release.display());
    }
}

#[test]
fn c_compiler_agrees_on_every_size_and_offset() {
    let assertion = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        let fact = match words[0].split_once('.') {
            None => format!("sizeof(Kernmux{0}) == {1} && _Alignof(Kernmux{0}) == {2}", words[0], words[1], words[2]),
            // In C this is the number itself.
            Some((_, "field_0" | "0")) => return String::new(),
            Some((name, field)) => format!("offsetof(Kernmux{name}, {field}) == {}", words[1]),
        };
        format!("_Static_assert({fact}, \"\");\n")
    };
    for release in releases() {
        let source = tempfile::NamedTempFile::with_suffix(".c").unwrap();
        fs::write(&source, String::from_iter(read(&release, "layouts.txt").lines().map(assertion))).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-fsyntax-only", "-include"]).arg(release.join("kernmux.h")).arg(source.path());
        assert!(compiler.status().unwrap().success());
    }
}

/// A type's name, a value with all its keys, and what reading and writing make of a value.
type Document = (&'static str, Value, fn(Value) -> Value);

fn document<T: Serialize + DeserializeOwned>(name: &'static str, sample: T) -> Document {
    (name, json!(sample), |value| json!(serde_json::from_value::<T>(value).unwrap()))
}

fn documents() -> Vec<Document> {
    use {ParameterKind as Kind, Scalar::*};
    macro_rules! defaults {
        ($($name:ident)*) => { vec![$(document(stringify!($name), $name::default())),*] };
    }
    let mut all = defaults!(
        HostInfo Machine DeviceInfo ExecutableInfo KernelInfo Signature Parameter MarkerSite MetricSources
        ExecutableOptions ListOptions LaunchOptions CompilerInfo Described InputInfo CompileRequest CompileReport
        Remark Shape
    );
    let facts = vec![
        ArgumentFact::Value { bytes: vec![1] },
        ArgumentFact::Buffer { alignment: 4, exclusive: true, max_bytes: 8 },
        ArgumentFact::Local { bytes: 16 },
        ArgumentFact::Null,
    ];
    all.push(document("ArgumentFact", facts));
    all.push(document("ParameterKind", vec![Kind::Buffer, Kind::Local, Kind::Value, Kind::Image, Kind::Sampler]));
    all.push(document("Scalar", vec![I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64]));
    all
}

fn holds(present: &Value, released: &Value) -> bool {
    match released {
        Value::Object(keys) => keys.iter().all(|(key, old)| present.get(key).is_some_and(|new| holds(new, old))),
        _ => present == released,
    }
}

#[test]
fn documents_keep_their_released_keys_and_defaults() {
    let present = documents();
    for line in releases().iter().map(|release| read(release, "documents.txt")).collect::<String>().lines() {
        let (name, released) = line.split_once(' ').unwrap();
        let released: Value = serde_json::from_str(released).unwrap();
        let (_, _, round_trip) = present.iter().find(|document| document.0 == name).unwrap();
        assert!(holds(&round_trip(released.clone()), &released), "{name} is changed");
        if released.is_object() {
            assert!(holds(&round_trip(json!({"of_a_later_release": [{}]})), &released), "{name} has other defaults");
        }
    }
}

#[test]
fn names_of_a_later_release_read_as_unknown() {
    let parameter = json!({"kind": "pipe", "scalar": "f8", "size": 1});
    let wanted = Parameter { size: Some(1), ..Parameter::default() };
    assert_eq!(serde_json::from_value::<Parameter>(parameter).unwrap(), wanted);
    assert_eq!(serde_json::from_value::<ArgumentFact>(json!({"kind": "range"})).unwrap(), ArgumentFact::Unknown);
}
