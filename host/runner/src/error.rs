//! The runner's one error type.

use serde::{Deserialize, Serialize};

/// What went wrong, by what the caller can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong: a document, a missing file or device, a compile error, an argument that does not fit.
    Input,
    /// The job was sound and did not finish: a fault, a timeout, a lost device, no memory.
    // A kind that a later release has stored reads as this too.
    #[serde(other)]
    Execution,
}

/// A failure, with a message that names the file, the place in it and the cause.
///
/// A failed validation is not an error: it is part of the [`Report`](crate::Report).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The result of a runner call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

#[doc(hidden)]
impl Error {
    /// An error in what the user supplied.
    pub fn input(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Input, message: message.into() }
    }

    /// A failure while running.
    pub fn execution(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Execution, message: message.into() }
    }

    /// The same error with `subject: ` before its message.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { kind: self.kind, message: format!("{subject}: {}", self.message) }
    }

    /// As [`about`](Self::about), unless the message starts with that place. A kernel file stands for its job's
    /// recipe, and a compiler has named it already.
    pub(crate) fn about_file(self, place: &str) -> Self {
        if self.message.starts_with(&format!("{place}:")) { self } else { self.about(place) }
    }
}

impl From<kernmux_runtime::Error> for Error {
    fn from(error: kernmux_runtime::Error) -> Self {
        let kind = if error.kind().is_input() { ErrorKind::Input } else { ErrorKind::Execution };
        Self { kind, message: error.to_string() }
    }
}

/// Returns an input error with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::input(format!($($message)*)))
    };
}
pub(crate) use refuse;
