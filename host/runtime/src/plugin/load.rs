//! Opens a plugin, and checks its tables. A library is never unloaded.

use std::error::Error as _;
use std::path::Path;

use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use kernmux_abi::json::HostInfo;
use kernmux_abi::{
    ABI_VERSION, Bytes, CompilerV1, ENTRY_SYMBOL, EntryFn, HostV1, ImagesV1, InterfaceId, LAYOUT_SYMBOL, LayoutFn,
    PluginV1, ProfilerV1, RuntimeV1,
};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use super::Candidate;
use crate::Result;
use crate::call::encode;
use crate::error::{ensure, error};

/// What an open plugin offers.
pub(crate) struct Tables {
    pub(crate) name: String,
    pub(crate) version: String,
    /// Its layouts are known to match ours.
    pub(crate) checked: bool,
    pub(crate) claims: Option<unsafe extern "C" fn(Bytes) -> bool>,
    pub(crate) runtime: Option<&'static RuntimeV1>,
    pub(crate) images: Option<&'static ImagesV1>,
    pub(crate) profiler: Option<&'static ProfilerV1>,
    pub(crate) compiler: Option<&'static CompilerV1>,
}

/// Returns an error that names the first null entry.
macro_rules! require {
    ($table:ident: $($entry:ident),*) => {$(
        ensure!($table.$entry.is_some(), Unavailable, "its {} table lacks `{}`", stringify!($table), stringify!($entry));
    )*};
}

/// # Safety
/// The candidate's code runs in this process, and must keep the ABI's rules.
pub(super) unsafe fn open(candidate: &Candidate, codegen: &Path) -> Result<Tables> {
    let (entry, layouts) = match candidate {
        // SAFETY: the caller's duty.
        Candidate::File(path) => unsafe { symbols(path) }?,
        Candidate::Linked { entry, .. } => (*entry, None),
    };
    let layouts = Layouts(layouts);
    layouts.check(InterfaceId::HOST_V1)?;
    layouts.check(InterfaceId::PLUGIN_V1)?;
    // SAFETY: the host's table is leaked, and the plugin's lasts as long as the process. The version leads the table
    // in every ABI, and nothing else is read unless it matches.
    unsafe {
        let plugin = entry(host_table(codegen)?);
        ensure!(!plugin.is_null(), Unavailable, "it declined to open for plugin ABI {ABI_VERSION}");
        let version = plugin.cast::<u32>().read();
        ensure!(version == ABI_VERSION, Unavailable, "it is for plugin ABI {version}, and this host has {ABI_VERSION}");
        let tables = fetch(&*plugin, &layouts, candidate.path().is_none())?;
        check_entries(&tables)?;
        Ok(tables)
    }
}

unsafe fn symbols(path: &Path) -> Result<(EntryFn, Option<LayoutFn>)> {
    super::elf::check(path)?;
    // SAFETY: the caller trusts the library. `RTLD_NOW` reports an undefined symbol now, and not in mid-job.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(|failure| {
        let cause = failure.source().map_or(failure.to_string(), ToString::to_string);
        error!(Unavailable, "{}", cause.trim_start_matches(&format!("{}: ", path.display())))
    })?;
    let library = std::mem::ManuallyDrop::new(library);
    // SAFETY: the ABI fixes the types of both symbols, and the library stays loaded.
    unsafe {
        let entry = library.get::<EntryFn>(ENTRY_SYMBOL);
        let entry =
            entry.map_err(|_| error!(Unavailable, "not a kernmux plugin: it does not export {ENTRY_SYMBOL}"))?;
        Ok((*entry, library.get::<LayoutFn>(LAYOUT_SYMBOL).ok().map(|layouts| *layouts)))
    }
}

struct Layouts(Option<LayoutFn>);

impl Layouts {
    fn check(&self, id: InterfaceId) -> Result<()> {
        // SAFETY: the function returns null or a static layout, in the format that its symbol names.
        let theirs = self.0.and_then(|layouts| unsafe { layouts(id).as_ref() });
        let (Some(ours), Some(theirs)) = (id.layout(), theirs) else { return Ok(()) };
        check_layout_compatibility(ours, theirs).map_err(|details| {
            log::debug!("{details}");
            error!(Unavailable, "its {} has another layout than this host's; rebuild it with this SDK", ours.name())
        })
    }

