//! `kernmux check`.

use std::path::Path;

use kernmux_runner::json::{self, DocumentKind};
use kernmux_runner::script::Script;
use kernmux_runner::{Dialect, Documents, Result};

use super::job::Inputs;
use crate::args::Check;
use crate::exit::Exit;
use crate::{console, output};

pub fn execute(flags: &Check) -> Result<Exit> {
    let file = &*flags.recipe;
    let kind = if flags.profile.is_some() { DocumentKind::Recipe } else { json::kind_of(file)? };
    match kind {
        DocumentKind::Recipe => drop(Inputs::load(file, flags.profile.as_deref(), None, Dialect::Kernmux)?),
        DocumentKind::Profile => console::warn_all(&Documents::load_profile(file, Dialect::Kernmux)?),
        DocumentKind::Script => console::warn_all(&Script::load(file, Path::new(""), Dialect::Kernmux)?.1),
    }
    for file in [file].into_iter().chain(flags.profile.as_deref()) {
        output::print(&format_args!("{}: ok\n", file.display()));
    }
    Ok(Exit::Passed)
}
