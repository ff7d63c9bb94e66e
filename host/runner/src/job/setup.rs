//! The steps from documents to a job that is ready to run.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use kernmux_runtime::{Buffer, Device};

use super::devices::Devices;
use super::engine::{self, Engine, Parts};
use super::measure::Probe;
use super::timeline::Timeline;
use super::validate::Validator;
use super::{Job, clock};
use crate::data::Dtype;
use crate::error::refuse;
use crate::observer::RunLabel;
use crate::plan::{Contents, Execution, Plan, Reference};
use crate::{Artifacts, Documents, Observer, Options, Result, spelling};

/// A job whose devices are open, and which still takes the caller's own buffers.
pub struct Setup {
    documents: Documents,
    artifacts: Artifacts,
    options: Options,
    observer: Arc<dyn Observer>,
    executions: Vec<Execution>,
    devices: Devices,
    bound: Vec<Option<Buffer>>,
    timeline: Timeline,
}

impl Setup {
    /// Opens the job's devices, from the process's [`Registry`](kernmux_runtime::Registry).
    pub fn new(
        documents: &Documents,
        artifacts: &Artifacts,
        options: &Options,
        observer: Arc<dyn Observer>,
    ) -> Result<Self> {
        let plan = &documents.plan;
        Ok(Self {
            timeline: Timeline::new(plan, options),
            executions: plan.chosen_executions(options)?,
            devices: Devices::open(plan, artifacts, options.device.as_deref())?,
            bound: vec![None; plan.buffers.len()],
            documents: documents.clone(),
            artifacts: artifacts.clone(),
            options: options.clone(),
            observer,
        })
    }

    /// The main device, on which to make buffers for [`bind`](Self::bind).
    pub fn device(&self) -> &Device {
        &self.devices.list[0]
    }

    /// The device of the context `name`, for a recipe that spans several.
    pub fn context_device(&self, name: &str) -> Result<&Device> {
        let names = || self.documents.plan.contexts.iter().map(|context| context.name.as_str());
        match names().position(|known| known == name) {
            Some(context) => Ok(&self.devices.list[self.devices.of_context[context]]),
            None => refuse!("there is no hwctx `{name}`; {}", spelling::choices(name, names())),
        }
    }

    /// Makes `buffer` the recipe's buffer `name`. The runner never fills it; a binding's `validate` still applies.
    pub fn bind(&mut self, name: &str, buffer: &Buffer) -> Result<()> {
        self.bound[self.documents.plan.buffer_named(name)?] = Some(buffer.clone());
        Ok(())
    }

    /// Loads and compiles the programs, fills the buffers, and records the commands.
    ///
    /// # Safety
    /// The recipe's kernels and CPU functions are native code. Loading them must be harmless, each function must have
    /// the signature [`CpuFunction`](kernmux_abi::CpuFunction), and every run must stay inside its arguments.
    pub unsafe fn build(self) -> Result<Job> {
        let contents = self.contents()?;
        self.warn_of_mode(&contents);
        let Self { documents, artifacts, options, observer, executions, devices, bound, mut timeline } = self;
        let plan = &documents.plan;
        let labels: Vec<_> = plan
            .runs
            .iter()
            .map(|run| RunLabel { name: run.name.clone(), kernel: plan.target_name(run).to_owned() })
            .collect();
        observer.planned(&labels);
        let validates = executions.iter().any(Execution::validates);
        let parts =
            Parts { plan, artifacts: &artifacts, options: &options, observer: &observer, contents, devices, bound };
        // SAFETY: the caller's duty.
        let references = if validates { unsafe { references(&parts) }? } else { Vec::new() };
        // SAFETY: the caller's duty.
        let mut engine = unsafe { Engine::new(parts, &mut timeline) }?;
        if let Some(warning) = engine.programs.unused_options(&engine.devices, &options)? {
            observer.warning(&format!("{}: {warning}", plan.recipe.name()));
        }
        let mut probe = Probe::new(&engine, &options, timeline);
        let start = clock::now();
        engine.ready(executions[0].depth as usize, &probe.list_options(&executions[0]))?;
        probe.timeline.compiled("specialise and record", start);
        engine.programs.log_remarks();
        probe.check_span()?;
        warn_of_misfits(plan, &engine, &*observer);
        Ok(Job {
            validator: Validator::new(references, plan.buffers.len()),
            engine,
            executions,
            probe,
            labels,
            observer,
            unobserved: false,
        })
    }

