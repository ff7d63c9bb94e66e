//! A document's text, and places in it.

use std::fmt::{self, Display};
use std::path::Path;

use super::tree::Tree;
use super::{decode, place};
use crate::error::refuse;
use crate::{Error, Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DocumentKind {
    Recipe,
    Profile,
    Script,
}

impl Display for DocumentKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Recipe => "recipe",
            Self::Profile => "profile",
            Self::Script => "script",
        })
    }
}

/// The text of a document, and the name by which messages call it.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
}

impl Source {
    /// A document held in memory, in any Unicode encoding.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let (name, bytes) = (name.into(), bytes.into());
        if bytes.len() as u64 > limits::DOCUMENT_BYTES {
            refuse!("{name} is larger than the limit of {} MiB", limits::DOCUMENT_BYTES >> 20);
        }
        let text = decode::text(bytes).map_err(|error| error.about(&name))?;
        Ok(Self { name, text })
    }

    /// Reads a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::new(path.display().to_string(), crate::files::read(path, limits::DOCUMENT_BYTES)?)
    }

    /// Stands for a document that was built in memory and has no text.
    pub fn unwritten(name: impl Into<String>) -> Self {
        Self { name: name.into(), text: String::new() }
    }

    pub fn is_written(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the top-level keys say that this is, if they say.
    pub fn kind(&self) -> Result<Option<DocumentKind>> {
        let tree = self.parse()?;
        let top = tree.root();
        let has = |key| top.get(key).is_some();
        let has_runs = top.get("execution").is_some_and(|execution| execution.get("runs").is_some());
        let signs = [
            (DocumentKind::Recipe, has("header") || has("resources") || has_runs),
            (DocumentKind::Script, has("jobs")),
            (DocumentKind::Profile, ["bindings", "execution", "executions", "qos", "dtrace"].into_iter().any(has)),
        ];
        Ok(signs.into_iter().find_map(|(kind, seen)| seen.then_some(kind)))
    }

    /// `FILE:LINE:COLUMN: PATH`, for a path such as `bindings[2].init`. Parses the text again, so it is for messages.
    pub fn place(&self, path: impl Display) -> String {
        let path = path.to_string();
        match self.parse() {
            Ok(tree) => format!("{}: {path}", self.position(place::offset_of(tree.root(), &path))),
            Err(_) => self.name.clone(),
        }
    }

    pub(super) fn position(&self, offset: usize) -> String {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        format!("{}:{}:{}", self.name, before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }

    pub(super) fn parse(&self) -> Result<Tree<'_>> {
        match Tree::parse(&self.text) {
            Ok(tree) => tree.ok_or_else(|| Error::input(format!("{}: the file is empty", self.name))),
            Err(fault) => {
                let start = self.text.floor_char_boundary(fault.offset.unwrap_or(0));
                let near: String = self.text[start..].chars().take_while(|c| !c.is_control()).take(24).collect();
                let near = if near.is_empty() { near } else { format!(", at `{near}`") };
                refuse!("{}: not valid JSON: {fault}{near}", self.position(start))
            }
        }
    }
}
