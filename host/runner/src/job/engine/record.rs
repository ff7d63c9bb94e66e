//! Records one instance of the graph.

use kernmux_runtime::{Argument, CommandBuffer, CommandOptions, Launch, Update, WorkRange};

use super::Engine;
use crate::error::refuse;
use crate::job::functions::Call;
use crate::job::instance::{Instance, Step, Work};
use crate::job::launches::plain_argument;
use crate::job::memory::{Copies, Store};
use crate::job::programs::Loaded;
use crate::plan::{self, Slice, Target, Value};
use crate::{Error, Result};

impl Engine {
    /// Records the instance that has the memory of this `number`. This is where kernels are specialised.
    pub(super) fn record(&self, number: usize) -> Result<Instance> {
        let mut instance = Instance {
            steps: Vec::new(),
            counters: Vec::new(),
            timed: self.list_options.timed,
            timeout: self.timeout,
            activity: self.activity,
        };
        let memory = &self.memory[number];
        // Several command buffers share their variants, which must then be made for the launches of all.
        let in_pieces = self.devices.list.len() > 1 || self.functions.iter().any(Option::is_some);
        let mut launches = Vec::new();
        for (at, run) in self.plan.runs.iter().enumerate() {
            let step = |work| Step::new(work, at);
            for hop in &self.route.moves[at] {
                let [from, to] = [hop.from, hop.to].map(|site| memory[hop.buffer].on(site).cloned());
                if let Some((from, to)) = from.zip(to) {
                    instance.steps.push(step(Work::Move { hop: *hop, from, to, staging: Vec::new() }));
                }
            }
            match self.programs.of(run) {
                Some(loaded) => {
                    let launch = self.append(&mut instance, at, loaded, memory)?;
                    launches.extend(in_pieces.then_some(launch));
                }
                None => instance.steps.push(step(Work::Call(self.call(at, memory)?))),
            }
        }
        if in_pieces {
            Launch::precache(&launches)?;
        }
        for step in &mut instance.steps {
            if let Work::Commands { commands, .. } = &mut step.work {
                commands.finalize().map_err(|error| Error::from(error).about_file(self.plan.recipe.name()))?;
            }
        }
        Ok(instance)
    }

    /// Adds the run `at` to the instance.
    fn append(&self, instance: &mut Instance, at: usize, loaded: &Loaded, memory: &[Copies]) -> Result<Launch> {
        let (run, device) = (&self.plan.runs[at], loaded.kernel.device());
        let here = |error: Error| self.plan.in_recipe(format_args!("execution.runs[{at}]"), error);
        let range = self.range(at, loaded).map_err(here)?;
        let mut launch = Launch::new(&loaded.kernel, range, self.arguments(run, loaded, memory)?);
        launch.options.label = Some(run.name.clone());
        launch.options.trace_script = self.trace_scripts[at].as_ref().map(|script| script.path.clone());
        launch.tag = at as u32 + 1;
        let marker_sites = loaded.kernel.signature().map_or(0, |signature| signature.marker_sites.len());
        if marker_sites > 0 {
            let counters = device.create_buffer((marker_sites * size_of::<u64>()) as u64)?;
            launch.arguments.push(Argument::from(&counters));
            instance.counters.push((at, counters));
        }
        let (commands, rebinds) = self.open_commands(instance, at, loaded);
        let command = commands.launch(launch.clone()).map_err(|error| here(error.into()))?;
        for argument in &run.arguments {
            if argument.value.slice().is_some_and(|slice| self.contents[slice.buffer].rebind) {
                let parameter = argument.index as usize;
                rebinds.push(Update { command, parameter, argument: launch.arguments[parameter].clone() });
            }
        }
        Ok(launch)
    }

