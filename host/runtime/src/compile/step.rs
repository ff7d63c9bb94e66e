//! One call of one compiler, through the cache.

use std::path::PathBuf;
use std::time::SystemTime;

use kernmux_abi::json::{CompileReport, CompileRequest, InputInfo, Shape};
use kernmux_abi::{Bytes, Sink};

use super::source::{blame, names};
use super::{BuildOptions, Compiler, Source};
use crate::Result;
use crate::cache::{Cache, Headers, Key};
use crate::call::{REQUIRED, call, encode, receive};

/// What a compiler answered.
#[derive(Clone, Debug)]
pub(super) struct Product {
    pub(super) output: Vec<u8>,
    pub(super) report: CompileReport,
}

impl Compiler {
    /// Makes `output` from `sources`, which this compiler reads as they are. Its warnings go to the log.
    pub(super) fn step(
        &self,
        sources: &[Source],
        output: &str,
        shapes: &[Shape],
        options: &BuildOptions,
    ) -> Result<Product> {
        let request = self.request(sources, output, shapes, options);
        let json = encode(&request).map_err(blame(sources))?;
        let entry = self.cache_entry(&json, sources).filter(|_| request.snapshots.is_empty());
        let product = match entry.as_ref().and_then(|(cache, key)| fetch(cache, key)) {
            Some(product) => product,
            None => {
                log::info!("compiling {} to {output} for {}", names(sources), self.target());
                let started = SystemTime::now();
                let product = self.invoke(&json, sources).map_err(blame(sources))?;
                entry.inspect(|(cache, key)| keep(cache, key, &product, started));
                product
            }
        };
        self.registry().dependencies().extend(product.report.dependencies.iter().cloned());
        if !product.report.log.trim().is_empty() {
            log::warn!("{}", product.report.log.trim_end());
        }
        if let Some(snapshots) = &options.snapshots {
            let taken =
                self.info().stages.iter().filter_map(|stage| product.report.snapshots.get_key_value(&stage.name));
            taken.for_each(|(stage, text)| (snapshots.callback)(stage, text));
        }
        Ok(product)
    }

    fn request(&self, sources: &[Source], output: &str, shapes: &[Shape], options: &BuildOptions) -> CompileRequest {
        // A relative folder would give one key to different files.
        let absolute = |folder: &Option<PathBuf>| std::path::absolute(PathBuf::from(".").join(folder.as_ref()?)).ok();
        let describe = |source: &Source| InputInfo {
            name: source.name.clone(),
            format: source.format.clone(),
            folder: absolute(&source.folder),
            ..InputInfo::default()
        };
        let stages = options.snapshots.iter().flat_map(|snapshots| &snapshots.stages);
        CompileRequest {
            target: self.target().to_owned(),
            inputs: sources.iter().map(describe).collect(),
            output: output.to_owned(),
            options: options.options.clone(),
            // The words of options may be paths, and with no folder they resolve against the current one.
            folder: absolute(&options.folder.clone().or_else(|| (!options.options.is_empty()).then(PathBuf::new))),
            shapes: shapes.to_vec(),
            snapshots: stages.filter(|&name| self.info().stages.iter().any(|own| own.name == *name)).cloned().collect(),
            ..CompileRequest::default()
        }
    }

    fn cache_entry(&self, request: &[u8], sources: &[Source]) -> Option<(&Cache, Key)> {
        let (cache, fingerprint) = self.registry().config().cache.as_ref().zip(self.info().fingerprint.as_ref())?;
        let machine = encode(&self.info().machine).ok()?;
        let maker =
            [env!("CARGO_PKG_VERSION"), self.plugin().name(), self.plugin().version(), fingerprint].map(str::as_bytes);
        let context = [&machine, request];
        Some((cache, Key::of(maker.into_iter().chain(context).chain(sources.iter().map(|source| &*source.bytes)))))
    }

    fn invoke(&self, request: &[u8], sources: &[Source]) -> Result<Product> {
        let compile = self.plugin().tables().compiler.and_then(|table| table.compile).expect(REQUIRED);
        let inputs: Vec<_> = sources.iter().map(|source| Bytes::new(&source.bytes)).collect();
        let mut output = Vec::new();
        let (request, out) = (Bytes::new(request), Sink::into_vec(&mut output));
        let report = receive(|report| {
            // SAFETY: the request, the inputs and the sinks outlive the call.
            call(|error| unsafe { compile(request, inputs.as_ptr(), inputs.len(), out, report, error) })
        })?;
        Ok(Product { output, report })
    }
}

/// An entry is one line of JSON, then the output.
fn keep(cache: &Cache, key: &Key, product: &Product, started: SystemTime) {
    let headers = Headers::record(&product.report.dependencies, started).filter(|_| !product.report.uncacheable);
    if let Some(Ok(json)) = headers.map(|headers| encode(&(headers, &product.report))) {
        cache.put(key, &[&json, b"\n".as_slice(), &product.output].concat());
    }
}

fn fetch(cache: &Cache, key: &Key) -> Option<Product> {
    let mut entry = cache.get(key)?;
    let output = entry.split_off(entry.iter().position(|&byte| byte == b'\n')? + 1);
    let (headers, report): (Headers, _) = serde_json::from_slice(&entry).ok()?;
    headers.are_unchanged().then_some(Product { output, report })
}
