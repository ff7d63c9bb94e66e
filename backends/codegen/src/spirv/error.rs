//! Why a module was refused.

use spirv::Op;

/// A refusal of a SPIR-V module. The text names the cause; the caller adds the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The bytes are something else altogether.
    #[error("not a SPIR-V module: {0}")]
    NotSpirv(String),
    /// The module ends early.
    #[error("truncated SPIR-V module: {0}")]
    Truncated(String),
    /// The module is meant for another kind of device.
    #[error("foreign SPIR-V module: {0}")]
    Foreign(String),
    /// The module is valid, and uses something that this compiler lacks.
    #[error("unsupported SPIR-V: {0}")]
    Unsupported(String),
    /// The module breaks the rules of the format.
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    /// A value given for a specialisation constant does not fit the module.
    #[error("specialisation constant {id}: {cause}")]
    SpecConstant {
        /// The constant's `SpecId`.
        id: u32,
        /// What is wrong with the value.
        cause: String,
    },
}

impl Error {
    /// Adds the instruction at fault, with the offset that `spirv-dis --offsets` shows for it.
    pub(super) fn at(self, op: Op, offset: usize) -> Self {
        let placed = |cause| format!("{cause} (Op{op:?} at byte {offset:#x})");
        match self {
            Self::Unsupported(cause) => Self::Unsupported(placed(cause)),
            Self::Invalid(cause) => Self::Invalid(placed(cause)),
            other => other,
        }
    }
}

pub(super) type Result<T> = std::result::Result<T, Error>;

macro_rules! invalid {
    ($($text:tt)*) => { $crate::spirv::error::Error::Invalid(format!($($text)*)) };
}

macro_rules! unsupported {
    ($($text:tt)*) => { $crate::spirv::error::Error::Unsupported(format!($($text)*)) };
}

pub(super) use {invalid, unsupported};