    /// The instance's last command buffer, which is a new one if the last step was not on this kernel's device.
    fn open_commands<'a>(
        &self,
        instance: &'a mut Instance,
        run: usize,
        loaded: &Loaded,
    ) -> (&'a mut CommandBuffer, &'a mut Vec<Update>) {
        let last = instance.steps.last().map(|step| &step.work);
        if !matches!(last, Some(Work::Commands { site, .. }) if *site == loaded.site) {
            let options = CommandOptions {
                list: self.list_options.clone(),
                progress: self.activity,
                ..CommandOptions::default()
            };
            let commands = loaded.kernel.device().create_command_buffer_with(options);
            instance.steps.push(Step::new(Work::Commands { commands, site: loaded.site, rebinds: Vec::new() }, run));
        }
        match instance.steps.last_mut() {
            Some(Step { work: Work::Commands { commands, rebinds, .. }, .. }) => (commands, rebinds),
            _ => unreachable!("the last step is now a command buffer"),
        }
    }

    fn range(&self, at: usize, loaded: &Loaded) -> Result<WorkRange> {
        let builtin = matches!(self.plan.runs[at].target, Target::Kernel(kernel) if self.plan.kernels[kernel].builtin);
        match self.ranges[at] {
            Some(range) => Ok(range),
            None if builtin || loaded.kernel.device().info().capabilities.rangeless => Ok(WorkRange::ONE),
            None => refuse!("on {} a run needs `global`, its number of work-items", loaded.kernel.device()),
        }
    }

    fn arguments(&self, run: &plan::Run, loaded: &Loaded, memory: &[Copies]) -> Result<Vec<Argument>> {
        let parameters = loaded.kernel.signature().map(|signature| signature.parameters.as_slice());
        let count = parameters.map_or(run.arguments.last().map_or(0, |last| last.index as usize + 1), <[_]>::len);
        let mut arguments = vec![Argument::Unset; count];
        for given in &run.arguments {
            let index = given.index as usize;
            let argument = match given.value {
                _ if index >= count => Err(Error::input(format!(
                    "kernel `{}` has {count} parameters, so there is no `argidx` {index}",
                    loaded.kernel.name()
                ))),
                // XRT's own recipes start kernels with buffers that nothing binds.
                Value::Buffer(slice) if parameters.is_none() && memory[slice.buffer].current().is_none() => {
                    Ok(Argument::Unset)
                }
                Value::Buffer(slice) => self.buffer_argument(slice, memory, loaded.site),
                ref value => plain_argument(value, parameters.map(|all| &all[index]), loaded.keeps_signs),
            };
            arguments[index] = argument.map_err(|error| self.plan.in_recipe(given.place, error))?;
        }
        Ok(arguments)
    }

    fn buffer_argument(&self, slice: Slice, memory: &[Copies], site: usize) -> Result<Argument> {
        Ok(match self.part(slice, memory, site)? {
            (Store::Buffer(buffer), range) => Argument::Buffer(buffer.slice(range.start, range.end - range.start)?),
            (Store::Image(image), _) => Argument::from(image),
        })
    }

    fn part<'a>(&self, slice: Slice, memory: &'a [Copies], site: usize) -> Result<(&'a Store, std::ops::Range<u64>)> {
        let name = &self.plan.buffers[slice.buffer].name;
        let Some(store) = memory[slice.buffer].on(site) else {
            refuse!("buffer `{name}` needs a binding in the profile, or a `size` in the recipe")
        };
        Ok((store, slice.range(name, store.size())?))
    }

    fn call(&self, at: usize, memory: &[Copies]) -> Result<Call> {
        let run = &self.plan.runs[at];
        let function = match run.target {
            Target::Function(function) => self.functions[function].as_ref(),
            Target::Kernel(_) => None,
        };
        let mut call = Call::new(function.expect("what a run uses is loaded"));
        let mut sites = self.route.used[at].iter();
        for given in &run.arguments {
            let index = given.index as usize;
            let passed = match given.value {
                Value::Buffer(slice) => {
                    let site = *sites.next().expect("the route has a site for each buffer");
                    let written = !self.plan.buffers[slice.buffer].is_input();
                    let part = self.part(slice, memory, site);
                    part.and_then(|(store, range)| call.pass_buffer(index, slice.buffer, store, range, written))
                }
                ref value => call.pass_value(index, value),
            };
            passed.map_err(|error| self.plan.in_recipe(given.place, error))?;
        }
        Ok(call)
    }
}
