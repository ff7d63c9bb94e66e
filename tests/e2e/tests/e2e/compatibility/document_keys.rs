//! The keys of recipes, profiles and scripts, and the rule for those that come after the first release.

use std::collections::BTreeSet;
use std::fs;

use kernmux_e2e::{Sandbox, Trial, Value, json, trials};

use super::{RELEASES, releases};

pub fn trials() -> Vec<Trial> {
    trials![near_misses_of_later_keys_only_warn]
}

/// Lines such as `profile key .bindings[].dtype` and `profile value .bindings[].dtype f32`.
pub fn names(sandbox: &Sandbox) -> BTreeSet<String> {
    let of_kind = |kind| {
        let schema = sandbox.line(&format!("schema {kind}")).succeeds().json();
        described(&schema, &schema, "").into_iter().map(move |name| format!("{kind} {name}"))
    };
    ["recipe", "profile", "script"].into_iter().flat_map(of_kind).collect()
}

/// The keys and the fixed values that `node`, a part of `schema`, allows at `path` and below.
fn described(schema: &Value, node: &Value, path: &str) -> Vec<String> {
    let list = |key: &str| node[key].as_array().into_iter().flatten();
    let values = list("enum").chain(node.get("const")).filter_map(Value::as_str);
    let mut names: Vec<_> = values.map(|value| format!("value {path} {value}")).collect();
    let definition = node["$ref"].as_str().map(|pointer| schema.pointer(pointer.trim_start_matches('#')).unwrap());
    for form in ["allOf", "anyOf", "oneOf"].into_iter().flat_map(list).chain(definition) {
        names.extend(described(schema, form, path));
    }
    if let Some(items) = node.get("items") {
        names.extend(described(schema, items, &format!("{path}[]")));
    }
    for (key, value) in node["properties"].as_object().into_iter().flatten() {
        names.push(format!("key {path}.{key}"));
        names.extend(described(schema, value, &format!("{path}.{key}")));
    }
    names
}

fn near_misses_of_later_keys_only_warn(sandbox: &Sandbox) {
    let is_refused = |name: &str| name.split_once(" key ").is_some_and(|key| refuses_a_near_miss(sandbox, key));
    for name in ["recipe key .header.options", "profile key .bindings[].init.seed", "script key .jobs[].dir"] {
        assert!(is_refused(name), "the probe no longer sees that a near miss of {name} is refused");
    }
    let first = fs::read_to_string(releases(RELEASES)[0].join("interface.txt")).unwrap();
    let later = &names(sandbox) - &first.lines().map(str::to_owned).collect();
    let refused: Vec<_> = later.iter().filter(|name| is_refused(name)).collect();
    assert!(
        refused.is_empty(),
        "the first release lacked these keys, so a stored document may hold a near miss of one, and that must only \
         warn; see `Keys::unknown` in host/runner/src/json/keys.rs: {refused:#?}"
    );
}

/// Checks a document of this kind that has the last key of `path` in capitals.
fn refuses_a_near_miss(sandbox: &Sandbox, (kind, path): (&str, &str)) -> bool {
    let (parents, key) = path.rsplit_once('.').unwrap();
    let mut document = json!({key.to_uppercase(): 0});
    for parent in parents.rsplit('.').filter(|parent| !parent.is_empty()) {
        document = match parent.strip_suffix("[]") {
            Some(list) => json!({list: [document]}),
            None => json!({parent: document}),
        };
    }
    // `check` tells the kind of a lone document by these keys.
    let (telling_key, empty) = match kind {
        "recipe" => ("resources", json!({})),
        "profile" => ("bindings", json!([])),
        _ => ("jobs", json!([])),
    };
    document.as_object_mut().unwrap().entry(telling_key).or_insert(empty);
    sandbox.write_json("misspelt.json", &document);
    let messages = sandbox.line("check misspelt.json").stderr;
    messages.lines().any(|line| line.starts_with("error") && line.contains(&format!("did you mean `{key}`")))
}