    /// # Safety
    /// `T` must be the table that `id` names.
    unsafe fn table<T>(&self, plugin: &PluginV1, id: InterfaceId) -> Result<Option<&'static T>> {
        // SAFETY: the function takes any id.
        let table = plugin.get_interface.map_or(std::ptr::null(), |get| unsafe { get(id) });
        if !table.is_null() {
            self.check(id)?;
        }
        // SAFETY: it is null or a `T`, which lasts as long as the process.
        Ok(unsafe { table.cast::<T>().as_ref() })
    }
}

unsafe fn fetch(plugin: &PluginV1, layouts: &Layouts, linked: bool) -> Result<Tables> {
    require!(plugin: get_interface);
    // SAFETY: the plugin's texts are static, and each id goes with its own table.
    unsafe {
        Ok(Tables {
            name: String::from_utf8_lossy(plugin.name.as_slice()).into_owned(),
            version: String::from_utf8_lossy(plugin.version.as_slice()).into_owned(),
            checked: linked || layouts.0.is_some(),
            claims: plugin.claims,
            runtime: layouts.table(plugin, InterfaceId::RUNTIME_V1)?,
            images: layouts.table(plugin, InterfaceId::IMAGES_V1)?,
            profiler: layouts.table(plugin, InterfaceId::PROFILER_V1)?,
            compiler: layouts.table(plugin, InterfaceId::COMPILER_V1)?,
        })
    }
}

fn check_entries(tables: &Tables) -> Result<()> {
    let name = &tables.name;
    ensure!(!name.is_empty() && !name.contains(':'), Unavailable, "its name, `{name}`, is empty or has a colon");
    let offers_something = tables.runtime.is_some() || tables.compiler.is_some();
    ensure!(offers_something, Unavailable, "it offers no runtime or compiler table that this host knows");
    if let Some(runtime) = tables.runtime {
        require!(runtime: list_devices, open_device, create_buffer, destroy_buffer, create_executable);
        require!(runtime: destroy_executable, create_kernel, create_commands, destroy_commands);
        let runs = runtime.run.is_some() || runtime.submit.is_some();
        ensure!(runs, Unavailable, "its runtime table lacks `run`, or else `submit` and `wait`");
        if runtime.submit.is_some() {
            require!(runtime: wait);
        }
    }
    if let Some(images) = tables.images {
        require!(images: create_image, destroy_image, transfer_image);
    }
    if let Some(profiler) = tables.profiler {
        require!(profiler: sources, get_metric, get_time, interval_usec);
    }
    if let Some(compiler) = tables.compiler {
        require!(compiler: list_compilers, compile);
    }
    Ok(())
}

fn host_table(codegen: &Path) -> Result<&'static HostV1> {
    let info = encode(&HostInfo { codegen: codegen.to_owned(), ..HostInfo::default() })?;
    let log_level = log::max_level() as u32;
    Ok(Box::leak(Box::new(HostV1 { abi_version: ABI_VERSION, log_level, log, info: Bytes::new(info.leak()) })))
}

unsafe extern "C" fn log(level: u32, source: Bytes, message: Bytes) {
    let level = log::Level::iter().nth(level.saturating_sub(1) as usize).unwrap_or(log::Level::Trace);
    // SAFETY: both are valid for the call.
    let [source, message] = [source, message].map(|text| String::from_utf8_lossy(unsafe { text.as_slice() }));
    // A logger that panics, as printing to a closed pipe does, must not unwind into the plugin.
    std::panic::catch_unwind(|| log::log!(target: &source, level, "{message}")).ok();
}

#[cfg(test)]
mod tests {
    use abi_stable::StableAbi;
    use abi_stable::type_layout::TypeLayout;

    use super::*;

    /// [`kernmux_abi::CompilerV1`] as a plugin from a changed SDK would have it.
    #[repr(C)]
    #[derive(StableAbi)]
    struct CompilerV1 {
        list_compilers: Option<unsafe extern "C" fn(out: kernmux_abi::Sink) -> kernmux_abi::Status>,
    }

    extern "C" fn changed_layouts(id: InterfaceId) -> *const TypeLayout {
        if id == InterfaceId::COMPILER_V1 {
            CompilerV1::LAYOUT
        } else {
            id.layout().map_or(std::ptr::null(), |own| own)
        }
    }

    #[test]
    fn changed_table_is_refused_by_name() {
        let layouts = Layouts(Some(changed_layouts));
        assert_eq!(layouts.check(InterfaceId::RUNTIME_V1), Ok(()));
        let message = layouts.check(InterfaceId::COMPILER_V1).unwrap_err().to_string();
        assert!(message.starts_with("its CompilerV1 has another layout"), "{message}");
    }
}
