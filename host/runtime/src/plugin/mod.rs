//! Plugins: finding them, opening them, and asking what they offer.

mod elf;
mod load;
mod registry;
mod search;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use kernmux_abi::Bytes;
use kernmux_abi::json::{CompilerInfo, DeviceInfo};
pub(crate) use load::Tables;
use once_cell::sync::OnceCell;
pub use registry::Registry;
pub use search::{Candidate, Config, Purpose};
use serde::{Deserialize, Serialize};

use crate::call::{REQUIRED, call, receive};
use crate::{Error, Result};

/// An open plugin. Its vendor's driver starts only when its devices are asked for.
#[derive(Clone)]
pub struct Plugin(Arc<Inner>);

struct Inner {
    candidate: Candidate,
    tables: Tables,
    devices: OnceCell<Result<Vec<DeviceInfo>>>,
    compilers: OnceCell<Result<Vec<CompilerInfo>>>,
}

/// All that a plugin offers, in a form that a child process can send to its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Probe {
    /// See [`Plugin::name`].
    pub name: String,
    /// See [`Plugin::version`].
    pub version: String,
    /// See [`Plugin::is_checked`].
    pub checked: bool,
    /// Its devices, or why it has none.
    pub devices: Result<Vec<DeviceInfo>>,
    /// Its compilers, or why it has none.
    pub compilers: Result<Vec<CompilerInfo>>,
}

impl Plugin {
    /// Opens one candidate, outside any registry.
    ///
    /// # Safety
    /// A plugin is native code that runs in this process, and must keep the ABI's rules.
    pub unsafe fn open(candidate: &Candidate, config: &Config) -> Result<Self> {
        // SAFETY: the caller's duty.
        let tables = unsafe { load::open(candidate, &config.codegen) }?;
        let (devices, compilers) = Default::default();
        Ok(Self(Arc::new(Inner { candidate: candidate.clone(), tables, devices, compilers })))
    }

    /// What users type for it.
    pub fn name(&self) -> &str {
        &self.0.tables.name
    }

    /// Its own version.
    pub fn version(&self) -> &str {
        &self.0.tables.version
    }

    /// Its file, unless it is linked in.
    pub fn path(&self) -> Option<&Path> {
        self.0.candidate.path()
    }

    /// Whether its tables are known to have this host's layout. A plugin in C cannot show that.
    pub fn is_checked(&self) -> bool {
        self.0.tables.checked
    }

    /// Whether `binary` is in a format that only this backend runs.
    pub fn claims(&self, binary: &[u8]) -> bool {
        // SAFETY: the bytes outlive the call.
        self.0.tables.claims.is_some_and(|claims| unsafe { claims(Bytes::new(binary)) })
    }

    /// Its devices, or why it has none. The first call starts its driver.
    pub fn devices(&self) -> Result<&[DeviceInfo]> {
        let Some(table) = self.0.tables.runtime else { return Ok(&[]) };
        // SAFETY: both sinks outlive the call.
        let list = || receive(|out| call(|error| unsafe { table.list_devices.expect(REQUIRED)(out, error) }));
        self.0.devices.get_or_init(list).as_deref().map_err(Error::clone)
    }

    /// Its compilers, or why it has none.
    pub fn compilers(&self) -> Result<&[CompilerInfo]> {
        let Some(table) = self.0.tables.compiler else { return Ok(&[]) };
        // SAFETY: both sinks outlive the call.
        let list = || receive(|out| call(|error| unsafe { table.list_compilers.expect(REQUIRED)(out, error) }));
        self.0.compilers.get_or_init(list).as_deref().map_err(Error::clone)
    }

    /// Asks it for everything.
    pub fn probe(&self) -> Probe {
        Probe {
            name: self.name().to_owned(),
            version: self.version().to_owned(),
            checked: self.is_checked(),
            devices: self.devices().map(<[_]>::to_vec),
            compilers: self.compilers().map(<[_]>::to_vec),
        }
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.0.tables
    }
}

impl PartialEq for Plugin {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Plugin").field("name", &self.name()).field("path", &self.path()).finish()
    }
}
