//! Where a profiler's figures come from.

use serde::{Deserialize, Serialize};

use super::More;

/// The clock or counter behind each figure, for people to read. A metric without one is not measured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MetricSources {
    /// Behind every [`Time`](crate::Time).
    pub time: String,
    /// Behind [`Metric::CYCLES`](crate::Metric::CYCLES).
    pub cycles: Option<String>,
    /// Behind [`Metric::DATA_INBOUND`](crate::Metric::DATA_INBOUND).
    pub data_inbound: Option<String>,
    /// Behind [`Metric::DATA_OUTBOUND`](crate::Metric::DATA_OUTBOUND).
    pub data_outbound: Option<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}
