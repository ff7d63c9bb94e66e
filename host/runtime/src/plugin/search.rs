//! Finds plugin files. Nothing here opens one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kernmux_abi::EntryFn;
use kernmux_abi::json::More;

use crate::{Cache, Result, folders};

const CODEGEN: &str = "kernmux-codegen";

/// Where a [`Registry`](crate::Registry) finds things. The default finds nothing, and caches nothing.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Searched in order for `.so` files.
    pub folders: Vec<PathBuf>,
    /// Plugins that are part of this program, by name. They come after all files.
    pub linked: Vec<(&'static str, EntryFn)>,
    /// The `kernmux-codegen` program, for the plugins that need it.
    pub codegen: PathBuf,
    /// Where compiler results are kept.
    pub cache: Option<Cache>,
    /// Asked before a search uses a file, unless that is the last with the name that the caller asked for. A program
    /// that can try the file in a child process first does so here, and so survives a plugin that crashes or hangs.
    pub screen: Option<fn(&Candidate, Purpose) -> Result<()>>,
    #[doc(hidden)]
    pub _more: More,
}

impl Config {
    /// Searches `KERNMUX_PLUGIN_PATH`, `$XDG_DATA_HOME/kernmux/plugins` and `../lib/kernmux` from this executable.
    pub fn from_environment() -> Self {
        let bin = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
        let mut folders = folders::list("KERNMUX_PLUGIN_PATH");
        folders.extend(folders::xdg("XDG_DATA_HOME", ".local/share").map(|data| data.join("kernmux/plugins")));
        folders.extend(bin.as_deref().and_then(Path::parent).map(|prefix| prefix.join("lib/kernmux")));
        Self { folders, codegen: find_codegen(bin), cache: Cache::from_environment(), ..Self::default() }
    }

    /// What may be a plugin, in search order. A folder that is named twice is read once.
    pub fn candidates(&self) -> Vec<Candidate> {
        let mut seen = HashSet::new();
        let folders = self.folders.iter().filter_map(|folder| folder.canonicalize().ok());
        let files = folders.filter(|folder| seen.insert(folder.clone())).flat_map(|folder| libraries(&folder));
        let linked = self.linked.iter().map(|&(name, entry)| Candidate::Linked { name, entry });
        files.map(Candidate::File).chain(linked).collect()
    }
}

/// What a search is about to do with a plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Open it, and ask its name and its [claims](crate::Plugin::claims).
    Identify,
    /// That, and list its [compilers](crate::Plugin::compilers), which may start its driver.
    ListCompilers,
}

/// Something that may be a plugin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Candidate {
    /// A shared object.
    File(PathBuf),
    /// Part of this program.
    Linked {
        /// The plugin's name.
        name: &'static str,
        /// What opens it.
        entry: EntryFn,
    },
}

impl Candidate {
    /// Its file, unless it is linked in.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Linked { .. } => None,
        }
    }

    /// The name that it seems to have: `level-zero` for `libkernmux_level_zero.so`, and `acme` for `libacme.so`.
    pub fn presumed_name(&self) -> String {
        match self {
            Self::Linked { name, .. } => (*name).to_owned(),
            Self::File(path) => {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace('_', "-");
                let stem = stem.strip_prefix("lib").unwrap_or(&stem);
                let stem = stem.strip_prefix("kernmux-").unwrap_or(stem);
                stem.strip_suffix("-plugin").unwrap_or(stem).to_owned()
            }
        }
    }

    pub(super) fn seems_to_be(&self, name: &str) -> bool {
        self.presumed_name().replace('_', "-") == name.replace('_', "-")
    }

    /// Whether it is a `libkernmux_NAME.so` that is named for another plugin. `libkernmux_cpu_old.so` may be `cpu`.
    pub(super) fn declares_another_name(&self, name: &str) -> bool {
        let file_name = self.path().and_then(Path::file_name);
        file_name.is_none_or(|name| name.as_encoded_bytes().starts_with(b"libkernmux_"))
            && !self.presumed_name().contains(&name.replace('_', "-"))
    }
}

fn libraries(folder: &Path) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(folder).inspect_err(|error| log::warn!("cannot read {}: {error}", folder.display()));
    let paths = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "so")).collect();
    files.sort();
    files
}

/// Beside this executable, or else on the `PATH`. If it is in neither, messages name where it should be.
fn find_codegen(bin: Option<PathBuf>) -> PathBuf {
    folders::variable("KERNMUX_CODEGEN").unwrap_or_else(|| {
        let beside = bin.unwrap_or_default().join(CODEGEN);
        let on_path = folders::list("PATH").into_iter().map(|folder| folder.join(CODEGEN));
        std::iter::once(beside.clone())
            .chain(on_path)
            .find(|path| path.is_absolute() && path.is_file())
            .unwrap_or(beside)
    })
}
