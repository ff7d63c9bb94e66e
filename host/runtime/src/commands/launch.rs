//! One run of a kernel, from the caller's description to the variant that serves it.

use std::sync::Arc;

use kernmux_abi::json::{LaunchOptions, More, Shape};

use crate::group::grouped;
use crate::kernel::{Specialised, check};
use crate::{Argument, Device, Error, Kernel, Result, WorkRange};

/// A kernel with its range and arguments.
#[derive(Clone, Debug)]
pub struct Launch {
    /// What to run.
    pub kernel: Kernel,
    /// On which work-items. A device with no such notion runs the kernel once.
    pub range: WorkRange,
    /// By parameter index. For a kernel with markers, one more buffer takes the counts; without it they are dropped.
    pub arguments: Vec<Argument>,
    /// Its label in messages, and settings that few backends need.
    pub options: LaunchOptions,
    /// What [`CommandOptions::progress`](crate::CommandOptions::progress) holds while it runs.
    pub tag: u32,
    #[doc(hidden)]
    pub _more: More,
}

impl Launch {
    /// A launch with no options and no tag.
    pub fn new(kernel: &Kernel, range: WorkRange, arguments: impl Into<Vec<Argument>>) -> Self {
        Self {
            kernel: kernel.clone(),
            range,
            arguments: arguments.into(),
            options: LaunchOptions::default(),
            tag: 0,
            _more: More::default(),
        }
    }

    /// Compiles what `launches` need, in one call for each program. Finalizing does that for one command buffer; a
    /// caller that spreads launches over several gets fewer variants and fewer compiler calls by starting with this.
    pub fn precache<'a>(launches: impl IntoIterator<Item = &'a Launch>) -> Result<()> {
        let checked = launches.into_iter().map(|launch| launch.clone().checked(launch.kernel.device()));
        let checked = checked.collect::<Result<Vec<_>>>()?;
        prepare(checked.iter().map(|launch| (&launch.kernel, launch.shape())))
    }

    /// The launch as it will run, if it fits its kernel and `device`.
    pub(super) fn checked(mut self, device: &Device) -> Result<Self> {
        self.settle(device).map_err(|cause| self.blame(cause))?;
        Ok(self)
    }

    fn settle(&mut self, device: &Device) -> Result<()> {
        device.check_owns(self.kernel.device(), "kernel")?;
        let rangeless = device.info().capabilities.rangeless;
        self.range = if rangeless { WorkRange::ONE } else { self.range.meeting(self.kernel.required_local_size())? };
        let signature = self.kernel.signature();
        check::arguments(device, signature, &self.arguments)?;
        check::limits(device, None, &self.range, &self.arguments)?;
        if let Some(signature) = signature.filter(|signature| !signature.marker_sites.is_empty())
            && self.arguments.len() == signature.parameters.len()
        {
            self.arguments.push(Argument::Buffer(device.create_buffer(8 * signature.marker_sites.len() as u64)?));
        }
        Ok(())
    }

    pub(super) fn shape(&self) -> Shape {
        self.kernel.shape(&self.range, &self.arguments)
    }

    /// The variant to run, once it has been [`prepare`]d.
    pub(super) fn variant(&self) -> Result<Arc<Specialised>> {
        let variant = self.kernel.variants().select(&self.shape()).map_err(|cause| self.blame(cause))?;
        self.check_against(&variant)?;
        Ok(variant)
    }

    pub(super) fn check_against(&self, variant: &Specialised) -> Result<()> {
        let within = |info| check::limits(self.kernel.device(), Some(info), &self.range, &self.arguments);
        variant.loaded().and_then(|loaded| within(&loaded.info)).map_err(|cause| self.blame(cause))
    }

    pub(super) fn blame(&self, cause: Error) -> Error {
        cause.about(format_args!("kernel `{}`", self.kernel.name()))
    }
}

/// Compiles variants for these shapes, in one call for each program.
pub(super) fn prepare<'a>(wanted: impl IntoIterator<Item = (&'a Kernel, Shape)>) -> Result<()> {
    grouped(wanted, |(kernel, _)| Arc::as_ptr(kernel.variants()))
        .into_iter()
        .try_for_each(|group| group[0].0.variants().prepare(group.into_iter().map(|(_, shape)| shape)))
}
