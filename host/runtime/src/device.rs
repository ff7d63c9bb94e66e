//! An open device. The objects that it makes add their own constructors to it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use kernmux_abi::json::DeviceInfo;
use kernmux_abi::{Handle, RuntimeV1, Sink, Status};

use crate::call::{REQUIRED, Raw, call};
use crate::error::{ensure, error};
use crate::memory::Hazards;
use crate::queue::Workers;
use crate::{Error, ErrorKind, Plugin, Registry, Result};

/// An open device, from [`Registry::device`]. It closes when its last clone and its last object are dropped.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    registry: Registry,
    plugin: Plugin,
    index: usize,
    info: DeviceInfo,
    table: &'static RuntimeV1,
    raw: Raw,
    /// The failure that ended the device's work.
    lost: OnceLock<Error>,
    hazards: Hazards,
    workers: Workers,
}

impl Device {
    pub(crate) fn open(registry: &Registry, plugin: &Plugin, index: usize) -> Result<Self> {
        let info = plugin.devices()?[index].clone();
        let table = plugin.tables().runtime.expect("a plugin with devices has a runtime table");
        let mut raw = Raw::NULL;
        // SAFETY: the index is in the plugin's list.
        call(|error| unsafe { table.open_device.expect(REQUIRED)(index as u32, &mut raw.0, error) })
            .map_err(|cause| cause.about(format_args!("cannot open {}:{index}", plugin.name())))?;
        let (registry, plugin, (lost, hazards, workers)) = (registry.clone(), plugin.clone(), Default::default());
        Ok(Self(Arc::new(Inner { registry, plugin, index, info, table, raw, lost, hazards, workers })))
    }

    /// What it is, and what it can do.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Its backend.
    pub fn plugin(&self) -> &Plugin {
        &self.0.plugin
    }

    /// Its place among its backend's devices.
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// The registry that it came from.
    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    /// Whether it has failed for good. Its objects can then only be dropped.
    pub fn is_lost(&self) -> bool {
        self.0.lost.get().is_some()
    }

    pub(crate) fn table(&self) -> &'static RuntimeV1 {
        self.0.table
    }

    pub(crate) fn raw(&self) -> Handle {
        self.0.raw.0
    }

    pub(crate) fn hazards(&self) -> &Hazards {
        &self.0.hazards
    }

    pub(crate) fn workers(&self) -> &Workers {
        &self.0.workers
    }

    /// Calls an entry with this device's handle and an error sink, unless the device is lost.
    #[inline]
    pub(crate) fn call(&self, entry: impl FnOnce(Handle, Sink) -> Status) -> Result<()> {
        match self.0.lost.get() {
            Some(cause) => Err(error!(DeviceLost, "{self} was lost earlier: {cause}")),
            None => self.call_even_if_lost(entry),
        }
    }

    /// For a wait, which must reach the backend to end the flight.
    #[inline]
    pub(crate) fn call_even_if_lost(&self, entry: impl FnOnce(Handle, Sink) -> Status) -> Result<()> {
        call(|error| entry(self.raw(), error)).inspect_err(|failure| {
            if failure.kind() == ErrorKind::DeviceLost {
                self.0.lost.get_or_init(|| failure.clone());
            }
        })
    }

    /// Checks that an object, which `owner` made, is this device's.
    pub(crate) fn check_owns(&self, owner: &Device, what: &str) -> Result<()> {
        ensure!(self == owner, InvalidValue, "the {what} belongs to another open device, {owner}");
        Ok(())
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let Some(close) = self.table.close_device {
            // SAFETY: every object of the device holds it, so none is left.
            unsafe { close(self.raw.0) }
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The selector that names it, such as `cpu:0`.
impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.plugin().name(), self.index())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
