//! Small jobs that several areas share.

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
