//! Turns `--arg` and `--expect` into the entries of a recipe and a profile.

use std::path::Path;

use kernmux_runtime::json::{Parameter, ParameterKind, Signature};

use super::parameter_name;
use crate::data::{Dtype, Number};
use crate::document::{Argument, Binding, Buffer, BufferKind, Constant, Init, Literal, Run, Validate};
use crate::error::refuse;
use crate::{Artifacts, Error, Result, spelling};

/// The arguments of one kernel so far.
pub(super) struct Given<'a> {
    signature: &'a Signature,
    pub run: Run,
    pub buffers: Vec<Buffer>,
    pub bindings: Vec<Binding>,
    pub artifacts: Artifacts,
}

impl<'a> Given<'a> {
    pub fn new(signature: &'a Signature, artifacts: Artifacts) -> Self {
        Self { signature, run: Run::default(), buffers: Vec::new(), bindings: Vec::new(), artifacts }
    }

    /// Takes one value for each parameter.
    pub fn take_all(&mut self, arguments: &[(String, String)]) -> Result<()> {
        let mut given = vec![false; self.signature.parameters.len()];
        for (name, value) in arguments {
            let taken = self.index(name).and_then(|index| match std::mem::replace(&mut given[index], true) {
                true => refuse!("this parameter already has a value"),
                false => self.take(index, value),
            });
            taken.map_err(|error| error.about(format_args!("--arg {name}={value}")))?;
        }
        let describe = |index: usize| {
            let parameter = &self.signature.parameters[index];
            format!(
                "\n  --arg {}=...  ({}: {})",
                parameter_name(self.signature, index),
                parameter.type_name,
                forms(parameter)
            )
        };
        let missing: String = (0..given.len()).filter(|&index| !given[index]).map(describe).collect();
        if !missing.is_empty() {
            refuse!("kernel `{}` also needs{missing}", self.signature.name);
        }
        Ok(())
    }

    pub fn expect(&mut self, name: &str, golden: &Path, tolerance: Validate) -> Result<()> {
        let (name, file) = (parameter_name(self.signature, self.index(name)?), self.file(golden));
        let Some(binding) = self.bindings.iter_mut().find(|binding| binding.name == name) else {
            refuse!("`{name}` is not a buffer")
        };
        if binding.validate.replace(Validate { file: Some(file), whole_file: true, ..tolerance }).is_some() {
            refuse!("`{name}` already has a file to equal");
        }
        Ok(())
    }

    fn index(&self, name: &str) -> Result<usize> {
        let parameters = &self.signature.parameters;
        let found = parameters.iter().position(|parameter| parameter.name == name);
        found.or_else(|| name.parse().ok().filter(|&index| index < parameters.len())).ok_or_else(|| {
            let names: Vec<_> = (0..parameters.len()).map(|index| parameter_name(self.signature, index)).collect();
            let choices = spelling::choices(name, names.iter().map(String::as_str));
            Error::input(format!("kernel `{}` has no parameter `{name}`; {choices}", self.signature.name))
        })
    }

