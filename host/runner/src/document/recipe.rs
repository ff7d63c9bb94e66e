//! The recipe: a graph of kernel runs.

use std::collections::BTreeMap;
use std::fmt;

use schemars::{JsonSchema, Schema, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

use super::{Image, Sampler};
use crate::data::Number;

/// A graph of kernel runs, and the programs and buffers that they use.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Recipe {
    /// Not read.
    #[expect(dead_code, reason = "accepted, as XRT accepts it")]
    pub version: Option<String>,
    /// The programs of a recipe that has one context.
    pub header: Option<Header>,
    /// What the runs refer to by name.
    pub resources: Resources,
    /// What to run.
    pub execution: Graph,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Header {
    /// An xclbin, which wins over `program` and `programs`.
    #[serde(alias = "xclbin_path")]
    pub xclbin: Option<String>,
    /// One program, loaded before `programs`.
    pub program: Option<Program>,
    /// Source files or binaries.
    pub programs: Vec<Program>,
    /// Compile options, split as a shell would.
    pub options: String,
}

/// A source file or a binary.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(transform = or_string)]
pub(crate) struct Program {
    /// The artifact's name.
    pub file: String,
    /// The only backend that uses this program.
    pub backend: Option<String>,
    /// Compile options for this program alone.
    #[serde(default)]
    pub options: String,
}

fn or_string(schema: &mut Schema) {
    *schema = json_schema!({"anyOf": [{"type": "string"}, schema.clone()]});
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Resources {
    /// Sets of programs, each loaded on one device.
    pub hwctxs: Vec<Context>,
    /// Buffers and images.
    pub buffers: Vec<Buffer>,
    /// Kernels.
    pub kernels: Vec<Kernel>,
    /// Functions in shared libraries, for runs with `"where": "cpu"`.
    pub cpus: Vec<Function>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Context {
    /// What `hwctx` keys call it.
    pub name: String,
    /// An xclbin, which wins over `programs`.
    pub xclbin: Option<String>,
    /// Source files or binaries.
    #[serde(default)]
    pub programs: Vec<Program>,
    /// Compile options, split as a shell would.
    #[serde(default)]
    pub options: String,
    /// Settings for the backend. By default, the profile's.
    #[serde(alias = "cfg")]
    pub qos: Option<BTreeMap<String, u32>>,
    /// `BACKEND[:INDEX or part of the name]`. By default, the job's device.
    pub device: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Buffer {
    /// What runs and bindings call it.
    pub name: String,
    /// Its role.
    #[serde(rename = "type")]
    pub kind: BufferKind,
    /// In bytes. A binding must agree with it.
    pub size: Option<u64>,
    /// The context of a `debug` buffer.
    pub hwctx: Option<String>,
    /// Makes it an image.
    pub image: Option<Image>,
    /// `shared` gives it one address on the host and the device, so that it can hold pointers.
    #[serde(default)]
    pub memory: Memory,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BufferKind {
    Input,
    Output,
    #[default]
    Inout,
    Weight,
    Internal,
    Spill,
    Unknown,
    Debug,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Memory {
    #[default]
    Device,
    Shared,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Kernel {
    /// What runs call it.
    pub name: String,
    /// Its name in the program. By default, `name`.
    #[serde(alias = "xclbin_kernel_name")]
    pub instance: Option<String>,
    /// An ELF file of NPU control code.
    pub ctrlcode: Option<String>,
    /// Its context, if there are several.
    pub hwctx: Option<String>,
    /// It is one of the device's built-in kernels, and needs no program.
    #[serde(default)]
    pub builtin: bool,
    /// Not read.
    #[expect(dead_code, reason = "accepted, as XRT accepts it")]
    pub numargs: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct Function {
    /// The exported symbol.
    pub name: String,
    /// `a/b` means the artifact `a/libb.so`.
    #[serde(alias = "library_path")]
    pub library_name: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Graph {
    /// The runs of one iteration, in order.
    pub runs: Vec<Run>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Run {
    /// The kernel to run. By default, `name`.
    pub kernel: Option<String>,
    /// The run's label.
    pub name: Option<String>,
    /// `cpu` runs the function `name` of `resources.cpus`.
    #[serde(rename = "where")]
    pub place: Option<String>,
    /// The number of work-items, in 1 to 3 dimensions.
    pub global: Option<Vec<u64>>,
    /// The size of a work-group, which divides `global`. By default the backend chooses.
    pub local: Option<Vec<u64>>,
    /// The first global id.
    pub offset: Option<Vec<u64>>,
    /// Buffers, images, samplers, local memory and null pointers.
    pub arguments: Vec<Argument>,
    /// Arguments passed by value.
    pub constants: Vec<Constant>,
}

/// Has one of `name`, `local`, `null` and `sampler`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Argument {
    /// The parameter's position, from 0.
    pub argidx: u32,
    /// A buffer or an image.
    pub name: Option<String>,
    /// Passes only this many bytes of the buffer.
    #[serde(default)]
    pub size: u64,
    /// Where those bytes start.
    #[serde(default)]
    pub offset: u64,
    /// Bytes of local memory for each work-group.
    pub local: Option<u64>,
    /// A null pointer.
    #[serde(default)]
    pub null: bool,
    /// A sampler.
    pub sampler: Option<Sampler>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Constant {
    /// The parameter's position, from 0.
    pub argidx: u32,
    /// `int`, which fits any integer parameter; a dtype; `bytes`, for a struct; or `string`, for a CPU function.
    #[serde(rename = "type")]
    pub kind: String,
    /// A number, a list of numbers for a vector, hex digits for `bytes`, or text for `string`.
    pub value: Literal,
}

#[derive(Debug, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum Literal {
    Number(Number),
    Text(String),
    List(Vec<Number>),
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LiteralVisitor)
    }
}

struct LiteralVisitor;

impl<'de> de::Visitor<'de> for LiteralVisitor {
    type Value = Literal;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a string or a list of numbers")
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Literal, E> {
        self.visit_i128(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Literal, E> {
        self.visit_i128(value.into())
    }

    fn visit_i128<E>(self, value: i128) -> Result<Literal, E> {
        Ok(Literal::Number(Number::Integer(value)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Literal, E> {
        Ok(Literal::Number(Number::Real(value)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Literal, E> {
        Ok(Literal::Text(text.to_owned()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Literal, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Literal::List)
    }
}
