//! A plan on its devices: kernels, memory and recorded instances. It runs iterations, and measures and checks nothing.

mod allocate;
mod record;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use kernmux_runtime::json::{ListOptions, Parameter};
use kernmux_runtime::{Buffer, WorkRange};

use super::devices::Devices;
use super::functions::Function;
use super::instance::Instance;
use super::launches;
use super::memory::{Copies, Store};
use super::programs::Programs;
use super::route::{Access, Route};
use super::timeline::Timeline;
use crate::artifacts::OnDisk;
use crate::data::Dtype;
use crate::error::refuse;
use crate::plan::{self, Contents, Plan, Target, Value};
use crate::{Artifacts, Error, Observer, Options, Result};

/// What an engine is made from.
pub(super) struct Parts<'a> {
    pub plan: &'a Arc<Plan>,
    pub artifacts: &'a Artifacts,
    pub options: &'a Options,
    pub observer: &'a Arc<dyn Observer>,
    pub contents: Vec<Contents>,
    pub devices: Devices,
    /// The caller's own buffers, by position in the plan.
    pub bound: Vec<Option<Buffer>>,
}

pub(super) struct Engine {
    // Dropped first, which waits for what is in flight.
    pub instances: Vec<Instance>,
    pub plan: Arc<Plan>,
    pub devices: Devices,
    pub programs: Programs,
    pub contents: Vec<Contents>,
    /// For each instance, the copies of each buffer. Instances share all but their internal buffers.
    memory: Vec<Vec<Copies>>,
    bound: Vec<Option<Buffer>>,
    functions: Vec<Option<Function>>,
    ranges: Vec<Option<WorkRange>>,
    trace_scripts: Vec<Option<OnDisk>>,
    route: Route,
    /// What the instances were recorded with.
    list_options: ListOptions,
    /// How many times the bindings with `reinit` have been refilled.
    turn: u64,
    /// Nothing has run since the buffers were filled.
    fresh: bool,
    timeout: Option<Duration>,
    activity: Option<&'static AtomicU32>,
    observer: Arc<dyn Observer>,
}

impl Engine {
    /// Loads the programs and fills the buffers. [`ready`](Self::ready) then records the commands.
    ///
    /// # Safety
    /// The plan's programs, control code and libraries are trusted.
    pub unsafe fn new(parts: Parts, timeline: &mut Timeline) -> Result<Self> {
        let Parts { plan, artifacts, options, observer, contents, devices, bound } = parts;
        // SAFETY: the caller's duty.
        let programs = unsafe { Programs::load(plan, &devices, artifacts, options, timeline) }?;
        let function = |(at, wanted)| {
            let used = plan.runs.iter().any(|run| run.target == Target::Function(at));
            // SAFETY: the caller's duty.
            let loaded = used.then(|| unsafe { Function::load(wanted, artifacts) }).transpose();
            loaded.map_err(|error| plan.in_recipe(format_args!("resources.cpus[{at}]"), error))
        };
        let script = |run: &plan::Run| {
            let found = run.trace_script.as_ref().map(|name| artifacts.on_disk(name)).transpose();
            found.map_err(|error| error.about(plan.profile.place("dtrace")))
        };
        let mut engine = Self {
            instances: Vec::new(),
            functions: plan.functions.iter().enumerate().map(function).collect::<Result<_>>()?,
            ranges: launches::ranges(plan, options)?,
            trace_scripts: plan.runs.iter().map(script).collect::<Result<_>>()?,
            route: route(plan, &programs, &devices)?,
            plan: plan.clone(),
            devices,
            programs,
            contents,
            memory: Vec::new(),
            bound,
            list_options: ListOptions::default(),
            turn: 0,
            fresh: true,
            timeout: options.timeout,
            activity: observer.activity().map(|activity| &activity.run),
            observer: observer.clone(),
        };
        engine.allocate(!options.overrides.no_mmap, timeline)?;
        Ok(engine)
    }

    /// Makes sure that `depth` instances are recorded with `options`.
    pub fn ready(&mut self, depth: usize, options: &ListOptions) -> Result<()> {
        if *options != self.list_options {
            self.instances.clear();
            self.list_options = options.clone();
        }
        while self.instances.len() < depth {
            if self.memory.len() == self.instances.len() {
                self.add_private_memory()?;
            }
            self.instances.push(self.record(self.instances.len())?);
        }
        Ok(())
    }

    /// Makes sure that the first instance is recorded.
    pub fn ready_as_before(&mut self) -> Result<()> {
        self.ready(1, &self.list_options.clone())
    }

