//! The conventions of a call into a plugin: statuses, sinks and JSON.

use kernmux_abi::{Handle, Sink, Status};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// Why unwrapping a required entry of a table cannot fail.
pub(crate) const REQUIRED: &str = "required entries are checked when the plugin is opened";

/// An object of a backend's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Raw(pub(crate) Handle);

// SAFETY: the ABI lets any thread use a handle. Calls on a command list must not overlap, which `&mut` sees to.
unsafe impl Send for Raw {}
// SAFETY: as above.
unsafe impl Sync for Raw {}

impl Raw {
    pub(crate) const NULL: Raw = Raw(std::ptr::null_mut());
}

/// Gives `entry` an error sink, and turns its status into a result. Success allocates nothing.
#[inline]
pub(crate) fn call(entry: impl FnOnce(Sink) -> Status) -> Result<()> {
    let mut message = Vec::new();
    match entry(Sink::into_vec(&mut message)) {
        Status::OK => Ok(()),
        status => Err(failure(status, &message)),
    }
}

#[cold]
fn failure(status: Status, message: &[u8]) -> Error {
    match String::from_utf8_lossy(message).trim_end() {
        "" => {
            Error::new(ErrorKind::of(status), format!("the plugin failed with status {}, and gave no cause", status.0))
        }
        message => Error::new(ErrorKind::of(status), message),
    }
}

/// Gives `call` a sink, and reads what is written there as JSON.
pub(crate) fn receive<T: DeserializeOwned + Default>(call: impl FnOnce(Sink) -> Result<()>) -> Result<T> {
    let mut json = Vec::new();
    call(Sink::into_vec(&mut json))?;
    decode(&json)
}

/// Reads a plugin's JSON. Nothing at all stands for the default.
pub(crate) fn decode<T: DeserializeOwned + Default>(json: &[u8]) -> Result<T> {
    if json.is_empty() {
        return Ok(T::default());
    }
    serde_json::from_slice(json).map_err(|cause| error!(Failed, "the plugin answered with bad JSON: {cause}"))
}

/// `value` as JSON. Only a path that is not UTF-8 fails.
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(|cause| error!(InvalidValue, "{cause}"))
}
