//! The benchmark kernels as jobs, at their full size.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Sandbox, install, job};

/// One launch of a suite in `tests/bench/suites`.
#[derive(Clone)]
pub struct Case {
    folder: PathBuf,
    entry: Value,
}

/// Every case of the suite `name`.
pub fn cases(name: &str) -> Vec<Case> {
    let folder = install::checkout().join("tests/bench/suites").join(name);
    let suite: Value = serde_json::from_slice(&fs::read(folder.join("suite.json")).expect("a suite")).expect("JSON");
    let launches = suite["launches"].as_array().expect("launches");
    launches.iter().map(|entry| Case { folder: folder.clone(), entry: entry.clone() }).collect()
}

impl Case {
    /// The kernel's name.
    pub fn name(&self) -> &str {
        self.entry["kernel"].as_str().expect("a name")
    }

    /// Its OpenCL C.
    pub fn source(&self) -> String {
        fs::read_to_string(self.folder.join(self.entry["file"].as_str().expect("a file"))).expect("a source")
    }

    /// Writes a job whose outputs must match those of the device `reference`, within the suite's tolerance.
    pub fn write_job(&self, sandbox: &Sandbox, reference: &str) {
        let arguments = self.entry["args"].as_array().expect("arguments");
        let parameters: Vec<Value> = arguments.iter().map(parameter).collect();
        let mut run =
            job::with(job::launch(self.name(), &[], &parameters), json!({"global": self.entry["global_size"]}));
        if let Some(local) = self.entry.get("local_size") {
            run["local"] = local.clone();
        }
        let buffers = arguments.iter().filter(|argument| argument["kind"] == "buffer");
        let bindings: Vec<Value> = buffers.map(|buffer| self.binding(buffer, reference)).collect();
        sandbox.job(&self.source(), &[run], &bindings, &[json!({"mode": "validate"})]);
    }

    fn binding(&self, buffer: &Value, reference: &str) -> Value {
        let (fill, tolerance) = (&buffer["fill"], &self.entry["tolerance"]);
        let count = buffer["count"].as_u64().expect("a count");
        let mut binding = json!({"name": buffer["name"], "dtype": dtype(&buffer["dtype"]), "count": count});
        if fill["kind"] == "uniform" {
            binding["init"] = json!({"random": true, "min": fill["low"], "max": fill["high"]});
        } else if fill["kind"] == "prefix_sum" {
            let [low, high] = ["low", "high"].map(|key| fill[key].as_u64().expect("a whole number"));
            // Every step of the range in turn, whose total is that of uniform steps.
            let steps = (low..high).cycle().take(count as usize);
            let sums: Vec<u64> = steps.scan(0, |sum, step| Some(std::mem::replace(sum, *sum + step))).collect();
            binding["init"] = json!({"values": sums});
        }
        if buffer["access"] != "in" {
            let tolerated = (tolerance["mismatch_fraction"].as_f64().unwrap_or(0.0) * count as f64) as u64;
            binding["validate"] = json!({"device": reference, "atol": tolerance["abs"], "rtol": tolerance["rel"], "max_mismatches": tolerated});
        }
        binding
    }
}

fn parameter(argument: &Value) -> Value {
    match argument["kind"].as_str() {
        Some("scalar") => json!({"type": dtype(&argument["type"]), "value": argument["value"]}),
        Some("local") => json!({"local": argument["bytes"]}),
        _ => argument["name"].clone(),
    }
}

/// Our name for one of numpy's types: `uint8` is `u8`.
fn dtype(numpy: &Value) -> String {
    let name = numpy.as_str().expect("a type");
    format!("{}{}", &name[..1], name.trim_start_matches(char::is_alphabetic))
}
