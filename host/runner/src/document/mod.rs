//! Recipes and profiles as they are written. The descriptions here are also those of the JSON Schemas.

mod image;
mod profile;
mod recipe;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use image::*;
pub use profile::Mode;
pub(crate) use profile::*;
pub(crate) use recipe::*;

use crate::json::{DocumentKind, Remarks, Source};
use crate::plan::{self, Plan};
use crate::script::Script;
use crate::{Artifacts, Dialect, Result};

/// A recipe and its profile, read and checked against each other. Making one opens no device and no artifact.
#[derive(Clone, Debug)]
pub struct Documents {
    pub(crate) plan: Arc<Plan>,
    warnings: Vec<String>,
}

impl Documents {
    /// Reads the two files. With no profile the recipe runs once, on zeroed buffers.
    pub fn load(recipe: &Path, profile: Option<&Path>, dialect: Dialect) -> Result<Self> {
        Self::read(Source::load(recipe)?, profile.map(Source::load).transpose()?, dialect)
    }

    /// Reads the two documents from memory. Messages call them `recipe` and `profile`.
    pub fn parse(recipe: &[u8], profile: Option<&[u8]>, dialect: Dialect) -> Result<Self> {
        let profile = profile.map(|profile| Source::new("profile", profile)).transpose()?;
        Self::read(Source::new("recipe", recipe)?, profile, dialect)
    }

    /// What is suspect in the documents. A job does not repeat these to its observer.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The files of the programs and the control code, as far as they exist.
    #[doc(hidden)]
    pub fn program_files(&self, artifacts: &Artifacts) -> Vec<PathBuf> {
        let programs = self.plan.contexts.iter().flat_map(|context| &context.programs).map(|program| &program.file);
        let control_code = self.plan.kernels.iter().filter_map(|kernel| kernel.control_code.as_ref());
        files_among(programs.chain(control_code), artifacts)
    }

    /// The files that fill buffers.
    #[doc(hidden)]
    pub fn data_files(&self, artifacts: &Artifacts) -> Vec<PathBuf> {
        files_among(self.bindings().filter_map(|binding| binding.init.as_ref()?.file.as_ref()), artifacts)
    }

    /// The files that results are checked against.
    #[doc(hidden)]
    pub fn reference_files(&self, artifacts: &Artifacts) -> Vec<PathBuf> {
        files_among(self.bindings().filter_map(|binding| binding.validate.as_ref()?.file.as_ref()), artifacts)
    }

    /// Whether any binding has a `validate`.
    #[doc(hidden)]
    pub fn has_checks(&self) -> bool {
        self.bindings().any(|binding| binding.validate.is_some())
    }

    /// The name of the buffer that is the first run's argument `index`.
    #[doc(hidden)]
    pub fn buffer_argument(&self, index: u32) -> Option<&str> {
        match self.plan.runs.first()?.arguments.iter().find(|argument| argument.index == index)?.value {
            plan::Value::Buffer(slice) => Some(&self.plan.buffers[slice.buffer].name),
            _ => None,
        }
    }

    fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.plan.buffers.iter().filter_map(|buffer| Some(&*buffer.binding.as_ref()?.1))
    }

    fn read(recipe_source: Source, profile_source: Option<Source>, dialect: Dialect) -> Result<Self> {
        let mut remarks = Remarks::new(&recipe_source, dialect);
        let recipe = remarks.read_as(DocumentKind::Recipe)?;
        let mut warnings = remarks.into_warnings();
        let profile = match profile_source {
            Some(source) => {
                let mut remarks = Remarks::new(&source, dialect);
                let profile = remarks.read_as(DocumentKind::Profile)?;
                warnings.extend(remarks.into_warnings());
                (profile, source)
            }
            None => (Profile::default(), Source::unwritten(recipe_source.name())),
        };
        let mut documents = Self::checked((recipe, recipe_source), profile, dialect)?;
        documents.warnings.splice(..0, warnings);
        Ok(documents)
    }

    pub(crate) fn checked(recipe: (Recipe, Source), profile: (Profile, Source), dialect: Dialect) -> Result<Self> {
        let (plan, warnings) = Plan::new(recipe, profile, dialect)?;
        Ok(Self { plan: Arc::new(plan), warnings })
    }
}

fn files_among<'a>(names: impl Iterator<Item = &'a String>, artifacts: &Artifacts) -> Vec<PathBuf> {
    names.filter_map(|name| artifacts.path(name).ok()?).collect()
}

/// Checks one document of any kind, and returns its warnings. One whose keys do not tell is taken for a recipe.
pub fn check_alone(path: &Path) -> Result<Vec<String>> {
    let (source, dialect) = (Source::load(path)?, Dialect::Kernmux);
    let mut remarks = Remarks::new(&source, dialect);
    match source.kind()? {
        Some(DocumentKind::Profile) => plan::check_profile_alone(remarks.read()?, &mut remarks)?,
        Some(DocumentKind::Script) => drop(Script::read(&mut remarks)?),
        Some(DocumentKind::Recipe) | None => return Ok(Documents::read(source, None, dialect)?.warnings),
    }
    Ok(remarks.into_warnings())
}
