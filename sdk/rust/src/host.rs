//! What the host lends a plugin: its description and its log.

use std::sync::OnceLock;

use kernmux_abi::json::HostInfo;
use kernmux_abi::{Bytes, HostV1};

static INFO: OnceLock<HostInfo> = OnceLock::new();

/// What the host said about itself. `None` where no host has opened the plugin, as in its unit tests.
pub fn host_info() -> Option<&'static HostInfo> {
    INFO.get()
}

/// Remembers the host's description.
///
/// # Safety
/// `host` must point at a valid table.
pub unsafe fn meet_host(host: *const HostV1) {
    // SAFETY: the caller's duty.
    let json = unsafe { (*host).info.as_slice() };
    INFO.get_or_init(|| serde_json::from_slice(json).unwrap_or_default());
}

struct HostLog(unsafe extern "C" fn(level: u32, source: Bytes, message: Bytes));

impl log::Log for HostLog {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &log::Record) {
        let message = record.args().to_string();
        // SAFETY: both texts outlive the call.
        unsafe { self.0(record.level() as u32, Bytes::new(record.target().as_bytes()), Bytes::new(message.as_bytes())) }
    }

    fn flush(&self) {}
}

/// Points this library's own copy of `log` at the host. A linked-in plugin shares the host's, and must not.
///
/// # Safety
/// `host` must point at a valid table, whose `log` stays callable.
pub unsafe fn log_to_host(host: *const HostV1) {
    static LOG: OnceLock<HostLog> = OnceLock::new();
    // SAFETY: the caller's duty.
    let host = unsafe { &*host };
    // It fails only when the plugin is opened again, and the first logger still serves.
    log::set_logger(LOG.get_or_init(|| HostLog(host.log))).ok();
    log::set_max_level(log::LevelFilter::iter().nth(host.log_level as usize).unwrap_or(log::LevelFilter::Trace));
}
