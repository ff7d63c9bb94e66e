//! The checked plan: the documents with every name resolved. It knows no device and has opened no artifact.

mod arguments;
mod contents;
mod executions;
mod profile;
mod resources;
mod runs;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt::Display;

use kernmux_runtime::{ImageDesc, WorkRange};

pub(crate) use arguments::{Argument, Slice, Value};
pub(crate) use contents::{Check, Contents, Reference};
pub(crate) use executions::Execution;
pub(crate) use profile::check_profile_alone;
pub(crate) use runs::work_range;

use crate::data::Dtype;
use crate::document::{self, BufferKind};
use crate::json::{Remarks, Source};
use crate::{Artifacts, Dialect, Error, Result};

#[derive(Debug)]
pub(crate) struct Plan {
    pub recipe: Source,
    pub profile: Source,
    dialect: Dialect,
    pub contexts: Vec<Context>,
    /// The recipe's, then one for each binding that names none of them.
    pub buffers: Vec<Buffer>,
    pub kernels: Vec<Kernel>,
    pub functions: Vec<document::Function>,
    pub runs: Vec<Run>,
    pub executions: Vec<Execution>,
    /// The profile has no `executions`, so its report takes the legacy form.
    pub legacy: bool,
}

/// Programs that are loaded together on one device.
#[derive(Debug)]
pub(crate) struct Context {
    pub name: String,
    /// Its path in the recipe.
    pub place: String,
    pub programs: Vec<Program>,
    pub is_xclbin: bool,
    pub qos: Option<BTreeMap<String, u32>>,
    pub device: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Program {
    pub file: String,
    pub backend: Option<String>,
    /// The context's compile options, then its own.
    pub options: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Buffer {
    pub name: String,
    /// Its position in the recipe's `buffers`.
    pub declared: Option<usize>,
    pub kind: BufferKind,
    /// The size that the recipe gives.
    pub size: Option<u64>,
    pub context: Option<usize>,
    pub image: Option<(ImageDesc, Dtype)>,
    pub shared: bool,
    /// Its binding, and that binding's position in the profile. It is large, and most buffers have none.
    pub binding: Option<(usize, Box<document::Binding>)>,
}

impl Buffer {
    /// Whether the recipe allocates it, and not its user.
    pub fn is_scratch(&self) -> bool {
        matches!(self.kind, BufferKind::Internal | BufferKind::Spill | BufferKind::Unknown | BufferKind::Debug)
    }

    /// Whether the recipe says that runs only read it.
    pub fn is_input(&self) -> bool {
        matches!(self.kind, BufferKind::Input | BufferKind::Weight)
    }
}

#[derive(Debug)]
pub(crate) struct Kernel {
    /// Its position in the recipe's `kernels`.
    pub declared: usize,
    /// Its name in the program.
    pub instance: String,
    pub control_code: Option<String>,
    pub context: usize,
    pub builtin: bool,
}

#[derive(Debug)]
pub(crate) struct Run {
    pub name: String,
    pub target: Target,
    pub range: Option<WorkRange>,
    /// In the order of their indices, each of which appears once.
    pub arguments: Vec<Argument>,
    pub trace_script: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Kernel(usize),
    Function(usize),
}

impl Plan {
    /// Checks the documents against each other, and returns the warnings as well.
    pub fn new(
        (recipe, recipe_source): (document::Recipe, Source),
        (profile, profile_source): (document::Profile, Source),
        dialect: Dialect,
    ) -> Result<(Self, Vec<String>)> {
        let mut on_recipe = Remarks::new(&recipe_source, dialect);
        let mut on_profile = Remarks::new(&profile_source, dialect);
        let mut resources = resources::Resources::new(recipe.header, recipe.resources, &mut on_recipe)?;
        let mut runs = runs::resolve(recipe.execution.runs, &resources, &mut on_recipe)?;
        for context in &mut resources.contexts {
            context.qos.get_or_insert_with(|| profile.qos.clone());
        }
        profile::attach_traces(&profile.dtrace, &mut runs, &mut on_profile);
        let legacy = profile.executions.is_empty();
        let executions = executions::resolve(profile.execution, profile.executions, &mut on_profile)?;
        let sizes = profile::bind(profile.bindings, &mut resources.buffers, &executions, true, &mut on_profile)?;
        runs::check_slices(&runs, &resources.buffers.list, &sizes, &mut on_recipe)?;
        if profile_source.is_written() {
            profile::warn_of_unbound(&runs, &resources.buffers.list, &mut on_profile);
        }
        let warnings = [on_recipe.into_warnings(), on_profile.into_warnings()].concat();
        let plan = Self {
            contexts: resources.contexts,
            buffers: resources.buffers.list,
            kernels: resources.kernels.list,
            functions: resources.functions.list,
            runs,
            executions,
            legacy,
            recipe: recipe_source,
            profile: profile_source,
            dialect,
        };
        Ok((plan, warnings))
    }

    /// Each buffer's size, data and check, now that files can be opened; and the warnings.
    pub fn contents(&self, artifacts: &Artifacts) -> Result<(Vec<Contents>, Vec<String>)> {
        let mut remarks = Remarks::new(&self.profile, self.dialect);
        let contents = Contents::of_all(&self.buffers, Some(artifacts), true, &mut remarks)?;
        Ok((contents, remarks.into_warnings()))
    }

    /// The name of a run's kernel in its program, or of its function.
    pub fn target_name(&self, run: &Run) -> &str {
        match run.target {
            Target::Kernel(kernel) => &self.kernels[kernel].instance,
            Target::Function(function) => &self.functions[function].name,
        }
    }

    /// The position of the buffer called `name`.
    pub fn buffer_named(&self, name: &str) -> Result<usize> {
        let names = || self.buffers.iter().map(|buffer| buffer.name.as_str());
        let unknown =
            || Error::input(format!("there is no buffer `{name}`; {}", crate::spelling::choices(name, names())));
        names().position(|known| known == name).ok_or_else(unknown)
    }

    /// Puts a place in the recipe before an error's message.
    pub fn in_recipe(&self, path: impl Display, error: impl Into<Error>) -> Error {
        error.into().about_file(&self.recipe.place(path))
    }
}
