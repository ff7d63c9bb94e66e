//! Settings that matter to some backends only. A backend ignores those that mean nothing on its device.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::More;

/// For loading an executable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExecutableOptions {
    /// The quality of service asked of a hardware context.
    pub qos: BTreeMap<String, u32>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// For a command list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListOptions {
    /// Record when each command runs, for `read_spans`.
    pub timed: bool,
    /// In a timed list, also keep up to this many of each run's events, for `read_events`. A backend may keep fewer.
    pub event_limit: u64,
    /// Spin while waiting, and never sleep.
    pub poll: bool,
    /// Send this many launches or more as one batch; 0 is never, and `None` leaves it to the backend.
    pub batch_threshold: Option<u64>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// For one launch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchOptions {
    /// What to call the launch in messages.
    pub label: Option<String>,
    /// A firmware trace script to attach.
    pub trace_script: Option<PathBuf>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}
