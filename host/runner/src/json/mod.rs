//! Reads JSON as people save it, into any `serde` type, with messages that give the line.
//!
//! Accepted beyond strict JSON: any Unicode encoding, comments, trailing commas, quoted and hexadecimal numbers,
//! `null` for an absent key, and an object or a single value where a list belongs.

mod decode;
mod keys;
mod node;
mod place;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::path::Path;

use jsonc_parser::ast::Value;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::DeserializeOwned;

use crate::error::refuse;
use crate::{Dialect, Error, Result, limits};

/// Reads the file at `path` as a `T`, and returns it with the warnings it drew.
pub fn load<T: DeserializeOwned>(path: &Path, dialect: Dialect) -> Result<(T, Vec<String>)> {
    let source = Source::load(path)?;
    let mut remarks = Remarks::new(&source, dialect);
    let value = remarks.read()?;
    Ok((value, remarks.into_warnings()))
}

/// Reads a report back. It may come from a later release, so keys that `T` lacks are passed over in silence.
pub fn load_report<T: DeserializeOwned>(path: &Path) -> Result<T> {
    load(path, Dialect::XrtRunner).map(|(report, _)| report)
}

/// The three kinds of document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DocumentKind {
    /// A graph of runs.
    Recipe,
    /// Data, checks and iterations.
    Profile,
    /// A list of jobs.
    Script,
}

impl Display for DocumentKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["recipe", "profile", "script"][*self as usize])
    }
}

/// Tells which kind of document a file is, from its top-level keys. One that does not say is taken for a recipe.
pub fn kind_of(path: &Path) -> Result<DocumentKind> {
    Ok(Source::load(path)?.kind()?.unwrap_or(DocumentKind::Recipe))
}

/// The text of a document, and the name by which messages call it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// A document held in memory, in any Unicode encoding.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let name = name.into();
        let text = decode::text(bytes.into()).map_err(|error| error.about(&name))?;
        Ok(Self { name, text })
    }

    /// Reads a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::new(path.display().to_string(), crate::files::read(path, limits::DOCUMENT_BYTES)?)
    }

    /// Stands for a document that was built in memory and has no text.
    pub(crate) fn unwritten(name: impl Into<String>) -> Self {
        Self { name: name.into(), text: String::new() }
    }

    pub(crate) fn is_written(&self) -> bool {
        !self.text.is_empty()
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// What the top-level keys say that this is, if they say.
    pub(crate) fn kind(&self) -> Result<Option<DocumentKind>> {
        let Value::Object(top) = self.parse()? else { return Ok(None) };
        let has = |key| top.get(key).is_some();
        let has_runs = top.get_object("execution").is_some_and(|execution| execution.get("runs").is_some());
        let signs = [
            (DocumentKind::Recipe, has("header") || has("resources") || has_runs),
            (DocumentKind::Script, has("jobs")),
            (DocumentKind::Profile, ["bindings", "execution", "executions", "qos", "dtrace"].into_iter().any(has)),
        ];
        Ok(signs.into_iter().find_map(|(kind, seen)| seen.then_some(kind)))
    }

    /// `FILE:LINE:COLUMN: PATH`, for a path such as `bindings[2].init`. Parses the text again, so it is for messages.
    pub(crate) fn place(&self, path: impl Display) -> String {
        let path = path.to_string();
        match self.parse() {
            Ok(root) => format!("{}: {path}", self.position(place::offset_of(&root, &path))),
            Err(_) => self.name.clone(),
        }
    }

    fn position(&self, offset: usize) -> String {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        format!("{}:{}:{}", self.name, before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }

    fn parse(&self) -> Result<Value<'_>> {
        // A missing comma is more often a slip than a style: `[1 000]` must not become two numbers.
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        match jsonc_parser::parse_to_ast(&self.text, &CollectOptions::default(), &options) {
            Ok(parsed) => parsed.value.ok_or_else(|| Error::input(format!("{}: the file is empty", self.name))),
            Err(error) => {
                let start = self.text.floor_char_boundary(error.range().start);
                let near: String = self.text[start..].chars().take_while(|c| !c.is_control()).take(24).collect();
                let near = if near.is_empty() { near } else { format!(", at `{near}`") };
                refuse!("{}: not valid JSON: {}{near}", self.position(start), error.kind().to_string().to_lowercase())
            }
        }
    }
}

/// Collects what there is to say about one document.
pub(crate) struct Remarks<'a> {
    source: &'a Source,
    dialect: Dialect,
    warnings: Vec<String>,
    unsaid: usize,
}

impl<'a> Remarks<'a> {
    const MOST_WARNINGS: usize = 20;

    pub fn new(source: &'a Source, dialect: Dialect) -> Self {
        Self { source, dialect, warnings: Vec::new(), unsaid: 0 }
    }

    /// Deserialises the whole document.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        let source = self.source;
        let root = source.parse()?;
        let describe = |offset: usize, message: &str| match place::path_to(&root, offset) {
            path if path.is_empty() => format!("{}: {message}", source.position(offset)),
            path => format!("{}: {path}: {message}", source.position(offset)),
        };
        let keys = keys::Keys::new(self.dialect);
        let value = node::Node::new(&root, &keys).read();
        let value = value.map_err(|fault| Error::input(describe(fault.offset.unwrap_or(0), &fault.message)))?;
        for (offset, message) in keys.into_warnings() {
            self.add(|| describe(offset, &message));
        }
        Ok(value)
    }

    pub fn error(&self, path: impl Display, message: impl Display) -> Error {
        Error::input(format!("{}: {message}", self.source.place(path)))
    }

    pub fn warn(&mut self, path: impl Display, message: impl Display) {
        let source = self.source;
        self.add(|| format!("{}: {message}", source.place(path)));
    }

    /// A mistake that `xrt-runner` lets pass: a warning in its dialect, and an error in ours.
    pub fn object(&mut self, path: impl Display, message: impl Display) -> Result<()> {
        match self.dialect {
            Dialect::Kernmux => return Err(self.error(path, message)),
            Dialect::XrtRunner => self.warn(path, message),
        }
        Ok(())
    }

    pub fn into_warnings(mut self) -> Vec<String> {
        if self.unsaid > 0 {
            self.warnings.push(format!("{}: {} more warnings are not shown", self.source.name, self.unsaid));
        }
        self.warnings
    }

    fn add(&mut self, warning: impl FnOnce() -> String) {
        if self.warnings.len() < Self::MOST_WARNINGS {
            self.warnings.push(warning());
        } else {
            self.unsaid += 1;
        }
    }
}
