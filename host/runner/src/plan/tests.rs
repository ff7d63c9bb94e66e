use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;
use crate::Documents;
use crate::data::{Comparison, npy};

fn job() -> Json {
    json!({
        "recipe": {
            "header": {"programs": ["k.cl", {"file": "k.cu", "backend": "cuda", "options": "-DB"}], "options": "-DA='1 2'"},
            "resources": {
                "buffers": [{"name": "x", "type": "input"}, {"name": "y", "type": "output", "size": 16}],
                "kernels": [{"name": "k"}]
            },
            "execution": {"runs": [{
                "kernel": "k", "global": [8], "local": [4],
                "arguments": [{"argidx": 2, "name": "y"}, {"argidx": 1, "name": "x"}],
                "constants": [{"argidx": 0, "type": "int", "value": "3"}]
            }]}
        },
        "profile": {
            "bindings": [{"name": "x", "dtype": "f32", "count": 4, "init": {"values": [1]}}, {"name": "y", "validate": {"name": "x"}}],
            "executions": [{"mode": "validate"}]
        }
    })
}

/// The job, with the keys of `change` set in the object at `pointer`.
fn changed(pointer: &str, change: Json) -> Result<Documents> {
    let mut job = job();
    job.pointer_mut(pointer).unwrap().as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    let text = |name: &str| serde_json::to_vec_pretty(&job[name]).unwrap();
    Documents::parse(&text("recipe"), Some(&text("profile")), Dialect::Kernmux)
}

const RUN: &str = "/recipe/execution/runs/0";
const CONSTANT: &str = "/recipe/execution/runs/0/constants/0";
const X: &str = "/profile/bindings/0";
const VALIDATE: &str = "/profile/bindings/1/validate";
const EXECUTION: &str = "/profile/executions/0";

#[test]
fn names_are_resolved_and_arguments_sorted() {
    let documents = changed("", json!({})).unwrap();
    assert_eq!(documents.warnings(), [""; 0]);
    let plan = &documents.plan;
    assert_eq!(plan.contexts[0].programs[1].options, ["-DA=1 2", "-DB"]);
    let buffer = |buffer| Value::Buffer(Slice { buffer, offset: 0, size: 0 });
    let values: Vec<_> = plan.runs[0].arguments.iter().map(|argument| &argument.value).collect();
    assert_eq!(values, [&Value::Int(3), &buffer(0), &buffer(1)]);
}

#[test]
fn mistakes_are_refused_with_their_place_and_cause() {
    for (pointer, change, message) in [
        ("/recipe/execution", json!({"runs": []}), "execution.runs: there are no runs"),
        ("/recipe/header", json!({"options": "-D'"}), "unclosed quote"),
        ("/recipe/header", json!({"programs": []}), "kernel `k` needs a program"),
        ("/recipe/resources", json!({"hwctxs": [{"name": "b", "programs": ["b.cl"]}]}), "`hwctx` must say which"),
        ("/recipe/resources/buffers/0", json!({"type": "internal"}), "needs a `size`"),
        ("/recipe/resources/buffers/0", json!({"type": "inptu"}), "did you mean `input`?"),
        (
            "/recipe/resources/buffers/0",
            json!({"image": {"kind": "2d", "format": "r_f32", "size": [4]}}),
            "has 2 numbers",
        ),
        (RUN, json!({"kernel": "K"}), "execution.runs[0]: the recipe declares no kernel `K`; did you mean `k`?"),
        (RUN, json!({"local": [3]}), "[8] is not a multiple of the local size [3]"),
        (RUN, json!({"local": [0]}), "has no work-items"),
        (RUN, json!({"global": [1u64 << 30, 1u64 << 30], "local": null}), "above the limit"),
        (RUN, json!({"arguments": [{"argidx": 1, "name": "y", "offset": 12, "size": 8}]}), "overrun buffer `y`"),
        (RUN, json!({"arguments": [{"argidx": 1, "name": "y", "local": 4}]}), "exactly one of"),
        (CONSTANT, json!({"argidx": 1}), "argument 1 is also given at execution.runs[0].constants[0]"),
        (CONSTANT, json!({"value": 2.7}), "2.7 is not an `int`"),
        (CONSTANT, json!({"type": "u8", "value": [1, 256]}), "256 does not fit u8"),
        (CONSTANT, json!({"type": "bytes", "value": "abc"}), "two hex digits"),
        (X, json!({"count": (1u64 << 62) + 1}), "would have 4611686018427387905 elements"),
        (X, json!({"size": 20}), "`size` is 20 bytes, but `count` makes 16"),
        (X, json!({"count": 2}), "`x` has 8 bytes, and the comparison goes up to byte 16"),
        (X, json!({"count": null}), "needs a `size`, or a `dtype` and a `count`"),
        (X, json!({"init": {}}), "`init` needs one of"),
        (X, json!({"init": {"stride": 0, "value": 1}}), "bindings[0].init: `stride` must be at least 1"),
        (X, json!({"init": {"file": "a", "begin": 6, "end": 2}}), "`begin` 6 is beyond"),
        (X, json!({"init": {"values": [1], "begin": 2}}), "splits an element"),
        (X, json!({"init": {"pointers": [{"at": 0, "name": "y"}]}}), "only a shared buffer"),
        ("/profile/bindings/1", json!({"size": 8}), "the recipe gives `y` 16"),
        (VALIDATE, json!({"end": 17}), "`end` 17 is beyond"),
        (VALIDATE, json!({"end": 0}), "nothing would be checked"),
        (EXECUTION, json!({"iterations": 0}), "executions[0]: `iterations` must be from 1"),
        (EXECUTION, json!({"mode": "throughput", "depth": 0}), "`depth` must be from 1"),
        ("", json!({"profile": job()["recipe"]}), "this is a recipe, where a profile was expected"),
    ] {
        let error = changed(pointer, change).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn what_would_pass_in_silence_draws_a_warning() {
    for (pointer, change, message) in [
        (EXECUTION, json!({"mode": "latency", "iteration": {"validate": true}}), "no execution validates `y`"),
        ("/profile/bindings/1", json!({"name": "yy", "size": 16}), "no run gets this binding"),
        (X, json!({"init": {"random": true, "values": [1]}}), "`values` is ignored"),
        (RUN, json!({"arguments": [{"argidx": 1, "name": "y", "offset": 4}]}), "`offset` is ignored"),
        ("/profile", json!({"bindings": []}), "buffer `x` has no binding"),
        ("/profile", json!({"dtrace": [{"name": "other", "file": "t"}]}), "no run is named `other`"),
    ] {
        let documents = changed(pointer, change).unwrap();
        assert!(matches!(documents.warnings(), [only] if only.contains(message)), "{:?}", documents.warnings());
    }
}

/// The JSON pointer of every object in `value`.
fn objects(value: &Json, pointer: String, found: &mut Vec<String>) {
    match value {
        Json::Object(members) => {
            members.iter().for_each(|(key, member)| objects(member, format!("{pointer}/{key}"), found));
            found.push(pointer);
        }
        Json::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| objects(item, format!("{pointer}/{at}"), found))
        }
        _ => {}
    }
}

