//! A job: a plan made ready on its devices, and run.

mod clock;
mod counting;
mod devices;
mod differences;
mod engine;
mod execute;
mod functions;
mod instance;
pub(crate) mod launches;
mod measure;
mod memory;
mod pointers;
mod programs;
mod route;
mod samples;
mod setup;
mod tally;
mod timeline;
pub(crate) mod units;
mod validate;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use kernmux_runtime::{Buffer, Device};

pub use clock::now as monotonic_ns;
pub(crate) use devices::default_device;
use engine::Engine;
use measure::Probe;
pub use setup::Setup;
use validate::Validator;

use crate::data::npy;
use crate::files::write_atomically;
use crate::observer::RunLabel;
use crate::plan::{Execution, Plan};
use crate::report::{DeviceName, Events, Failure, Markers, REPORT_VERSION, Report, Resources, Xclbin};
use crate::{Artifacts, Documents, Observer, Options, Result};

/// A recipe with its kernels compiled, its buffers filled and its commands recorded.
///
/// [`run`](Self::run) does what the profile says. An application that drives the recipe itself calls
/// [`execute`](Self::execute) and [`wait`](Self::wait).
pub struct Job {
    engine: Engine,
    executions: Vec<Execution>,
    probe: Probe,
    validator: Validator,
    labels: Vec<RunLabel>,
    observer: Arc<dyn Observer>,
    /// [`execute`](Self::execute) has run iterations that the probe did not see.
    unobserved: bool,
}

/// The times of one iteration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// From submission to completion.
    pub ns: u64,
    /// Of each run, from [`Level::Layer`](crate::Level::Layer) up. `None` where the device cannot tell.
    pub layers_ns: Vec<Option<u64>>,
}

impl Job {
    /// Prepares a job all of whose buffers the documents describe. [`Setup`] also takes the caller's own.
    ///
    /// # Safety
    /// As for [`Setup::build`].
    pub unsafe fn prepare(
        documents: &Documents,
        artifacts: &Artifacts,
        options: &Options,
        observer: Arc<dyn Observer>,
    ) -> Result<Self> {
        let setup = Setup::new(documents, artifacts, options, observer)?;
        // SAFETY: the caller's duty.
        unsafe { setup.build() }
    }

    /// Runs the profile's executions in order. A failed validation is in the report, and is not an error.
    pub fn run(&mut self) -> Result<Report> {
        self.settle()?;
        let reports: Result<Vec<_>> =
            self.executions.clone().iter().map(|execution| self.run_execution(execution)).collect();
        // Taken even after an error, so that a later call does not report them.
        let validation = self.validator.take_findings();
        let (mut executions, plan) = (reports?, &self.engine.plan);
        Ok(Report {
            report_version: REPORT_VERSION,
            device: self.device_name(),
            resources: resources(plan),
            xclbin: self.engine.programs.header_uuid.clone().map(|uuid| Xclbin { uuid }),
            legacy: executions.pop_if(|_| plan.legacy),
            executions,
            validation,
            markers: self.markers().cloned(),
            system: None,
            sources: self.sources(),
            events: self.take_events(),
        })
    }

    /// Starts one iteration, after any that is in flight. A graph that spans devices or has CPU functions is driven by
    /// the calling thread, and so has ended when this returns.
    pub fn execute(&mut self) -> Result<()> {
        self.wait()?;
        self.engine.ready_as_before()?;
        self.validator.note(1, false, 1);
        self.unobserved = true;
        self.engine.submit(0)
    }

    /// Waits for the iteration in flight, if any.
    pub fn wait(&mut self) -> Result<()> {
        self.engine.wait_all()
    }

