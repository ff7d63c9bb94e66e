//! Finds a plugin or a device by name, opening no more plugins than that takes.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use kernmux_abi::json::DeviceInfo;
use once_cell::sync::OnceCell;

use super::{Candidate, Config, Plugin, Purpose};
use crate::error::{ensure, error, listed};
use crate::{Device, Error, Result, lock};

static GLOBAL: OnceCell<Registry> = OnceCell::new();

/// The plugins that a [`Config`] finds. Each is opened when it is first needed; the first of a name wins.
#[derive(Clone, Debug)]
pub struct Registry(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    config: Config,
    slots: Vec<Slot>,
    dependencies: Mutex<BTreeSet<PathBuf>>,
}

#[derive(Debug)]
struct Slot {
    candidate: Candidate,
    opened: OnceCell<Result<Plugin>>,
    /// Whether it is safe to list its compilers.
    listable: OnceCell<Result<()>>,
}

impl Registry {
    /// The device for work that names none, and whose binaries no plugin claims.
    pub const DEFAULT_DEVICE: &str = "cpu";

    /// Lists the folders of `config`, and opens nothing.
    ///
    /// # Safety
    /// Every plugin that `config` finds may be run in this process, and must keep the ABI's rules.
    pub unsafe fn new(config: Config) -> Self {
        let slots = config.candidates().into_iter().map(|candidate| Slot {
            candidate,
            opened: OnceCell::new(),
            listable: OnceCell::new(),
        });
        Self(Arc::new(Inner { slots: slots.collect(), config, dependencies: Mutex::default() }))
    }

    /// The registry of this process: the one installed, or else that of [`Config::from_environment`].
    pub fn global() -> &'static Registry {
        // SAFETY: the user's plugin folders are trusted as their `LD_LIBRARY_PATH` is.
        GLOBAL.get_or_init(|| unsafe { Self::new(Config::from_environment()) })
    }

    /// Makes this the [`global`](Self::global) registry, unless there is one already.
    pub fn install(self) -> Result<()> {
        GLOBAL.set(self).map_err(|_| error!(InvalidValue, "this process already has a plugin registry"))
    }

    /// What it was made from.
    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// The plugin called `name`.
    pub fn plugin(&self, name: &str) -> Result<Plugin> {
        // A file named for another plugin is opened last, and only in case its name misleads.
        self.likely_plugin(name)
            .or_else(|| self.plugins().find(|plugin| plugin.name() == name))
            .ok_or_else(|| self.missing(name))
    }

    /// Every plugin that opens and is not shadowed, in search order. Each is opened as the iterator reaches it.
    pub fn plugins(&self) -> impl Iterator<Item = Plugin> {
        self.plugins_for(Purpose::Identify)
    }

    /// The same, without those that the screen finds unfit for `purpose`.
    pub(crate) fn plugins_for(&self, purpose: Purpose) -> impl Iterator<Item = Plugin> {
        let mut names = HashSet::new();
        let opened = self.0.slots.iter().filter_map(move |slot| self.open(slot, Some(purpose)).ok());
        opened.filter(move |plugin| names.insert(plugin.name().to_owned()))
    }

    /// The first plugin that says that only it runs `binary`.
    pub fn claimant(&self, binary: &[u8]) -> Option<Plugin> {
        self.plugins().find(|plugin| plugin.claims(binary))
    }

    /// Opens the device `BACKEND[:INDEX or part of the name]`. Each call opens it anew; clone it to share it.
    pub fn device(&self, selector: &str) -> Result<Device> {
        let (backend, wanted) = selector.split_once(':').unwrap_or((selector, ""));
        let plugin = self.plugin(backend)?;
        let devices = plugin.devices().map_err(|cause| cause.about(format_args!("no `{backend}` device")))?;
        ensure!(!devices.is_empty(), Unavailable, "the plugin `{backend}` has no devices");
        let index = select(devices, wanted).ok_or_else(|| {
            let known = devices.iter().enumerate().map(|(index, info)| format!("{backend}:{index} ({})", info.name));
            error!(Unavailable, "no device `{selector}`; there is {}", listed(known))
        })?;
        Device::open(self, &plugin, index)
    }

    /// The files that its compilers have read or looked for, beside their sources.
    pub(crate) fn dependencies(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        lock(&self.0.dependencies)
    }

    /// The plugin called `name`, among those whose file names allow it.
    pub(crate) fn likely_plugin(&self, name: &str) -> Option<Plugin> {
        let last_namesake = self.0.slots.iter().rposition(|slot| slot.candidate.seems_to_be(name));
        self.0.slots.iter().enumerate().find_map(|(at, slot)| {
            let asked_for = slot.candidate.seems_to_be(name);
            if !asked_for && slot.candidate.declares_another_name(name) {
                return None;
            }
            let screened_for = (Some(at) != last_namesake).then_some(Purpose::Identify);
            let opened = self.open(slot, screened_for).inspect_err(|cause| {
                let level = if asked_for { log::Level::Warn } else { log::Level::Info };
                log::log!(level, "skipping a plugin: {cause}");
            });
            opened.ok().filter(|plugin| plugin.name() == name)
        })
    }

    fn open(&self, slot: &Slot, screened_for: Option<Purpose>) -> Result<Plugin> {
        let (config, candidate) = (self.config(), &slot.candidate);
        let screen = || match (config.screen, screened_for, candidate.path()) {
            (Some(screen), Some(purpose), Some(_)) => screen(candidate, purpose),
            _ => Ok(()),
        };
        let listable = || slot.listable.get_or_init(screen).clone();
        // What the caller depends on anyway needs no screen later either.
        let needs_listing = screened_for != Some(Purpose::Identify);
        let open = || {
            if needs_listing { listable() } else { screen() }?;
            // SAFETY: whoever made the registry vouched for its plugins.
            unsafe { Plugin::open(candidate, config) }
        };
        let name = || candidate.path().map_or(candidate.presumed_name(), |path| path.display().to_string());
        let plugin = slot.opened.get_or_init(|| open().map_err(|cause| cause.about(name()))).clone()?;
        if screened_for == Some(Purpose::ListCompilers) {
            listable()?;
        }
        Ok(plugin)
    }

    fn missing(&self, name: &str) -> Error {
        let namesakes = self.0.slots.iter().filter(|slot| slot.candidate.seems_to_be(name));
        match namesakes.filter_map(|slot| slot.opened.get()?.as_ref().err()).next() {
            Some(cause) => error!(Unavailable, "the plugin `{name}` cannot be opened: {cause}"),
            None => error!(
                Unavailable,
                "no backend `{name}`; the plugins found are {} (KERNMUX_PLUGIN_PATH adds folders to search)",
                listed(self.plugins().map(|plugin| plugin.name().to_owned()))
            ),
        }
    }
}

/// A number is an index if such a device exists, and otherwise part of a name like any other text.
fn select(devices: &[DeviceInfo], wanted: &str) -> Option<usize> {
    let part = wanted.to_lowercase();
    let index = wanted.parse().ok().filter(|&index| index < devices.len());
    index.or_else(|| devices.iter().position(|info| info.name.to_lowercase().contains(&part)))
}
