//! Finds a compiler: by its target, for a device, or as the front end of another.

use std::cmp::Reverse;

use kernmux_abi::json::format;

use super::{Compiler, Source};
use crate::error::{error, listed};
use crate::{Device, Plugin, Purpose, Registry, Result};

impl Registry {
    /// Every compiler, in search order. Each plugin is opened as the iterator reaches it.
    pub fn compilers(&self) -> impl Iterator<Item = Compiler> {
        self.plugins_for(Purpose::ListCompilers).flat_map(|plugin| self.compilers_of(&plugin))
    }

    /// The compiler for a target such as `cpu:aarch64`.
    pub fn compiler(&self, target: &str) -> Result<Compiler> {
        let namesake = self.likely_plugin(target.split(':').next().unwrap_or(target));
        let own = namesake.as_ref().map(|plugin| self.compilers_of(plugin)).unwrap_or_default();
        if let Some(found) = own.iter().cloned().chain(self.compilers()).find(|compiler| compiler.target() == target) {
            return Ok(found);
        }
        if let Some(plugin) = namesake {
            plugin.compilers().map_err(|cause| cause.about(format_args!("no target `{target}`")))?;
        }
        let known = if own.is_empty() { self.compilers().collect() } else { own };
        Err(error!(Unavailable, "no target `{target}`; there is {}", listed(known.iter().map(Compiler::target))))
    }

    fn compilers_of(&self, plugin: &Plugin) -> Vec<Compiler> {
        (0..plugin.compilers().map_or(0, <[_]>::len)).map(|index| Compiler::new(self, plugin, index)).collect()
    }

    /// `plugin`, then the others.
    fn plugins_from(&self, plugin: &Plugin) -> impl Iterator<Item = Plugin> {
        std::iter::once(plugin.clone())
            .chain(self.plugins_for(Purpose::ListCompilers).filter(move |other| other != plugin))
    }
}

impl Plugin {
    /// `source` as this plugin would take it. If it seems to be a binary, but one of the plugin's compilers reads a
    /// format that is named like its extension, it has that format.
    pub fn recognise(&self, source: &Source) -> Source {
        let is_read =
            |format: &String| self.compilers().is_ok_and(|all| all.iter().any(|it| it.inputs.contains(format)));
        let named = source.unknown_extension().filter(|_| !self.claims(&source.bytes)).filter(is_read);
        Source { format: named.unwrap_or_else(|| source.format.clone()), ..source.clone() }
    }
}

impl Device {
    /// The compiler whose binaries suit this device best, for inputs of a [`format`](mod@format). Its own backend's
    /// come first; among those, one that reads the format itself, and then the one that uses most of the device.
    pub fn compiler(&self, input: &str) -> Result<Compiler> {
        let (registry, machine) = (self.registry(), &self.info().machine);
        let suits = |compiler: &Compiler| compiler.writes(format::BINARY) && machine.runs(&compiler.info().machine);
        let rank = |compiler: &Compiler| (!compiler.reads(input), Reverse(compiler.info().machine.features.len()));
        let best_of = |plugin| registry.compilers_of(&plugin).into_iter().filter(suits).min_by_key(rank);
        registry.plugins_from(self.plugin()).find_map(best_of).ok_or_else(|| {
            let cause = self.plugin().compilers().err().map(|cause| format!(": {cause}")).unwrap_or_default();
            error!(Unavailable, "no compiler makes binaries for {self} ({}){cause}", machine.architecture)
        })
    }
}

impl Compiler {
    /// A compiler that turns `input` into a format that this one reads, and that format.
    pub(super) fn front_end(&self, input: &str) -> Result<(Compiler, &str)> {
        let registry = self.registry();
        // Any compiler's binaries are `binary`, but only its own device's runtime knows what is in them.
        let readable = || self.info().inputs.iter().filter(|wanted| *wanted != format::BINARY);
        let in_plugin = |plugin| {
            let compilers = registry.compilers_of(&plugin);
            readable().find_map(|wanted| {
                let found = compilers.iter().find(|other| other.reads(input) && other.writes(wanted))?;
                Some((found.clone(), wanted.as_str()))
            })
        };
        registry.plugins_from(self.plugin()).find_map(in_plugin).ok_or_else(|| {
            let (target, reads) = (self.target(), listed(readable()));
            error!(
                Unsupported,
                "the compiler for {target} reads {reads}, and no installed compiler makes that from {input}"
            )
        })
    }
}
