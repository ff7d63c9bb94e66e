//! Opens the devices that a plan needs, each once.

use kernmux_runtime::{Device, Registry, Source};

use super::units;
use crate::error::refuse;
use crate::plan::Plan;
use crate::{Artifacts, Result};

/// A job's devices. Elsewhere a position in `list` is called a site; 0 is the main device.
pub(super) struct Devices {
    pub list: Vec<Device>,
    /// The site of each context.
    pub of_context: Vec<usize>,
}

impl Devices {
    /// Each context goes to the device that it names, or else to `chosen`.
    pub fn open(plan: &Plan, artifacts: &Artifacts, chosen: Option<&str>) -> Result<Self> {
        let mut devices = Self { list: Vec::new(), of_context: Vec::new() };
        let mut opened = Vec::new();
        let main = match (chosen, plan.contexts.iter().any(|context| context.device.is_none())) {
            (Some(chosen), _) => Some(chosen.to_owned()),
            (None, true) => Some(claimed(plan, artifacts)?),
            (None, false) => None,
        };
        if let Some(main) = &main {
            devices.site(main, &mut opened)?;
        }
        for context in &plan.contexts {
            let site = context.device.as_ref().map_or(Ok(0), |selector| devices.site(selector, &mut opened));
            devices
                .of_context
                .push(site.map_err(|error| plan.in_recipe(format_args!("{}.device", context.place), error))?);
        }
        if let Some(chosen) = chosen.filter(|_| !devices.of_context.contains(&0)) {
            refuse!(
                "{}: nothing would run on `{chosen}`, because every context names its own device",
                plan.recipe.name()
            );
        }
        Ok(devices)
    }

    /// Every context goes to one device, whatever it names.
    pub fn only(plan: &Plan, selector: &str) -> Result<Self> {
        Ok(Self { list: vec![Registry::global().device(selector)?], of_context: vec![0; plan.contexts.len()] })
    }

    fn site(&mut self, selector: &str, opened: &mut Vec<(String, usize)>) -> Result<usize> {
        if let Some(&(_, site)) = opened.iter().find(|(known, _)| known == selector) {
            return Ok(site);
        }
        let device = Registry::global().device(selector)?;
        let same = |known: &Device| known.plugin() == device.plugin() && known.index() == device.index();
        let site = self.list.iter().position(same).unwrap_or(self.list.len());
        if site == self.list.len() {
            self.list.push(device);
        }
        opened.push((selector.to_owned(), site));
        Ok(site)
    }
}

/// The backend that claims the first binary of the contexts that name no device.
fn claimed(plan: &Plan, artifacts: &Artifacts) -> Result<String> {
    for context in plan.contexts.iter().filter(|context| context.device.is_none()) {
        let for_any_backend = context.programs.iter().filter(|program| program.backend.is_none());
        // Source is told by its name alone, so it is not read twice.
        for program in for_any_backend.filter(|program| Source::new(&program.file, []).is_native()) {
            let binary =
                units::read(artifacts, &program.file).map_err(|error| plan.in_recipe(&context.place, error))?;
            match claimant(&binary) {
                Some(backend) => return Ok(backend),
                None if context.is_xclbin => refuse!(
                    "{}: no installed plugin takes this for an xclbin (it starts with \"{}\"); `kernmux devices` lists \
                     the plugins",
                    binary.name,
                    binary.bytes[..binary.bytes.len().min(24)].escape_ascii()
                ),
                None => {}
            }
        }
    }
    Ok(Registry::DEFAULT_DEVICE.to_owned())
}

fn claimant(program: &Source) -> Option<String> {
    let plugin = program.is_native().then(|| Registry::global().claimant(&program.bytes))??;
    Some(plugin.name().to_owned())
}

/// The device for one program: `chosen`, or else the one that a job would get.
pub(crate) fn default_device(program: &Source, chosen: Option<&str>) -> Result<Device> {
    let selector = chosen.map(str::to_owned).or_else(|| claimant(program));
    Ok(Registry::global().device(selector.as_deref().unwrap_or(Registry::DEFAULT_DEVICE))?)
}
