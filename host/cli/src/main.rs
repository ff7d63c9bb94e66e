//! The `kernmux` command: argument parsing, supervision and printing. The work itself is in the host libraries.

mod args;
mod commands;
mod console;
mod exit;
mod output;
mod plugins;
mod supervise;
mod watcher;

use std::process::ExitCode;

use args::Invocation;
use exit::Exit;

fn main() -> ExitCode {
    console::start_logging();
    plugins::install();
    match args::parse(std::env::args_os().collect()) {
        Invocation::Kernmux(command) => Exit::from_result(commands::dispatch(command)).into(),
        Invocation::XrtRunner(flags) => {
            Exit::from_result(commands::xrt_runner::execute(&flags)).min(Exit::CheckFailed).into()
        }
    }
}
