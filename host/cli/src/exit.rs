//! Exit codes.

use std::process::ExitCode;

use kernmux_runner::{ErrorKind, Result};
use serde::{Deserialize, Serialize};

/// How a command ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Exit {
    Passed = 0,
    CheckFailed = 1,
    BadInput = 2,
    ExecutionFailed = 3,
}

impl Exit {
    pub fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::CheckFailed }
    }

    /// Prints the error, if there is one.
    pub fn from_result(result: Result<Self>) -> Self {
        result.unwrap_or_else(|error| {
            crate::console::error(&error);
            error.kind().into()
        })
    }

    /// The same, for the writing of an output.
    pub fn from_output(result: Result<()>) -> Self {
        Self::from_result(result.map(|()| Self::Passed))
    }
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Input => Self::BadInput,
            _ => Self::ExecutionFailed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
