//! How a plugin and its host meet.

use std::ffi::c_void;

use abi_stable::StableAbi;
use abi_stable::type_layout::TypeLayout;

use crate::Bytes;

/// Changes only if the entry call itself has to.
pub const ABI_VERSION: u32 = 1;

/// The name of a plugin's [`EntryFn`].
pub const ENTRY_SYMBOL: &str = "kernmux_plugin_entry";

/// The name of a plugin's [`LayoutFn`]. Plugins in C leave it out, and are listed as unchecked.
pub const LAYOUT_SYMBOL: &str = "kernmux_plugin_layout_0_11";

/// Opens a plugin. It must be cheap, and start no driver. Both tables last as long as the process.
pub type EntryFn = unsafe extern "C" fn(host: *const HostV1) -> *const PluginV1;

/// The `abi_stable` layout of a table as the plugin was compiled, or null for an unknown id.
pub type LayoutFn = unsafe extern "C" fn(id: InterfaceId) -> *const TypeLayout;

/// Names a table.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct InterfaceId(pub u32);

impl InterfaceId {
    /// [`HostV1`]; for layout checks only.
    pub const HOST_V1: InterfaceId = InterfaceId(0);
    /// [`PluginV1`]; for layout checks only.
    pub const PLUGIN_V1: InterfaceId = InterfaceId(1);
    /// [`RuntimeV1`](crate::RuntimeV1).
    pub const RUNTIME_V1: InterfaceId = InterfaceId(2);
    /// [`CompilerV1`](crate::CompilerV1).
    pub const COMPILER_V1: InterfaceId = InterfaceId(3);
    /// [`ImagesV1`](crate::ImagesV1).
    pub const IMAGES_V1: InterfaceId = InterfaceId(4);
    /// [`ProfilerV1`](crate::ProfilerV1).
    pub const PROFILER_V1: InterfaceId = InterfaceId(5);

    /// The layout of this table as this crate was compiled, if it knows the id.
    pub fn layout(self) -> Option<&'static TypeLayout> {
        Some(match self {
            InterfaceId::HOST_V1 => HostV1::LAYOUT,
            InterfaceId::PLUGIN_V1 => PluginV1::LAYOUT,
            InterfaceId::RUNTIME_V1 => crate::RuntimeV1::LAYOUT,
            InterfaceId::COMPILER_V1 => crate::CompilerV1::LAYOUT,
            InterfaceId::IMAGES_V1 => crate::ImagesV1::LAYOUT,
            InterfaceId::PROFILER_V1 => crate::ProfilerV1::LAYOUT,
            _ => return None,
        })
    }
}

/// What the host offers a plugin.
#[repr(C)]
#[derive(StableAbi)]
pub struct HostV1 {
    /// The host's [`ABI_VERSION`].
    pub abi_version: u32,
    /// The most detailed level that `log` wants: 0 for none, then error, warning, info, debug and trace.
    pub log_level: u32,
    /// Writes one line to the host's log.
    pub log: unsafe extern "C" fn(level: u32, source: Bytes, message: Bytes),
    /// JSON: a [`HostInfo`](crate::json::HostInfo).
    pub info: Bytes,
}

/// What every plugin offers.
#[repr(C)]
#[derive(StableAbi)]
pub struct PluginV1 {
    /// The plugin's [`ABI_VERSION`].
    pub abi_version: u32,
    /// What users type for the backend, such as `cpu`.
    pub name: Bytes,
    /// The plugin's own version, for listings.
    pub version: Bytes,
    /// The table with this id, or null if the plugin does not offer it.
    pub get_interface: Option<unsafe extern "C" fn(id: InterfaceId) -> *const c_void>,
    /// Optional. Whether `binary` is in a format that only this backend runs. Starts no driver.
    pub claims: Option<unsafe extern "C" fn(binary: Bytes) -> bool>,
}
