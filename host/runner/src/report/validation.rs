//! What the checks found.

use std::fmt;

use serde::Serialize;

/// The result of all checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// The overall result.
    pub status: Status,
    /// The first failure of each buffer in each execution.
    pub failures: Vec<Failure>,
}

/// Whether the outputs were right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "the report's format has these three")]
pub enum Status {
    /// Nothing was checked.
    #[default]
    None,
    /// Every check passed.
    Passed,
    /// A check failed.
    Failed,
}

/// A buffer that differs from its reference. `Display` gives the message for people.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The buffer's name.
    pub buffer: String,
    /// The execution's name.
    pub execution: String,
    /// The iteration after which it was checked, from 0 and not counting warm-up.
    pub iteration: u64,
    /// How many elements differ.
    pub mismatches: u64,
    /// How many elements were compared.
    pub compared: u64,
    /// The first element that differs, counted from the buffer's start.
    pub first_index: u64,
    /// The first element that differs.
    pub first: Difference,
    /// The element that differs most.
    pub worst: Difference,
}

/// One wrong element. The values are text, so that 64-bit integers and NaN survive JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Its index, counted from the buffer's start.
    pub index: u64,
    /// The value in the buffer.
    pub got: String,
    /// The value in the reference.
    pub want: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { buffer, execution, iteration, mismatches, compared, .. } = self;
        write!(f, "buffer `{buffer}` is wrong in execution `{execution}`, iteration {iteration}: ")?;
        write!(f, "{mismatches} of {compared} elements differ")?;
        for (label, Difference { index, got, want }) in [("first", &self.first), ("worst", &self.worst)] {
            write!(f, "\n  {label}: {buffer}[{index}] is {got}, expected {want}")?;
        }
        Ok(())
    }
}
