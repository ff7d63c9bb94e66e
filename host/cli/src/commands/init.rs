//! `kernmux init`.

use kernmux_runner::internal::init;
use kernmux_runner::{Options, Result};

use crate::args::Init;
use crate::exit::Exit;
use crate::output;
use crate::supervise::supervised;

pub fn execute(flags: &Init) -> Result<Exit> {
    let mut options = Options::default();
    options.device = flags.device.clone();
    options.compile_options = flags.options.join(" ");
    supervised(None, |link| {
        let task = format!("compiling {}", flags.kernel_file.display());
        let written = link.during(task, || init(&flags.kernel_file, &flags.output, &options))?;
        written.iter().for_each(|file| output::print(&format_args!("wrote {}\n", file.display())));
        let [recipe, profile] = ["recipe.json", "profile.json"].map(|name| flags.output.join(name));
        let device = flags.device.as_ref().map(|device| format!(" --device {device}")).unwrap_or_default();
        output::print(&format_args!("Next: kernmux run {} {}{device}\n", recipe.display(), profile.display()));
        Ok(Exit::Passed)
    })
}
