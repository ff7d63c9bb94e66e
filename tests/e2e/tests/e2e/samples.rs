//! Small jobs that several areas share, and ways to change them.

use kernmux_e2e::job::{RAMP, TICK, launch, with, zeros};
use kernmux_e2e::{Sandbox, Value, json};

/// `ROUNDS * weight` dependent steps for each work-item. `mask` is zero, so the result does not depend on them.
pub const CHURN: &str = "#ifndef ROUNDS
#define ROUNDS 1000
#endif
kernel void churn(global uint *out, global const uint *mask, int weight) {
  uint x = get_global_id(0) + 1;
  for (int r = 0; r < ROUNDS * weight; r++) x = (x ^ (x >> 15)) * 2246822519u + r;
  out[get_global_id(0)] = get_global_id(0) + (x & *mask);
}
";

pub const AFFINE: &str = "kernel void affine(global const int *in, global int *out, int scale, int shift) {
    out[get_global_id(0)] = scale * in[get_global_id(0)] + shift;
}";

/// Four elements of the ramp in `out`.
pub fn ramp(sandbox: &Sandbox) {
    sandbox.job(RAMP, &[launch("ramp", &[4], &[json!("out")])], &[zeros("out", "i32", 4)], &[]);
}

/// Counts in `ticks` how often the recipe ran. `binding` holds more keys for that buffer.
pub fn tick(sandbox: &Sandbox, binding: Value, executions: &[Value]) {
    sandbox.job(
        TICK,
        &[launch("tick", &[1], &[json!("ticks")])],
        &[with(zeros("ticks", "i32", 1), binding)],
        executions,
    );
}

/// A run of [`CHURN`] for each name and weight.
pub fn churn_runs(layers: &[(&str, u32)]) -> Vec<Value> {
    let run = |(name, weight): &(&str, u32)| {
        with(
            launch("churn", &[1024], &[json!("out"), json!("mask"), json!(weight)]),
            json!({"name": name, "local": [32]}),
        )
    };
    layers.iter().map(run).collect()
}

/// [`churn_runs`], timed 30 times.
pub fn churn(sandbox: &Sandbox, layers: &[(&str, u32)]) {
    let bindings = [zeros("out", "u32", 1024), zeros("mask", "u32", 1)];
    sandbox.job(CHURN, &churn_runs(layers), &bindings, &[json!({"mode": "latency", "iterations": 30})]);
}

/// A run of [`AFFINE`] over four elements.
pub fn affine(from: &str, to: &str, scale: i32, shift: i32) -> Value {
    launch("affine", &[4], &[from.into(), to.into(), scale.into(), shift.into()])
}

/// Changes one of the job's JSON files.
pub fn edit(sandbox: &Sandbox, name: &str, change: impl FnOnce(&mut Value)) {
    let mut document = sandbox.take_json(name);
    change(&mut document);
    sandbox.write_json(name, &document);
}

/// The value of `key` in each entry of a list.
pub fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list")).iter().map(|entry| entry[key].clone()).collect()
}

/// Makes `program` the recipe's only one.
pub fn use_program(sandbox: &Sandbox, program: &str) {
    edit(sandbox, "recipe.json", |recipe| recipe["header"]["programs"] = json!([program]));
}

/// Adds `keys` to the recipe's buffer `name`.
pub fn declare(sandbox: &Sandbox, name: &str, keys: Value) {
    edit(sandbox, "recipe.json", |recipe| {
        let buffers = recipe["resources"]["buffers"].as_array_mut().unwrap();
        let buffer = buffers.iter_mut().find(|buffer| buffer["name"] == name).unwrap();
        *buffer = with(buffer.take(), keys);
    });
}

/// The keys that [`declare`] a buffer as an image.
pub fn image(kind: &str, format: &str, size: &[u64]) -> Value {
    json!({"image": {"kind": kind, "format": format, "size": size}})
}
