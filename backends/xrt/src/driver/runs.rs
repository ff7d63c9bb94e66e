//! Runs and runlists. "Typed arguments" means what it does in [`objects`](super::objects).

use std::fmt;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use super::{Bo, Context, Kernel, Object, Outcome, c_string, check, fetch, ffi};

/// An `ert_cmd_state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State(pub i32);

impl State {
    /// The one ending that is a success.
    pub const COMPLETED: State = State(4);

    /// Whether the device is done with the command.
    pub fn is_final(self) -> bool {
        self.0 >= State::COMPLETED.0
    }

    /// Whether the command has ended, and not well.
    pub fn is_failure(self) -> bool {
        self.is_final() && self != State::COMPLETED
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.0 {
            5 => "error",
            6 => "abort",
            7 => "submitted",
            8 => "timeout",
            9 => "no response",
            _ => return write!(f, "state {}", self.0),
        };
        write!(f, "state {} ({name})", self.0)
    }
}

/// XRT takes 0 for no limit, so a limit is rounded up.
#[inline]
fn milliseconds(limit: Option<Duration>) -> i64 {
    limit.map_or(0, |limit| limit.as_nanos().div_ceil(1_000_000).clamp(1, i32::MAX as u128) as i64)
}

/// An `xrt::run`.
pub struct Run {
    object: ManuallyDrop<Object>,
    started: bool,
}

impl Run {
    /// A run with no arguments set.
    pub fn new(kernel: &Kernel) -> Outcome<Run> {
        // SAFETY: typed arguments.
        let object = Object::make(|out| unsafe { ffi::kmx_xrt_make_run(kernel.0.raw, out) })?;
        Ok(Run { object: ManuallyDrop::new(object), started: false })
    }

    /// Passes a buffer, which must then outlive every start of this run.
    pub fn set_buffer(&mut self, index: i32, buffer: &Bo) -> Outcome<()> {
        // SAFETY: typed arguments.
        check(unsafe { ffi::kmx_xrt_set_buffer(self.object.raw, index, buffer.0.raw) })
    }

    /// Passes a copy of `bytes`.
    pub fn set_value(&mut self, index: i32, bytes: &[u8]) -> Outcome<()> {
        // XRT patches a value into control code by reading 8 bytes, whatever its size.
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().max(8), 0);
        // SAFETY: typed arguments.
        check(unsafe { ffi::kmx_xrt_set_value(self.object.raw, index, padded.as_ptr(), bytes.len()) })
    }

    /// Attaches a firmware trace script.
    pub fn set_dtrace(&mut self, script: &Path) -> Outcome<()> {
        let path = c_string(script.as_os_str().as_bytes())?;
        // SAFETY: typed arguments.
        check(unsafe { ffi::kmx_xrt_set_dtrace(self.object.raw, path.as_ptr()) })
    }

    /// Submits it.
    #[inline]
    pub fn start(&mut self) -> Outcome<()> {
        self.started = true;
        // SAFETY: typed arguments.
        check(unsafe { ffi::kmx_xrt_start_run(self.object.raw) })
    }

    /// How far it has come. A failed command is a state here, not an error.
    #[inline]
    pub fn state(&mut self) -> Outcome<State> {
        // SAFETY: typed arguments.
        fetch(|state| unsafe { ffi::kmx_xrt_run_state(self.object.raw, state) }).map(State)
    }

    /// Whether it completed within `limit`. Any other ending is an error.
    #[inline]
    pub fn wait(&mut self, limit: Option<Duration>) -> Outcome<bool> {
        // SAFETY: typed arguments.
        fetch(|finished| unsafe { ffi::kmx_xrt_wait_run(self.object.raw, milliseconds(limit), finished) })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        // XRT aborts the process when a run that the device never finished is destroyed, so such a run is leaked.
        if !self.started || self.state().is_ok_and(State::is_final) {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.object) }
        }
    }
}

/// An `xrt::runlist`: runs of one context, sent as chains.
pub struct Runlist(Object);

impl Runlist {
    /// A list of `runs`, which can no longer be started alone.
    pub fn new<'a>(context: &Context, runs: impl IntoIterator<Item = &'a mut Run>) -> Outcome<Runlist> {
        // SAFETY: typed arguments.
        let list = Object::make(|out| unsafe { ffi::kmx_xrt_make_runlist(context.0.raw, out) })?;
        for run in runs {
            // SAFETY: typed arguments.
            check(unsafe { ffi::kmx_xrt_add_run(list.raw, run.object.raw) })?;
        }
        Ok(Runlist(list))
    }

    /// Submits it.
    pub fn start(&mut self) -> Outcome<()> {
        // SAFETY: typed arguments.
        check(unsafe { ffi::kmx_xrt_start_runlist(self.0.raw) })
    }

    /// Whether it has completed. Any other ending is an error.
    pub fn poll(&mut self) -> Outcome<bool> {
        // SAFETY: typed arguments.
        fetch(|finished| unsafe { ffi::kmx_xrt_poll_runlist(self.0.raw, finished) })
    }

    /// Whether it completed within `limit`. Any other ending is an error.
    pub fn wait(&mut self, limit: Option<Duration>) -> Outcome<bool> {
        // SAFETY: typed arguments.
        fetch(|finished| unsafe { ffi::kmx_xrt_wait_runlist(self.0.raw, milliseconds(limit), finished) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_limit_never_becomes_no_limit() {
        let limits = [None, Some(Duration::ZERO), Some(Duration::from_micros(1001)), Some(Duration::MAX)];
        assert_eq!(limits.map(milliseconds), [0, 1, 2, i32::MAX.into()]);
    }
}