    #[inline(always)]
    pub fn run(&mut self, instance: usize) -> Result<()> {
        self.fresh = false;
        self.instances[instance].run().map_err(|error| self.failed(error))
    }

    #[inline]
    pub fn submit(&mut self, instance: usize) -> Result<()> {
        self.fresh = false;
        self.instances[instance].submit().map_err(|error| self.failed(error))
    }

    #[inline]
    pub fn wait(&mut self, instance: usize) -> Result<()> {
        self.instances[instance].wait().map_err(|error| self.failed(error))
    }

    pub fn wait_all(&mut self) -> Result<()> {
        (0..self.instances.len()).try_for_each(|instance| self.wait(instance))?;
        self.rest();
        Ok(())
    }

    /// Says that no run is in progress.
    pub fn rest(&self) {
        self.activity.inspect(|cell| cell.store(0, Ordering::Relaxed));
    }

    /// The copy of a buffer that is up to date between iterations.
    pub fn stored(&self, position: usize) -> Result<&Store> {
        let name = &self.plan.buffers[position].name;
        self.memory[0][position]
            .current()
            .ok_or_else(|| Error::input(format!("buffer `{name}` has no size and no binding")))
    }

    /// Where the host reaches each instance's copy of a buffer.
    pub fn addresses(&self, position: usize) -> impl Iterator<Item = u64> {
        self.memory.iter().filter_map(move |memory| Some(memory[position].current()?.address()? as u64))
    }

    pub fn read<T>(&self, position: usize, reader: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.stored(position)?.read(reader)
    }

    /// The type of a buffer's elements: that of its binding, or else of a kernel's pointer to it, or else bytes.
    pub fn element(&self, position: usize) -> Dtype {
        let size = self.stored(position).map_or(0, Store::size);
        let pointee = || {
            let parameters = self.plan.runs.iter().flat_map(|run| parameters(run, &self.programs));
            let mut own = parameters.filter(|&(buffer, _)| buffer == position);
            own.find_map(|(_, parameter)| Dtype::of(parameter?))
                .filter(|dtype| size.is_multiple_of(dtype.size() as u64))
        };
        self.contents[position].dtype.or_else(pointee).unwrap_or(Dtype::U8)
    }

    /// Whatever goes wrong in flight is a failure of execution.
    #[cold]
    fn failed(&self, error: Error) -> Error {
        Error::execution(error.to_string()).about(self.plan.recipe.name())
    }
}

/// Each buffer that a run is given, with its parameter if that is known.
pub(super) fn parameters<'a>(
    run: &'a plan::Run,
    programs: &'a Programs,
) -> impl Iterator<Item = (usize, Option<&'a Parameter>)> {
    let signature = programs.of(run).and_then(|loaded| loaded.kernel.signature());
    run.arguments.iter().filter_map(move |argument| match argument.value {
        Value::Buffer(slice) => {
            Some((slice.buffer, signature.and_then(|signature| signature.parameters.get(argument.index as usize))))
        }
        _ => None,
    })
}

fn route(plan: &Plan, programs: &Programs, devices: &Devices) -> Result<Route> {
    let access = |run| {
        let writes = |buffer: usize, parameter: Option<&Parameter>| {
            !plan.buffers[buffer].is_input() && !parameter.is_some_and(|parameter| parameter.read_only)
        };
        let buffers = parameters(run, programs).map(|(buffer, parameter)| (buffer, writes(buffer, parameter)));
        Access { site: programs.of(run).map(|loaded| loaded.site), buffers: buffers.collect() }
    };
    let runs: Vec<Access> = plan.runs.iter().map(access).collect();
    // Shared buffers point at each other, so they all live on one device.
    let sharers = runs.iter().filter(|run| run.buffers.iter().any(|&(buffer, _)| plan.buffers[buffer].shared));
    let mut sharers = sharers.filter_map(|run| run.site);
    let shared_site = sharers.next().unwrap_or(0);
    if let Some(other) = sharers.find(|&site| site != shared_site) {
        let (first, second) = (&devices.list[shared_site], &devices.list[other]);
        refuse!(
            "{}: shared buffers are used on both {first} and {second}, and an address holds on one only",
            plan.recipe.name()
        );
    }
    let home = |buffer: &plan::Buffer| match buffer.context {
        _ if buffer.shared => shared_site,
        context => context.map_or(0, |context| devices.of_context[context]),
    };
    Ok(Route::new(&runs, &plan.buffers.iter().map(home).collect::<Vec<_>>()))
}
