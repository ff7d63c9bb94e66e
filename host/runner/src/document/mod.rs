//! Recipes and profiles as they are written. The descriptions here are also those of the JSON Schemas.

mod image;
mod profile;
mod recipe;

use std::path::Path;
use std::sync::Arc;

pub(crate) use image::*;
pub use profile::Mode;
pub(crate) use profile::*;
pub(crate) use recipe::*;

use crate::error::refuse;
use crate::json::{DocumentKind, Remarks, Source};
use crate::plan::{self, Plan};
use crate::{Dialect, Result};

/// A recipe and its profile, read and checked against each other. Making one opens no device and no artifact.
#[derive(Clone, Debug)]
pub struct Documents {
    pub(crate) plan: Arc<Plan>,
    warnings: Vec<String>,
}

impl Documents {
    /// Reads the two files. With no profile the recipe runs once, on zeroed buffers.
    pub fn load(recipe: &Path, profile: Option<&Path>, dialect: Dialect) -> Result<Self> {
        Self::parse(Source::load(recipe)?, profile.map(Source::load).transpose()?, dialect)
    }

    /// Reads the two documents from their text.
    pub fn parse(recipe: Source, profile: Option<Source>, dialect: Dialect) -> Result<Self> {
        let (written_recipe, mut warnings) = read(&recipe, DocumentKind::Recipe, dialect)?;
        let written_profile =
            profile.as_ref().map(|profile| read(profile, DocumentKind::Profile, dialect)).transpose()?;
        let (written_profile, profile_warnings) = written_profile.unwrap_or_default();
        warnings.extend(profile_warnings);
        let profile = profile.unwrap_or_else(|| Source::unwritten(recipe.name()));
        let mut documents = Self::checked((written_recipe, recipe), (written_profile, profile), dialect)?;
        documents.warnings.splice(..0, warnings);
        Ok(documents)
    }

    /// Checks a profile with no recipe, and returns its warnings.
    pub fn load_profile(profile: &Path, dialect: Dialect) -> Result<Vec<String>> {
        let source = Source::load(profile)?;
        let (profile, mut warnings) = read(&source, DocumentKind::Profile, dialect)?;
        let mut remarks = Remarks::new(&source, dialect);
        plan::check_profile_alone(profile, &mut remarks)?;
        warnings.extend(remarks.into_warnings());
        Ok(warnings)
    }

    /// What is suspect in the documents. A job does not repeat these to its observer.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn checked(recipe: (Recipe, Source), profile: (Profile, Source), dialect: Dialect) -> Result<Self> {
        let (plan, warnings) = Plan::new(recipe, profile, dialect)?;
        Ok(Self { plan: Arc::new(plan), warnings })
    }
}

fn read<T: serde::de::DeserializeOwned>(
    source: &Source,
    kind: DocumentKind,
    dialect: Dialect,
) -> Result<(T, Vec<String>)> {
    let mut remarks = Remarks::new(source, dialect);
    let document = remarks.read();
    let warnings = remarks.into_warnings();
    // A document in the wrong position reads badly, and is best told so.
    if (document.is_err() || !warnings.is_empty())
        && let Some(found) = source.kind()?.filter(|&found| found != kind)
    {
        refuse!("{}: this is a {found}, where a {kind} was expected", source.name());
    }
    Ok((document?, warnings))
}