    /// Warns where [`Options::mode`] does less, or more, than its user may think.
    fn warn_of_mode(&self, contents: &[Contents]) {
        let (plan, Some(mode)) = (&self.documents.plan, self.options.mode) else { return };
        if plan.legacy && plan.executions[0].mode != mode {
            let profile = plan.profile.name();
            self.observer
                .warning(&format!("{profile}: there are no `executions` for the mode `{mode}` to choose from"));
        }
        let validates = |executions: &[Execution]| executions.iter().any(Execution::validates);
        let wanted = validates(&plan.executions) && contents.iter().any(|own| own.check.is_some());
        if wanted && !self.options.no_validation && !validates(&self.executions) {
            self.observer
                .warning("nothing is validated, because the chosen mode leaves out the executions that validate");
        }
    }

    /// Each buffer's size, data and check. The caller's buffers give their own sizes.
    fn contents(&self) -> Result<Vec<Contents>> {
        let plan = &self.documents.plan;
        let (mut all, warnings) = plan.contents(&self.artifacts)?;
        let new = warnings.iter().filter(|warning| !self.documents.warnings().contains(warning));
        new.for_each(|warning| self.observer.warning(warning));
        for ((buffer, contents), bound) in plan.buffers.iter().zip(&mut all).zip(&self.bound) {
            let Some(size) = bound.as_ref().map(Buffer::size) else { continue };
            if let Some(stated) = contents.size.replace(size).filter(|&stated| stated != size) {
                refuse!("the documents give `{}` {stated} bytes, and the buffer to bind has {size}", buffer.name);
            }
        }
        Ok(all)
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let recipe = self.documents.plan.recipe.name();
        f.debug_struct("Setup").field("recipe", &recipe).field("device", self.device()).finish_non_exhaustive()
    }
}

/// The same job on each device that a `validate` names. The caller's options do not reach those.
///
/// # Safety
/// As for [`Engine::new`].
unsafe fn references(main: &Parts) -> Result<Vec<(String, Engine)>> {
    let Parts { plan, artifacts, observer, .. } = *main;
    let mut options = Options { timeout: main.options.timeout, ..Options::default() };
    options.overrides.no_mmap = main.options.overrides.no_mmap;
    let mut references = Vec::<(String, Engine)>::new();
    for (buffer, contents) in plan.buffers.iter().zip(&main.contents) {
        let Some(Reference::Device(selector)) = contents.check.as_ref().map(|check| &check.reference) else { continue };
        if references.iter().any(|(known, _)| known == selector) {
            continue;
        }
        let build = || {
            if main.bound.iter().any(Option::is_some) {
                refuse!("another device cannot repeat a job whose buffers the application binds");
            }
            let (contents, bound, devices) =
                (main.contents.clone(), main.bound.clone(), Devices::only(plan, selector)?);
            let parts = Parts { plan, artifacts, options: &options, observer, contents, devices, bound };
            // SAFETY: the caller's duty.
            let mut engine = unsafe { Engine::new(parts, &mut Timeline::new(plan, &options)) }?;
            engine.ready_as_before().map(|()| engine)
        };
        let at = buffer.binding.as_ref().map_or(0, |(at, _)| *at);
        let engine =
            build().map_err(|error| error.about(plan.profile.place(format_args!("bindings[{at}].validate.device"))))?;
        references.push((selector.clone(), engine));
    }
    Ok(references)
}

/// Warns, once for each buffer, of what is allowed and probably not meant.
fn warn_of_misfits(plan: &Plan, engine: &Engine, observer: &dyn Observer) {
    let mut warned = HashSet::new();
    for run in &plan.runs {
        let keeps_signs = engine.programs.of(run).is_some_and(|loaded| loaded.keeps_signs);
        for (position, parameter) in engine::parameters(run, &engine.programs) {
            let (buffer, kernel) = (&plan.buffers[position], plan.target_name(run));
            let given = engine.contents[position].dtype.filter(|_| buffer.image.is_none());
            let misfit = if engine.stored(position).is_err() {
                format!("has no size and no binding, so kernel `{kernel}` gets none")
            } else if let Some((given, parameter)) = given.zip(parameter)
                && let Some(wanted) = Dtype::of(parameter)
                && given != wanted
                && (keeps_signs || !given.shares_bits_with(wanted))
            {
                format!("holds {given}, but kernel `{kernel}` takes it as `{} {}`", parameter.type_name, parameter.name)
            } else {
                continue;
            };
            if warned.insert(position) {
                observer.warning(&format!("{}: buffer `{}` {misfit}", plan.profile.name(), buffer.name));
            }
        }
    }
}
