//! The runtime's one error type.

use std::fmt::Display;

use kernmux_abi::Status;
use serde::{Deserialize, Serialize};

/// The result of a runtime call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, by what the caller can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is wrong, or the object is not in a state for the call.
    InvalidValue,
    /// The device or the compiler does not offer this.
    Unsupported,
    /// A binary is damaged, or is for another machine.
    InvalidBinary,
    /// No kernel has that name.
    MissingKernel,
    /// The program is wrong; the message is the build log.
    CompileFailed,
    /// A plugin, device, driver or tool is not there.
    Unavailable,
    /// The object is mapped or in flight. The call may work later.
    Busy,
    /// The device has no room.
    OutOfMemory,
    /// The device, its driver or a callback failed.
    Failed,
    /// The device can do no more work.
    DeviceLost,
}

impl ErrorKind {
    /// Whether the request was at fault, and not its execution.
    pub fn is_input(self) -> bool {
        !matches!(self, Self::Busy | Self::OutOfMemory | Self::Failed | Self::DeviceLost)
    }

    pub(crate) fn of(status: Status) -> Self {
        match status {
            Status::INVALID_VALUE => Self::InvalidValue,
            Status::OUT_OF_MEMORY => Self::OutOfMemory,
            Status::UNSUPPORTED => Self::Unsupported,
            Status::INVALID_BINARY => Self::InvalidBinary,
            Status::MISSING_KERNEL => Self::MissingKernel,
            Status::COMPILE_FAILED => Self::CompileFailed,
            Status::UNAVAILABLE => Self::Unavailable,
            Status::DEVICE_LOST => Self::DeviceLost,
            _ => Self::Failed,
        }
    }
}

/// A failure, with a message that gives its cause and the actual values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{}", .0.message)]
pub struct Error(Box<Failure>);

/// Boxed, so that a success on the launch path is one register and not a copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Failure {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// An error of the caller's own, as a callback returns.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Failure { kind, message: message.into() }))
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The same error with `subject: ` before its message.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self::new(self.kind(), format!("{subject}: {self}"))
    }
}

/// An [`Error`] of a kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)*))
    };
}

/// Returns an [`Error`] of a kind unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)*) => {
        if !$condition {
            return Err($crate::error::error!($kind, $($message)*));
        }
    };
}

pub(crate) use {ensure, error};

/// Names for a message: `a, b, c`, or `none`.
pub(crate) fn listed<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
