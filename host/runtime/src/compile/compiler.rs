//! A compiler as users see it: one that reads every format that some front end can turn into its own.

use std::fmt;

use kernmux_abi::json::{CompilerInfo, Described, Signature, format};

use super::source::{blame, names};
use super::step::Product;
use super::{Binary, BuildOptions, Module, Source};
use crate::error::{ensure, listed};
use crate::group::grouped;
use crate::{Plugin, Registry, Result};

/// One compiler, from [`Registry::compiler`] or [`Device::compiler`](crate::Device::compiler). It touches no device.
#[derive(Clone)]
pub struct Compiler {
    registry: Registry,
    plugin: Plugin,
    index: usize,
}

impl Compiler {
    pub(super) fn new(registry: &Registry, plugin: &Plugin, index: usize) -> Self {
        Self { registry: registry.clone(), plugin: plugin.clone(), index }
    }

    /// What it reads, writes and offers.
    pub fn info(&self) -> &CompilerInfo {
        &self.plugin.compilers().expect("the plugin has listed this compiler")[self.index]
    }

    /// What users type for it.
    pub fn target(&self) -> &str {
        &self.info().target
    }

    /// The plugin that offers it.
    pub fn plugin(&self) -> &Plugin {
        &self.plugin
    }

    /// The stages at which snapshots can be taken, in order, starting with the first of its OpenCL C front end.
    pub fn stages(&self) -> Vec<Described> {
        let front_end = (!self.reads(format::OPENCL_C)).then(|| self.front_end(format::OPENCL_C).ok()).flatten();
        let earlier = front_end.iter().flat_map(|(compiler, _)| compiler.info().stages.first());
        let by_name = grouped(earlier.chain(&self.info().stages), |stage| stage.name.clone());
        by_name.into_iter().map(|namesakes| namesakes[0].clone()).collect()
    }

    /// Compiles and links `sources`, as far as is possible without knowing the launches.
    pub fn compile(&self, sources: &[Source], options: &BuildOptions) -> Result<Module> {
        let sources = &self.recognise(sources);
        let deferred = self.deferred_format(sources);
        let mut product = self.chain(sources, deferred.unwrap_or(format::BINARY), options)?;
        let inputs = match deferred {
            Some(format) => vec![Source::with_format(names(sources), format, std::mem::take(&mut product.output))],
            None => sources.to_vec(),
        };
        Ok(Module::new(self, inputs, product, options))
    }

    /// Links modules into one.
    pub fn link(&self, modules: &[&Module], options: &BuildOptions) -> Result<Module> {
        self.compile(&modules.iter().flat_map(|module| module.sources()).cloned().collect::<Vec<_>>(), options)
    }

    /// Makes a binary that serves any launch of any kernel of `sources`.
    pub fn build(&self, sources: &[Source], options: &BuildOptions) -> Result<Binary> {
        Binary::new(self, self.chain(&self.recognise(sources), format::BINARY, options)?, &[])
    }

    pub(super) fn registry(&self) -> &Registry {
        &self.registry
    }

    fn recognise(&self, sources: &[Source]) -> Vec<Source> {
        sources.iter().map(|source| self.plugin.recognise(source)).collect()
    }

    /// The format in which `sources` would wait for their launches, if they can.
    pub(super) fn deferred_format(&self, sources: &[Source]) -> Option<&str> {
        let goes_straight = |source: &Source| self.info().undeferred_inputs.contains(&source.format);
        self.info().deferred_format.as_deref().filter(|_| !sources.iter().any(goes_straight))
    }

    pub(super) fn reads(&self, format: &str) -> bool {
        self.info().inputs.iter().any(|input| input == format)
    }

    pub(super) fn writes(&self, format: &str) -> bool {
        self.info().outputs.iter().any(|output| output == format)
    }

    /// Makes `output` from `sources`, with a front end for each format that this compiler does not read.
    fn chain(&self, sources: &[Source], output: &str, options: &BuildOptions) -> Result<Product> {
        ensure!(!sources.is_empty(), InvalidValue, "there is nothing to compile");
        ensure!(self.writes(output), Unsupported, "the compiler for {} does not make a {output}", self.target());
        self.check_stages(options)?;
        let (mut inputs, foreign): (Vec<_>, Vec<_>) =
            sources.iter().cloned().partition(|source| self.reads(&source.format));
        // What front ends know of the kernels is the whole story only if every input passes through one.
        let mut signatures: Option<Vec<Signature>> = inputs.is_empty().then(Vec::new);
        for group in grouped(foreign, |source| source.format.clone()) {
            let (front_end, format) = self.front_end(&group[0].format).map_err(blame(&group))?;
            let Product { output, report } =
                front_end.step(&group, format, &[], &self.options_for(&front_end, options))?;
            signatures = signatures.zip(report.signatures).map(|(earlier, more)| [earlier, more].concat());
            inputs.push(Source::with_format(names(&group), format, output));
        }
        let mut product = self.step(&inputs, output, &[], options)?;
        // Only the last compiler knows for sure what its binary takes.
        product.report.signatures = product.report.signatures.or(signatures);
        Ok(product)
    }

    /// `options` without those that only this compiler declares, which `front_end` would refuse.
    fn options_for(&self, front_end: &Compiler, options: &BuildOptions) -> BuildOptions {
        let declares = |compiler: &Compiler, word: &str| {
            let mut names = compiler.info().options.iter().map(|option| option.name.as_str());
            names.any(|name| word == name || (name.ends_with('=') && word.starts_with(name)))
        };
        let mut options = options.clone();
        options.options.retain(|word| declares(front_end, word) || !declares(self, word));
        options
    }

    fn check_stages(&self, options: &BuildOptions) -> Result<()> {
        let Some(snapshots) = &options.snapshots else { return Ok(()) };
        let known: Vec<_> = self.stages().into_iter().map(|stage| stage.name).collect();
        for stage in &snapshots.stages {
            ensure!(
                known.contains(stage),
                InvalidValue,
                "{} has no stage `{stage}`; it has {}",
                self.target(),
                listed(&known)
            );
        }
        Ok(())
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Compiler({})", self.target())
    }
}
