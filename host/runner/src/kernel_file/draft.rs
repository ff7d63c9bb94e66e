//! The text of a first recipe and profile.
//!
//! A signature does not say how large a buffer must be, so every size and every integer is one small number, and each
//! buffer has room for that number squared, twice over.

use kernmux_runtime::json::{Parameter, ParameterKind, Signature};

use super::parameter_name;
use crate::data::Dtype;
use crate::document::ImageKind;

/// The global and the local size along each axis, by the number of dimensions.
const EXTENTS: [(u64, u64); 3] = [(256, 16), (64, 8), (16, 4)];
const BUFFER_ELEMENTS: u64 = 2 * 256 * 256;
const LOCAL_ELEMENTS: u64 = 256;

/// A guess, from the axes that the file's text asks about.
fn dimensions(text: &str, signature: &Signature) -> usize {
    let body = text
        .split("kernel ")
        .find(|part| part.split('{').next().is_some_and(|head| head.contains(&format!("{}(", signature.name))));
    let uses = |axis: usize| {
        body.unwrap_or(text).contains(&format!("_id({axis})"))
            || signature.required_local_size.is_some_and(|local| local[axis] > 1)
    };
    (1..3).rev().find(|&axis| uses(axis)).map_or(1, |axis| axis + 1)
}

/// The entries of both documents, as JSON text, which keeps keys in a readable order.
#[derive(Default)]
pub(super) struct Draft {
    /// There are several kernels, so a buffer's name starts with that of its own.
    several: bool,
    buffers: Vec<String>,
    kernels: Vec<String>,
    runs: Vec<String>,
    bindings: Vec<String>,
}

impl Draft {
    /// One run of each kernel of the program `text`.
    pub fn new(text: &str, signatures: &[Signature]) -> Self {
        let mut draft = Self { several: signatures.len() > 1, ..Self::default() };
        signatures.iter().for_each(|signature| draft.add_kernel(signature, dimensions(text, signature)));
        draft
    }

    fn add_kernel(&mut self, signature: &Signature, dimensions: usize) {
        let (extent, group) = EXTENTS[dimensions - 1];
        let local = signature.required_local_size.map_or(vec![group; dimensions], |local| local[..dimensions].to_vec());
        let global: Vec<u64> = local.iter().map(|&group| extent.next_multiple_of(group)).collect();
        let (mut arguments, mut constants) = (Vec::new(), Vec::new());
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let own = parameter_name(signature, index);
            let name = quoted(&if self.several { format!("{}.{own}", signature.name) } else { own.clone() });
            let element = parameter.size.unwrap_or(4);
            let (list, rest) = match parameter.kind {
                ParameterKind::Value => {
                    (&mut constants, format!(r#"{}, "comment": {}"#, constant(parameter, extent), quoted(&own)))
                }
                ParameterKind::Local => {
                    (&mut arguments, format!(r#""local": {}"#, element * LOCAL_ELEMENTS.max(local.iter().product())))
                }
                ParameterKind::Sampler => (
                    &mut arguments,
                    r#""sampler": {"normalized": false, "address": "clamp_to_edge", "filter": "nearest"}"#.to_owned(),
                ),
                _ => {
                    self.add_buffer(&name, parameter, extent, element);
                    (&mut arguments, format!(r#""name": {name}"#))
                }
            };
            list.push(format!(r#"{{"argidx": {index}, {rest}}}"#));
        }
        let kernel = quoted(&signature.name);
        self.kernels.push(format!(r#"{{"name": {kernel}}}"#));
        let (arguments, constants) = (list(&arguments, 8), list(&constants, 8));
        self.runs.push(format!(
            "{{\n        \"kernel\": {kernel},\n        \"global\": {global:?},\n        \"local\": {local:?},\n        \
             \"arguments\": {arguments},\n        \"constants\": {constants}\n      }}"
        ));
    }

    fn add_buffer(&mut self, name: &str, parameter: &Parameter, extent: u64, element: u64) {
        let role = if parameter.read_only { "input" } else { "inout" };
        let random = r#""init": {"random": true}"#;
        let (image, data) = match (ImageKind::of_type(&parameter.type_name), Dtype::of(parameter)) {
            (Some((kind, axes)), _) if parameter.kind == ParameterKind::Image => {
                let size = vec![if axes == 3 { extent.min(64) } else { extent }; axes];
                (
                    format!(r#", "image": {{"kind": "{kind}", "format": "rgba_f32", "size": {size:?}}}"#),
                    random.to_owned(),
                )
            }
            (_, Some(dtype)) => {
                // An integer may be used as an index.
                let init = if dtype.is_float() {
                    random.to_owned()
                } else {
                    format!(r#""init": {{"random": true, "min": 1, "max": {}}}"#, extent.min(128))
                };
                let count = BUFFER_ELEMENTS * (element / dtype.size() as u64).max(1);
                (String::new(), format!(r#""dtype": "{dtype}", "count": {count}, {init}"#))
            }
            _ => (String::new(), format!(r#""size": {}"#, BUFFER_ELEMENTS * element)),
        };
        self.buffers.push(format!(r#"{{"name": {name}, "type": "{role}"{image}}}"#));
        self.bindings.push(format!(r#"{{"name": {name}, {data}}}"#));
    }

    pub fn recipe(&self, program: &str, options: &str) -> String {
        let (program, options) = (quoted(program), quoted(options));
        let (buffers, kernels, runs) = (list(&self.buffers, 4), list(&self.kernels, 4), list(&self.runs, 4));
        format!(
            r#"{{
  "$schema": "recipe.schema.json",
  "comment": "The sizes and constants are guesses. Set your own.",
  "header": {{"programs": [{program}], "options": {options}}},
  "resources": {{
    "buffers": {buffers},
    "kernels": {kernels}
  }},
  "execution": {{
    "runs": {runs}
  }}
}}
"#
        )
    }

    pub fn profile(&self) -> String {
        let bindings = list(&self.bindings, 2);
        format!(
            r#"{{
  "$schema": "profile.schema.json",
  "comment": "To check a result, give its binding a `validate`, and put an execution of that mode first.",
  "bindings": {bindings},
  "executions": [
    {{"mode": "latency", "iterations": 10, "warmup": 1}}
  ]
}}
"#
        )
    }
}

fn constant(parameter: &Parameter, extent: u64) -> String {
    let Some(dtype) = Dtype::of(parameter) else {
        return format!(r#""type": "bytes", "value": "{}""#, "00".repeat(parameter.size.unwrap_or(4) as usize));
    };
    let number =
        if dtype.is_float() { "1.0".to_owned() } else { i128::from(extent).min(dtype.range().end - 1).to_string() };
    let value =
        parameter.lanes.map_or(number.clone(), |lanes| format!("[{}]", vec![number; lanes as usize].join(", ")));
    format!(r#""type": "{dtype}", "value": {value}"#)
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// One entry a line, in brackets that close at column `indent`.
fn list(entries: &[String], indent: usize) -> String {
    if entries.is_empty() {
        return "[]".to_owned();
    }
    let margin = " ".repeat(indent);
    format!("[\n{margin}  {}\n{margin}]", entries.join(&format!(",\n{margin}  ")))
}
