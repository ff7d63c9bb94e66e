//! `kernmux devices`, and the list of targets.

use std::time::Duration;

use kernmux_analysis::internal::Table;
use kernmux_runner::Result;
use kernmux_runtime::Probe;
use kernmux_runtime::json::{CompilerInfo, DeviceInfo};
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::output;
use crate::plugins::{self, Found};

pub fn execute(as_json: bool, timeout: Option<Duration>) -> Result<Exit> {
    let listing = Listing(plugins::probe_all(timeout.unwrap_or(plugins::PATIENCE))?);
    output::print_result(&if as_json { output::json(&listing.json()) } else { listing.text() })?;
    Ok(Exit::Passed)
}

pub fn list_targets() -> Result<Exit> {
    let listing = Listing(plugins::probe_all(plugins::PATIENCE)?);
    let mut table = Table::new(["target", "runs here", "description"]);
    for compiler in listing.compilers() {
        let here = if listing.is_cross(compiler) { "no" } else { "yes" };
        table.push([compiler.target.clone(), here.into(), compiler.description.clone()]);
    }
    output::print_result(&table.to_string())?;
    Ok(Exit::Passed)
}

struct Listing(Vec<Found>);

impl Listing {
    fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.0.iter().flat_map(|found| &found.probe)
    }

    fn devices(&self) -> impl Iterator<Item = (&str, usize, &DeviceInfo)> {
        self.probes().flat_map(|probe| {
            probe.devices.iter().flatten().enumerate().map(|(index, device)| (&*probe.name, index, device))
        })
    }

    fn compilers(&self) -> impl Iterator<Item = &CompilerInfo> {
        self.probes().flat_map(|probe| probe.compilers.iter().flatten())
    }

    fn is_cross(&self, compiler: &CompilerInfo) -> bool {
        !self.devices().any(|(_, _, device)| device.machine.runs(&compiler.machine))
    }

    fn json(&self) -> Value {
        let device = |(backend, index, info): (&str, usize, &DeviceInfo)| {
            json!({
                "backend": backend,
                "index": index,
                "name": info.name,
                "info": info,
            })
        };
        let compiler = |info: &CompilerInfo| {
            json!({
                "target": info.target,
                "cross": self.is_cross(info),
                "description": info.description,
                "vectorizable": info.vectorizable,
                "dma_optimizable": info.dma_optimizable,
                "scalable_vectors": info.scalable_vectors,
            })
        };
        let plugin = |Found { name, path, probe }: &Found| {
            let loaded = probe.as_ref().ok();
            json!({
                "name": name,
                "path": path.as_ref().map(|path| path.to_string_lossy()),
                "error": probe.as_ref().err(),
                "version": loaded.map(|probe| &probe.version),
                "layout_checked": loaded.map(|probe| probe.checked),
                "notes": loaded.map(notes).unwrap_or_default(),
            })
        };
        json!({
            "devices": self.devices().map(device).collect::<Value>(),
            "compilers": self.compilers().map(compiler).collect::<Value>(),
            "plugins": self.0.iter().map(plugin).collect::<Value>(),
        })
    }

    fn text(&self) -> String {
        let mut devices = Table::new(["device", "name", "kind", "driver"]);
        for (backend, index, info) in self.devices() {
            devices.push([format!("{backend}:{index}"), info.name.clone(), info.kind.clone(), info.driver.clone()]);
        }
        let mut table = Table::new(["plugin", "version", "file"]);
        let mut remarks = String::new();
        for Found { name, path, probe } in &self.0 {
            let version = probe.as_ref().map_or("not loaded", |probe| &probe.version);
            table.push([name.clone(), version.into(), plugins::place(path.as_deref())]);
            for note in probe.as_ref().map_or_else(|error| vec![error.clone()], notes) {
                remarks += &format!("{name}: {note}\n");
            }
        }
        let devices = if devices.is_empty() { "No devices.\n".into() } else { devices.to_string() };
        let targets = self.compilers().count();
        format!("{devices}\n{table}\n{remarks}{targets} compile targets: see `kernmux compile --list-targets`.\n")
    }
}

/// What a loaded plugin cannot offer, and why.
fn notes(probe: &Probe) -> Vec<String> {
    let notes = [
        probe.devices.as_ref().err().map(|cause| format!("no devices: {cause}")),
        probe.compilers.as_ref().err().map(|cause| format!("no compilers: {cause}")),
        (!probe.checked).then(|| "the layout of its tables is unchecked".into()),
    ];
    notes.into_iter().flatten().collect()
}