/// The keys that belong in the object at `pointer`.
fn keys_of(pointer: &str) -> Vec<&'static str> {
    let keys = match pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()).unwrap_or_default() {
        "init" => "file skip stride value random seed min max values begin end pointers pattern",
        "validate" => "name file skip values device begin end atol rtol ulp max_mismatches size",
        "bindings" => "name size dtype count init validate file",
        "buffers" => "name type size hwctx image memory",
        "runs" => "kernel name where global local offset",
        "arguments" => "argidx name size offset local null sampler",
        "constants" => "argidx type value",
        _ => "mode iterations depth warmup xclbin programs options hwctx hwctxs builtin qos execution",
    };
    keys.split(' ').collect()
}

fn odd_value() -> impl Strategy<Value = Json> {
    let odd = json!([
        null, true, -1, 0.5, 1e300, u64::MAX, i64::MIN, 1u64 << 44, "", "nan", "-inf", "x", "y", "f16", "u64", "bytes", "shared",
        "cpu", "throughput", "a.bin", "a.npy", [], {}, [1, 2, 3], [u64::MAX], [{"at": 8, "name": "x"}],
        {"file": "a.npy"}, {"file": "a.bin"}, {"random": true}, {"stride": 3, "value": 7}, {"values": [1]},
        {"kind": "3d", "format": "rg_u16", "size": [2, 2, 1]}, {"kind": "2d", "format": "r_f32", "size": [u64::MAX, 2]}
    ]);
    prop_oneof![(0..20).prop_map(Json::from), select(odd.as_array().unwrap().clone())]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    /// `PROPTEST_CASES` makes a long run of this.
    #[test]
    fn odd_documents_are_refused_or_give_data_that_fits(
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), odd_value()), 1..5),
        damage in prop::option::weighted(0.2, (any::<bool>(), any::<Index>(), any::<u8>())),
    ) {
        let mut job = job();
        for (object, key, value) in edits {
            let mut found = Vec::new();
            objects(&job, String::new(), &mut found);
            let pointer = object.get(&found);
            job.pointer_mut(pointer).unwrap()[*key.get(&keys_of(pointer))] = value;
        }
        let mut files = [job["recipe"].to_string().into_bytes(), [npy::header(Dtype::F64, 4), vec![0x40; 32]].concat()];
        if let Some((in_array, at, byte)) = damage {
            *at.get_mut(&mut files[usize::from(in_array)]) = byte;
        }
        let [recipe, array] = files;
        let artifacts = Artifacts::default().with("a.bin", [7; 21]).with("a.npy", array);
        let documents = Documents::parse(&recipe, Some(job["profile"].to_string().as_bytes()), Dialect::Kernmux);
        match documents.and_then(|documents| documents.plan.contents(&artifacts)) {
            Ok((all, _)) => all.iter().for_each(use_as_a_job_would),
            Err(error) => prop_assert!(["recipe", "profile"].iter().any(|file| error.to_string().starts_with(file)), "{}", error),
        }
    }
}

fn use_as_a_job_would(contents: &Contents) {
    let Some(size) = contents.size.filter(|&size| size < 1 << 16) else { return };
    let mut bytes = vec![0; size as usize];
    contents.fill.iter().for_each(|fill| fill.write(&mut bytes, 3, false).unwrap());
    assert!(contents.links.iter().all(|link| link.at + 8 <= bytes.len()));
    if let Some(Check { range, tolerance, reference: Reference::Content(want) }) = contents.check.as_deref() {
        Comparison::new(contents.element(), *tolerance, range.start).feed_content(&bytes[range.clone()], want).unwrap();
    }
}