    fn take(&mut self, index: usize, value: &str) -> Result<()> {
        let (parameter, argidx) = (&self.signature.parameters[index], index as u32);
        match (parameter.kind, value.split_once(':')) {
            (ParameterKind::Value, Some(("bytes", digits))) => {
                self.run.constants.push(Constant {
                    argidx,
                    kind: "bytes".to_owned(),
                    value: Literal::Text(digits.to_owned()),
                });
            }
            (ParameterKind::Value, None) if parameter.scalar.is_some() => {
                self.run.constants.push(constant(argidx, parameter, value)?)
            }
            (ParameterKind::Local, Some(("local", bytes))) => {
                self.run.arguments.push(Argument { argidx, local: Some(count(bytes)?), ..Default::default() });
            }
            (ParameterKind::Buffer, _) if value == "null" => {
                self.run.arguments.push(Argument { argidx, null: true, ..Default::default() })
            }
            (ParameterKind::Buffer, Some((way @ ("zeros" | "random"), elements))) => {
                // An element is what the pointer points at: a number, a vector or a struct.
                let width = parameter.size.or(parameter.scalar.map(|scalar| scalar.bytes() as u64)).unwrap_or(1);
                let init = (way == "random").then(|| Init { random: true, ..Default::default() });
                self.buffer(index, Some(count(elements)?.saturating_mul(width)), init);
            }
            (ParameterKind::Buffer, _) if Path::new(value).exists() || crate::data::npy::is_npy(value) => {
                let file = Some(self.file(Path::new(value)));
                self.buffer(index, None, Some(Init { file, ..Default::default() }));
            }
            (ParameterKind::Buffer, None) => {
                refuse!(
                    "there is no such file; `{} {}` takes {}",
                    parameter.type_name,
                    parameter.name,
                    forms(parameter)
                )
            }
            _ => refuse!("`{} {}` takes {}", parameter.type_name, parameter.name, forms(parameter)),
        }
        Ok(())
    }

    fn buffer(&mut self, index: usize, size: Option<u64>, init: Option<Init>) {
        let (name, parameter) = (parameter_name(self.signature, index), &self.signature.parameters[index]);
        let kind = if parameter.read_only { BufferKind::Input } else { BufferKind::Inout };
        self.run.arguments.push(Argument { argidx: index as u32, name: Some(name.clone()), ..Default::default() });
        self.buffers.push(Buffer { name: name.clone(), kind, ..Default::default() });
        self.bindings.push(Binding { name, size, dtype: Dtype::of(parameter), init, ..Default::default() });
    }

    /// A file from the command line is relative to the current folder, and may be anywhere.
    fn file(&mut self, path: &Path) -> String {
        let name = path.display().to_string();
        self.artifacts = std::mem::take(&mut self.artifacts).with_file(&name, path);
        name
    }
}

/// How a value for `parameter` is written.
fn forms(parameter: &Parameter) -> &'static str {
    match (parameter.kind, parameter.scalar, parameter.lanes) {
        (ParameterKind::Buffer, ..) => "FILE.npy, a file of raw bytes, zeros:COUNT, random:COUNT or null",
        (ParameterKind::Local, ..) => "local:BYTES",
        (ParameterKind::Value, Some(_), None) => "a number",
        (ParameterKind::Value, Some(_), Some(_)) => "numbers with commas between them",
        (ParameterKind::Value, None, _) => "bytes:HEX",
        _ => "a value that only a recipe can give; `kernmux init` writes one",
    }
}

fn constant(argidx: u32, parameter: &Parameter, text: &str) -> Result<Constant> {
    let lanes = parameter.lanes.unwrap_or(1) as usize;
    let mut numbers = text.split(',').map(str::parse).collect::<Result<Vec<Number>, _>>().map_err(Error::input)?;
    if let [only] = numbers[..] {
        numbers.resize(lanes, only);
    }
    if numbers.len() != lanes {
        refuse!("`{} {}` holds {lanes} of these numbers, not {}", parameter.type_name, parameter.name, numbers.len());
    }
    let dtype = Dtype::of(parameter).unwrap_or(Dtype::I32);
    // A lone integer stays an `int`, which also fits a parameter whose sign is not known.
    let is_int = lanes == 1 && !dtype.is_float() && numbers[0].whole().is_some();
    if !is_int {
        dtype.encode(&numbers)?;
    }
    Ok(Constant { argidx, kind: if is_int { "int" } else { dtype.name() }.to_owned(), value: Literal::List(numbers) })
}

fn count(text: &str) -> Result<u64> {
    let count = text.parse().ok().and_then(Number::whole).and_then(|count| u64::try_from(count).ok());
    count.filter(|&count| count > 0).ok_or_else(|| Error::input(format!("`{text}` is not a whole number above 0")))
}
