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
        let documents = ["recipe.json", "profile.json"].map(|name| flags.output.join(name).display().to_string());
        let device = flags.device.iter().flat_map(|device| ["--device", device]);
        let words = shlex::try_join(documents.iter().map(String::as_str).chain(device)).expect("a flag has no NUL");
        output::print(&format_args!("Next: kernmux run {words}\n"));
        Ok(Exit::Passed)
    })
}