    /// Runs one iteration, and times it.
    pub fn sample(&mut self) -> Result<Sample> {
        self.settle()?;
        self.engine.ready_as_before()?;
        self.validator.note(1, false, 1);
        let start = clock::now();
        self.engine.run(0)?;
        let end = clock::now();
        self.engine.rest();
        self.probe.observe(&mut self.engine, 0, start..end)?;
        Ok(Sample { ns: end - start, layers_ns: self.probe.layers().iter().map(|layer| layer.ns).collect() })
    }

    /// Puts another of the caller's buffers, of the same size, in the place of the buffer `name`.
    pub fn bind(&mut self, name: &str, buffer: &Buffer) -> Result<()> {
        self.wait()?;
        self.validator.allow_binding()?;
        self.engine.bind(self.engine.plan.buffer_named(name)?, buffer)
    }

    /// Gives every buffer its first contents again, apart from the caller's own.
    pub fn reset(&mut self) -> Result<()> {
        self.wait()?;
        self.validator.reset()?;
        self.engine.reset()
    }

    /// The bytes in a buffer.
    pub fn buffer_size(&self, name: &str) -> Result<u64> {
        Ok(self.engine.stored(self.engine.plan.buffer_named(name)?)?.size())
    }

    /// A copy of a buffer. An internal one is that of the first instance.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        self.engine.read(self.engine.plan.buffer_named(name)?, |bytes| Ok(bytes.to_vec()))
    }

    /// Writes a buffer to a file: as an array if the name ends in `.npy`, and otherwise as it is.
    pub fn save(&self, name: &str, path: &Path) -> Result<()> {
        let position = self.engine.plan.buffer_named(name)?;
        let dtype = self.engine.element(position);
        self.engine.read(position, |bytes| {
            let header = if npy::is_npy(path) { npy::header(dtype, bytes.len() / dtype.size()) } else { Vec::new() };
            write_atomically(path, |file| file.write_all(&header).and_then(|()| file.write_all(bytes)))
        })
    }

    /// The main device.
    pub fn device(&self) -> &Device {
        &self.engine.devices.list[0]
    }

    /// Leaves nothing of earlier iterations that would count to the next measured one.
    fn settle(&mut self) -> Result<()> {
        self.wait()?;
        if std::mem::take(&mut self.unobserved) {
            self.probe.forget_markers(&self.engine)?;
        }
        Ok(())
    }
}

/// For `kernmux-analysis`, which makes no report.
#[doc(hidden)]
impl Job {
    /// How the outputs of `other` differ from these, beyond the tolerances of their bindings.
    pub fn differences(&self, other: &Job) -> Result<Vec<Failure>> {
        differences::between(&self.engine, &other.engine, &*self.observer)
    }

    /// The main device, as the report names it.
    pub fn device_name(&self) -> DeviceName {
        DeviceName { backend: self.device().plugin().name().to_owned(), name: self.device().info().name.clone() }
    }

    /// The runs, in order.
    pub fn labels(&self) -> &[RunLabel] {
        &self.labels
    }

    /// The counts of the first iteration that [`run`](Self::run) or [`sample`](Self::sample) made, for a build with
    /// markers.
    pub fn markers(&self) -> Option<&Markers> {
        self.probe.markers()
    }

    /// The events recorded since the last call.
    pub fn take_events(&mut self) -> Events {
        self.probe.timeline.take()
    }

    /// The name and the text of each program that is source code.
    pub fn sources(&self) -> Vec<(String, String)> {
        self.engine.programs.texts()
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let recipe = self.engine.plan.recipe.name();
        f.debug_struct("Job").field("recipe", &recipe).field("device", self.device()).finish_non_exhaustive()
    }
}

fn resources(plan: &Plan) -> Resources {
    let declared = || plan.buffers.iter().filter(|buffer| buffer.declared.is_some());
    Resources {
        buffers: declared().count(),
        hwctxs: plan.contexts.len(),
        kernels: plan.kernels.len(),
        runs: plan.runs.len(),
        total_buffer_size: declared().filter(|buffer| buffer.is_scratch()).filter_map(|buffer| buffer.size).sum(),
    }
}
