//! The device that the functions read. A device that was once selected stays open, so switching back is cheap.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, Once, PoisonError, RwLock};

use kernmux_runtime::json::MetricSources;
use kernmux_runtime::{Config, Profiler, Registry};

pub struct Selected {
    pub profiler: Profiler,
    pub sources: MetricSources,
}

static CURRENT: RwLock<Option<&Selected>> = RwLock::new(None);

/// The executable is the user's, so the plugins of our own install are found from this library instead.
static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut config = Config::from_environment();
    config.folders.extend(own_folder().map(|lib| lib.join("kernmux")));
    // SAFETY: the user's plugin folders are trusted as their `LD_LIBRARY_PATH` is.
    unsafe { Registry::new(config) }
});

/// The selected device, or else the default one. MLI's functions cannot fail, so why there is none goes to stderr.
pub fn current() -> Option<&'static Selected> {
    static DEFAULT: Once = Once::new();
    let selected = || *CURRENT.read().unwrap_or_else(PoisonError::into_inner);
    selected().or_else(|| {
        DEFAULT.call_once(|| select(None).unwrap_or_else(|cause| eprintln!("mli_prof: {cause}")));
        selected()
    })
}

pub fn select(selector: Option<&str>) -> Result<(), String> {
    static OPENED: Mutex<BTreeMap<String, &Selected>> = Mutex::new(BTreeMap::new());
    let from_environment = std::env::var("KERNMUX_PROF_DEVICE").ok().filter(|name| !name.is_empty());
    let selector = selector.or(from_environment.as_deref()).unwrap_or(Registry::DEFAULT_DEVICE);
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    if !opened.contains_key(selector) {
        opened.insert(selector.to_owned(), Box::leak(Box::new(open(selector)?)));
    }
    *CURRENT.write().unwrap_or_else(PoisonError::into_inner) = Some(opened[selector]);
    Ok(())
}

fn open(selector: &str) -> Result<Selected, String> {
    let device = REGISTRY.device(selector).map_err(|cause| cause.to_string())?;
    let profiler = device.profiler().ok_or_else(|| format!("{device} has no profiler"))?;
    Ok(Selected { sources: profiler.sources().map_err(|cause| cause.to_string())?, profiler })
}

/// `text` for C, for as long as the process lasts. Each distinct text is kept once.
pub fn lasting(text: &str) -> &'static CStr {
    static KEPT: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let text = CString::new(text.replace('\0', " ")).unwrap_or_default();
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let lasting = kept.get(text.as_c_str()).copied().unwrap_or_else(|| Box::leak(text.into_boxed_c_str()));
    kept.insert(lasting);
    lasting
}

fn own_folder() -> Option<PathBuf> {
    // SAFETY: `Dl_info` is plain pointers, and on success `dli_fname` is a string that the loader keeps.
    let file = unsafe {
        let mut info = std::mem::zeroed::<libc::Dl_info>();
        let found = libc::dladdr(own_folder as *const libc::c_void, &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| CStr::from_ptr(info.dli_fname))
    }?;
    Some(Path::new(OsStr::from_bytes(file.to_bytes())).canonicalize().ok()?.parent()?.to_owned())
}
