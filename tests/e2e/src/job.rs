//! Short ways to write recipes and profiles.

use serde_json::{Value, json};

/// Writes `STEP * i + 1` to `out[i]`; `STEP` defaults to 3.
pub const RAMP: &str = "#ifndef STEP
#define STEP 3
#endif
kernel void ramp(global int *out) { out[get_global_id(0)] = STEP * (int)get_global_id(0) + 1; }
";

/// Adds one to `ticks[0]` for each work-item.
pub const TICK: &str = "kernel void tick(global int *ticks) { atomic_inc(ticks); }\n";

/// `base` with the keys of `extra` added.
pub fn with(mut base: Value, extra: Value) -> Value {
    let Value::Object(extra) = extra else { panic!("{extra} is not an object") };
    base.as_object_mut().expect("the base is an object").extend(extra);
    base
}

/// One run. A parameter is a buffer's name, an `int` constant, or an argument or constant without its index.
pub fn launch(kernel: &str, global: &[u64], parameters: &[Value]) -> Value {
    let (mut arguments, mut constants) = (Vec::new(), Vec::new());
    for (index, parameter) in parameters.iter().enumerate() {
        let entry = match parameter {
            Value::String(name) => json!({"name": name}),
            Value::Number(value) => json!({"type": "int", "value": value}),
            entry => entry.clone(),
        };
        let list = if entry.get("type").is_some() { &mut constants } else { &mut arguments };
        list.push(with(entry, json!({"argidx": index})));
    }
    json!({"kernel": kernel, "global": global, "arguments": arguments, "constants": constants})
}

/// A recipe that declares the kernels and the external buffers that `runs` use.
pub fn recipe(program: &str, runs: &[Value]) -> Value {
    let arguments = runs.iter().flat_map(|run| run["arguments"].as_array().into_iter().flatten());
    let buffers = distinct(arguments.filter_map(|argument| argument.get("name")));
    let kernels = distinct(runs.iter().map(|run| &run["kernel"]));
    json!({
        "header": {"programs": [program]},
        "resources": {
            "buffers": buffers.iter().map(|name| json!({"name": name, "type": "inout"})).collect::<Value>(),
            "kernels": kernels.iter().map(|name| json!({"name": name})).collect::<Value>(),
        },
        "execution": {"runs": runs},
    })
}

/// A profile. With no executions it is in the legacy form, and runs once.
pub fn profile(bindings: &[Value], executions: &[Value]) -> Value {
    match executions {
        [] => json!({"bindings": bindings}),
        _ => json!({"bindings": bindings, "executions": executions}),
    }
}

/// A binding of `count` zeros.
pub fn zeros(name: &str, dtype: &str, count: usize) -> Value {
    json!({"name": name, "dtype": dtype, "count": count})
}

/// A binding that holds `values`.
pub fn filled(name: &str, dtype: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    let values: Vec<Value> = values.into_iter().map(Into::into).collect();
    with(zeros(name, dtype, values.len()), json!({"init": {"values": values}}))
}

fn distinct<'a>(names: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

/// A `.npy` file of one dimension. `descr` is NumPy's name of the type, such as `<f4`.
pub fn npy<T: bytemuck::Pod>(descr: &str, values: &[T]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({},), }}", values.len());
    [&b"\x93NUMPY\x01\x00\x76\x00"[..], format!("{header:117}\n").as_bytes(), bytemuck::cast_slice(values)].concat()
}
