//! A device's running totals and clock. What each command cost is read from its command buffer.

use kernmux_abi::json::MetricSources;
use kernmux_abi::{Measurement, Metric, ProfilerV1, Time};

use crate::call::{REQUIRED, receive};
use crate::{Device, ErrorKind, Result};

/// The profiler of an open device.
#[derive(Clone)]
pub struct Profiler {
    device: Device,
    table: &'static ProfilerV1,
}

impl Device {
    /// Its profiler, if its backend has one.
    pub fn profiler(&self) -> Option<Profiler> {
        self.plugin().tables().profiler.map(|table| Profiler { device: self.clone(), table })
    }
}

impl Profiler {
    /// Which clock or counter gives each figure.
    pub fn sources(&self) -> Result<MetricSources> {
        let sources = self.table.sources.expect(REQUIRED);
        // SAFETY: the device is open, and both sinks outlive the call.
        receive(|out| self.device.call(|device, error| unsafe { sources(device, out, error) }))
    }

    /// The running total of `metric`, or `None` if the device cannot measure it.
    pub fn metric(&self, metric: Metric) -> Result<Option<Measurement>> {
        let (get, mut measurement) = (self.table.get_metric.expect(REQUIRED), Measurement::default());
        // SAFETY: the device is open, and `measurement` is writable.
        match self.device.call(|device, error| unsafe { get(device, metric, &mut measurement, error) }) {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(None),
            outcome => outcome.map(|()| Some(measurement)),
        }
    }

    /// Reads the clock.
    pub fn time(&self) -> Time {
        // SAFETY: the device is open.
        unsafe { self.table.get_time.expect(REQUIRED)(self.device.raw()) }
    }

    /// The whole microseconds between two of its readings; 0 if `end` is the earlier.
    pub fn interval_usec(&self, start: Time, end: Time) -> u64 {
        // SAFETY: the device is open.
        unsafe { self.table.interval_usec.expect(REQUIRED)(self.device.raw(), start, end) }
    }
}
