//! How a plugin fails.

use std::fmt::Display;

use kernmux_abi::Status;

/// The result of a plugin's work.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A status for the host's logic, and a message for its user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What kind of failure it is.
    pub status: Status,
    /// The cause, with the actual values, and what to do about it.
    pub message: String,
}

macro_rules! constructors {
    ($($name:ident => $status:ident,)*) => {$(
        #[doc = concat!("An error with [`Status::", stringify!($status), "`].")]
        pub fn $name(message: impl Into<String>) -> Error {
            Error { status: Status::$status, message: message.into() }
        }
    )*};
}

impl Error {
    constructors! {
        failed => FAILED,
        invalid_value => INVALID_VALUE,
        out_of_memory => OUT_OF_MEMORY,
        unsupported => UNSUPPORTED,
        invalid_binary => INVALID_BINARY,
        missing_kernel => MISSING_KERNEL,
        compile_failed => COMPILE_FAILED,
        unavailable => UNAVAILABLE,
        device_lost => DEVICE_LOST,
    }

    /// The same error with `subject: ` before its message.
    pub fn about(self, subject: impl Display) -> Error {
        Error { message: format!("{subject}: {self}"), ..self }
    }

    /// The same error, followed by a driver's log if that says anything.
    pub fn with_log(self, log: &str) -> Error {
        Error { message: format!("{self}\n{log}").trim_end().to_owned(), ..self }
    }
}
