//! What Oclgrind needs beyond other drivers: one caller at a time, and a reader for its findings. It reports those in a
//! log, and returns success from every call.

use std::cell::Cell;
use std::env;
use std::fs::File;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kernmux_sdk::{Error, Result};

const SHOWN_LINES: usize = 24;

static TURN: Mutex<()> = Mutex::new(());
/// Oclgrind stops reporting for the rest of the process after a number of errors.
static SILENCED: AtomicBool = AtomicBool::new(false);
/// Whether this process has ever called Oclgrind.
static IN_USE: AtomicBool = AtomicBool::new(false);

thread_local!(static HAS_TURN: Cell<bool> = const { Cell::new(false) });

/// Oclgrind is not thread-safe, so whoever calls it holds one of these. A thread may hold several.
pub struct Turn(Option<MutexGuard<'static, ()>>);

impl Turn {
    pub fn take() -> Turn {
        IN_USE.store(true, Ordering::Relaxed);
        let is_outermost = !HAS_TURN.replace(true);
        Turn(is_outermost.then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// For a call on an object that may be any driver's.
    #[inline]
    pub fn take_if_in_use() -> Option<Turn> {
        IN_USE.load(Ordering::Relaxed).then(Turn::take)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.0.is_some() {
            HAS_TURN.set(false);
        }
    }
}

/// The log of one context.
pub struct Findings(File);

impl Findings {
    /// Runs `create_context` with race detection on, and a log of its own. The caller holds the turn.
    pub fn watch<T>(create_context: impl FnOnce() -> Result<T>) -> Result<(T, Findings)> {
        let log =
            tempfile::tempfile().map_err(|error| Error::failed(format!("no file for Oclgrind's log: {error}")))?;
        // SAFETY: the environment is Oclgrind's only interface. Rust code reads it under the same lock as this
        // write, and C code that could race with it is in drivers that the loader has finished starting.
        unsafe {
            env::set_var("OCLGRIND_LOG", format!("/proc/self/fd/{}", log.as_raw_fd()));
            if env::var_os("OCLGRIND_DATA_RACES").is_none() {
                env::set_var("OCLGRIND_DATA_RACES", "1");
            }
        }
        Ok((create_context()?, Findings(log)))
    }

    /// Fails if anything was reported since the last call.
    pub fn check(&self) -> Result<()> {
        let mut bytes = Vec::new();
        (&self.0).read_to_end(&mut bytes).map_err(|error| Error::failed(format!("Oclgrind's log: {error}")))?;
        let text = String::from_utf8_lossy(&bytes);
        let was_silenced = SILENCED.fetch_or(text.contains("suppressing further errors"), Ordering::Relaxed);
        match first_finding(&text) {
            Some(finding) => Err(Error::failed(format!("Oclgrind found a fault:\n{finding}"))),
            None if was_silenced => {
                Err(Error::failed("Oclgrind has stopped checking, after too many faults in an earlier job"))
            }
            None => Ok(()),
        }
    }
}

/// A finding is a line at the margin, and the indented lines after it.
fn first_finding(log: &str) -> Option<String> {
    let mut lines = log.lines().filter(|line| !line.trim().is_empty());
    let heading = lines.next()?;
    let details = lines.take_while(|line| line.starts_with(['\t', ' '])).take(SHOWN_LINES);
    Some(std::iter::once(heading).chain(details).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_lasts_until_the_outermost_ends() {
        let outer = Turn::take();
        drop(Turn::take_if_in_use().unwrap());
        assert!(TURN.try_lock().is_err());
        drop(outer);
        assert!(Turn::take().0.is_some());
    }

    #[test]
    fn only_the_first_finding_is_shown() {
        let log = "\nInvalid write of size 4\n\tKernel: k\n\t\n\tAt line 3\n\nInvalid read\n\tKernel: k\n";
        assert_eq!(first_finding(log).unwrap(), "Invalid write of size 4\n\tKernel: k\n\tAt line 3");
        assert_eq!(first_finding("\n"), None);
    }
}
