//! `kernmux check`.

use kernmux_runner::internal::check_alone;
use kernmux_runner::{Dialect, Documents, Result};

use crate::args::Check;
use crate::exit::Exit;
use crate::{console, output};

pub fn execute(flags: &Check) -> Result<Exit> {
    match &flags.profile {
        Some(profile) => console::warn_all(Documents::load(&flags.recipe, Some(profile), Dialect::Kernmux)?.warnings()),
        None => console::warn_all(&check_alone(&flags.recipe)?),
    }
    for file in [&flags.recipe].into_iter().chain(&flags.profile) {
        output::print(&format_args!("{}: ok\n", file.display()));
    }
    Ok(Exit::Passed)
}
