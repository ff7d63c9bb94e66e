//! Errors and warnings about a document, each with its place.

use std::fmt::Display;

use serde::de::DeserializeOwned;

use super::{DocumentKind, Source, keys, node, place};
use crate::error::refuse;
use crate::{Dialect, Error, Result};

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
        let tree = source.parse()?;
        let describe = |offset: usize, message: &str| match place::path_to(tree.root(), offset) {
            path if path.is_empty() => format!("{}: {message}", source.position(offset)),
            path => format!("{}: {path}: {message}", source.position(offset)),
        };
        let keys = keys::Keys::new(self.dialect);
        let value = node::Node::new(tree.root(), &keys).read();
        let value = value.map_err(|fault| Error::input(describe(fault.offset.unwrap_or(0), &fault.message)))?;
        for (offset, message) in keys.into_warnings() {
            self.add(|| describe(offset, &message));
        }
        Ok(value)
    }

    /// Deserialises a document of this `kind`. One of another kind reads badly, and is best told so.
    pub fn read_as<T: DeserializeOwned>(&mut self, kind: DocumentKind) -> Result<T> {
        let document = self.read();
        if (document.is_err() || !self.warnings.is_empty())
            && let Some(found) = self.source.kind()?.filter(|&found| found != kind)
        {
            refuse!("{}: this is a {found}, where a {kind} was expected", self.source.name());
        }
        document
    }

    pub fn error(&self, path: impl Display, message: impl Display) -> Error {
        Error::input(format!("{}: {message}", self.source.place(path)))
    }

    pub fn warn(&mut self, path: impl Display, message: impl Display) {
        let source = self.source;
        self.add(|| format!("{}: {message}", source.place(path)));
    }

    /// A mistake that `xrt-runner` lets pass: a warning in its dialect, and an error in ours.
    pub fn lapse(&mut self, path: impl Display, message: impl Display) -> Result<()> {
        match self.dialect {
            Dialect::Kernmux => return Err(self.error(path, message)),
            Dialect::XrtRunner => self.warn(path, message),
        }
        Ok(())
    }

    pub fn into_warnings(mut self) -> Vec<String> {
        if self.unsaid > 0 {
            self.warnings.push(format!("{}: {} more warnings are not shown", self.source.name(), self.unsaid));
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
