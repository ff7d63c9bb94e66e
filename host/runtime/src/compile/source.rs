//! The inputs of a program, and how their formats are told.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernmux_abi::json::{More, format};

use super::kmx;
use crate::error::listed;
use crate::files::read_bounded;
use crate::{Error, Result};

/// The format of a [`Kmx`](crate::Kmx) file.
pub const KMX_FORMAT: &str = "kmx";

const MAGIC_NUMBERS: &[(&[u8], &str)] = &[
    (kmx::MAGIC, KMX_FORMAT),
    (b"\x03\x02\x23\x07", format::SPIRV),
    (b"\x07\x23\x02\x03", format::SPIRV),
    (b"BC\xc0\xde", format::LLVM),
    (b"\xde\xc0\x17\x0b", format::LLVM),
    (b"\x7fELF", format::BINARY),
];

const EXTENSIONS: &[(&[&str], &str)] = &[
    (&["cl", "ocl", "clc", "c"], format::OPENCL_C),
    (&["spv", "spirv"], format::SPIRV),
    (&["bc"], format::LLVM),
    (&["cpp", "cc", "cxx", "cm"], format::CM),
    (&["cu"], format::CUDA),
    (&["ptx"], format::PTX),
    (&["kmx"], KMX_FORMAT),
];

/// Source text, a module or a binary.
#[derive(Clone)]
pub struct Source {
    /// Its name in messages.
    pub name: String,
    /// One of [`format`](mod@format)'s names, [`KMX_FORMAT`], or a vendor's.
    pub format: String,
    /// Its contents.
    pub bytes: Arc<[u8]>,
    /// Where `#include "..."` looks first.
    pub folder: Option<PathBuf>,
    #[doc(hidden)]
    pub _more: More,
}

impl Source {
    /// The longest file that [`read`](Self::read) takes.
    pub const MAX_BYTES: u64 = 2 << 30;

    /// An input whose format is told by its first bytes, or else by the extension of `name`. Anything else is taken
    /// for a device's own binary, unless its plugin [recognises](crate::Plugin::recognise) it.
    pub fn new(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        let (name, bytes) = (name.into(), bytes.as_ref());
        let format = format_of(&name, bytes);
        Self::with_format(name, format, bytes)
    }

    /// An input whose format is known.
    pub fn with_format(name: impl Into<String>, format: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { name: name.into(), format: format.to_owned(), bytes: bytes.into(), folder: None, _more: More::default() }
    }

    /// Reads a file, whose includes are looked for beside it.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_bounded(path, Self::MAX_BYTES)?;
        let folder = std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned()));
        Ok(Self { folder, ..Self::new(path.display().to_string(), bytes) })
    }

    /// Whether it is in some device's own format, which a plugin may [claim](crate::Registry::claimant).
    pub fn is_native(&self) -> bool {
        self.format == format::BINARY
    }

    /// Its extension, if it counts as a binary only because nothing else is known of it.
    pub(super) fn unknown_extension(&self) -> Option<String> {
        extension(&self.name).filter(|_| self.is_native() && by_magic(&self.bytes).is_none())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Source({}: {} bytes of {})", self.name, self.bytes.len(), self.format)
    }
}

fn format_of(name: &str, bytes: &[u8]) -> &'static str {
    let extension = extension(name).unwrap_or_default();
    let by_name = EXTENSIONS.iter().find(|(names, _)| names.contains(&extension.as_str())).map(|&(_, format)| format);
    by_magic(bytes).or(by_name).unwrap_or(format::BINARY)
}

fn by_magic(bytes: &[u8]) -> Option<&'static str> {
    MAGIC_NUMBERS.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|&(_, format)| format)
}

fn extension(name: &str) -> Option<String> {
    Some(Path::new(name).extension()?.to_string_lossy().to_lowercase())
}

pub(super) fn names(sources: &[Source]) -> String {
    listed(sources.iter().map(|source| &source.name))
}

/// Puts the names of `sources` before an error, unless it has one of them already, as a build log does.
pub(super) fn blame(sources: &[Source]) -> impl Fn(Error) -> Error {
    move |cause| match sources.iter().any(|source| cause.to_string().contains(&source.name)) {
        true => cause,
        false => cause.about(names(sources)),
    }
}
