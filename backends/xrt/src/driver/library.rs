//! Finds and loads the user's XRT, once.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kernmux_sdk::{Error, Result};
use log::LevelFilter;

use super::{Failure, Outcome, c_string, check, fetch, ffi};

const LIBRARY: &str = "libxrt_coreutil.so.2";
const OVERRIDE: &str = "KERNMUX_XRT_LIBRARY";
const USUAL_ROOT: &str = "/opt/xilinx/xrt";

/// Proof that XRT is loaded.
#[derive(Clone, Copy, Debug)]
pub struct Xrt(());

impl Xrt {
    /// Loads XRT on the first call.
    pub fn get() -> Result<Xrt> {
        static LOADED: LazyLock<Result<Xrt>> =
            LazyLock::new(|| load(&candidates(env::var_os(OVERRIDE), env::var_os("XILINX_XRT"))));
        LOADED.clone()
    }

    /// Such as `2.25`. Older releases do not tell.
    pub fn version(self) -> Option<String> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both pointers are to live integers.
        check(unsafe { ffi::kmx_xrt_version(&mut major, &mut minor) }).ok()?;
        Some(format!("{major}.{minor}"))
    }

    /// How many devices it has found.
    pub fn device_count(self) -> Outcome<u32> {
        // SAFETY: `fetch` gives a valid pointer.
        fetch(|count| unsafe { ffi::kmx_xrt_count_devices(count) })
    }
}

/// Where to look, in order. A bare name is for the loader's own search.
fn candidates(explicit: Option<OsString>, root: Option<OsString>) -> Vec<PathBuf> {
    if let Some(path) = explicit.filter(|path| !path.is_empty()) {
        return vec![path.into()];
    }
    let under = |root: &Path| ["lib", "lib64"].map(|folder| root.join(folder).join(LIBRARY));
    let chosen = root.iter().filter(|root| !root.is_empty()).flat_map(|root| under(root.as_ref()));
    chosen.chain([LIBRARY.into()]).chain(under(USUAL_ROOT.as_ref())).collect()
}

/// Stops at the first library that opens, even if it is too old: a second one would share its name in the loader.
fn load(candidates: &[PathBuf]) -> Result<Xrt> {
    let mut reasons = Vec::new();
    for path in candidates {
        // SAFETY: the string is terminated, and `Xrt::get` lets only one thread in.
        let loaded =
            c_string(path.as_os_str().as_bytes()).and_then(|name| check(unsafe { ffi::kmx_xrt_load(name.as_ptr()) }));
        match loaded {
            Ok(()) => {
                log::debug!("loaded {}", path.display());
                share_log_level();
                return Ok(Xrt(()));
            }
            Err(Failure::TooOld(symbol)) => {
                return Err(Error::unavailable(format!(
                    "the XRT in {} is too old: it lacks {symbol}. Install XRT 2.16 or later, or point XILINX_XRT at one",
                    path.display()
                )));
            }
            Err(Failure::NotFound(reason) | Failure::Thrown { message: reason, .. }) => {
                if path.exists() || !path.is_absolute() || candidates.len() == 1 {
                    reasons.push(reason);
                }
            }
        }
    }
    Err(Error::unavailable(format!(
        "XRT is not installed ({}). Install it with its NPU driver (on Debian, libxrt2 and libxrt-npu2), or set \
         XILINX_XRT to its folder or {OVERRIDE} to its {LIBRARY}",
        reasons.join("; ")
    )))
}

/// A user who asks us for more than warnings gets XRT's own messages too. Otherwise `xrt.ini` decides.
fn share_log_level() {
    let syslog_level = match log::max_level() {
        LevelFilter::Info => 6,
        LevelFilter::Debug | LevelFilter::Trace => 7,
        _ => return,
    };
    // SAFETY: XRT is loaded.
    if let Err(failure) = check(unsafe { ffi::kmx_xrt_set_verbosity(syslog_level) }) {
        log::debug!("XRT keeps its own log level: {failure:?}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_root_comes_before_the_loaders_path_and_the_usual_root() {
        let paths = candidates(None, Some("/x".into()));
        let folders: Vec<_> = paths.iter().map(|path| path.parent().unwrap().to_str().unwrap()).collect();
        assert_eq!(folders, ["/x/lib", "/x/lib64", "", "/opt/xilinx/xrt/lib", "/opt/xilinx/xrt/lib64"]);
    }

    #[test]
    fn an_explicit_library_is_the_only_one_tried() {
        assert_eq!(candidates(Some("/y/lib.so".into()), Some("/x".into())), [Path::new("/y/lib.so")]);
        assert_eq!(candidates(Some("".into()), Some("".into())), candidates(None, None));
    }
}
