//! Durations, as the report gives them.

use serde::Serialize;

/// The distribution of one duration. The count, extremes and mean cover every sample; the quantiles come from
/// [`kept_ns`](Self::kept_ns).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// How many were measured.
    pub samples: u64,
    /// The shortest.
    pub min_ns: u64,
    /// The lower quartile.
    pub p25_ns: u64,
    /// The median.
    pub median_ns: u64,
    /// The mean.
    pub mean_ns: u64,
    /// The upper quartile.
    pub p75_ns: u64,
    /// The 99th percentile.
    pub p99_ns: u64,
    /// The longest.
    pub max_ns: u64,
    /// All samples, or a uniform draw from them on a long run, in ascending order. Not in the JSON.
    #[serde(skip)]
    pub kept_ns: Vec<u64>,
}

/// The figures of one run of the recipe. Each is `None` where the device cannot measure it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Layer {
    /// The run's position in the recipe.
    pub index: usize,
    /// The run's name, or its kernel's.
    pub name: String,
    /// The median duration.
    pub median_ns: Option<u64>,
    /// The whole distribution of the duration.
    pub timing: Option<Timing>,
    /// The median count of cycles.
    pub cycles: Option<u64>,
    /// Bytes moved into the device's own memory.
    pub data_inbound: Option<u64>,
    /// Bytes moved out of the device's own memory.
    pub data_outbound: Option<u64>,
    /// The clock that gave the duration.
    pub clock: Option<String>,
    /// The counter that gave the cycles.
    pub cycle_counter: Option<String>,
}
