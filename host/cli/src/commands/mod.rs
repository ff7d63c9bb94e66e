//! One module for each command.

mod check;
mod compare;
mod compile;
mod conform;
mod devices;
mod extras;
mod init;
mod job;
mod manual;
mod run;
mod script;
mod sweep;
pub mod xrt_runner;

use kernmux_runner::Result;

use crate::args::Command;
use crate::exit::Exit;

pub fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Devices { json, timeout } => devices::execute(json, timeout),
        Command::Run(flags) => run::execute(&flags),
        Command::Init(flags) => init::execute(&flags),
        Command::Check(flags) => check::execute(&flags),
        Command::Compile(flags) => compile::execute(&flags),
        Command::Compare(flags) => compare::execute(&flags),
        Command::Sweep(flags) => sweep::execute(&flags),
        Command::Merge(flags) => script::merge(&flags),
        Command::Conform(flags) => conform::execute(&flags),
        Command::Completions { shell } => manual::completions(shell).map(|()| Exit::Passed),
        Command::Man => manual::man_page().map(|()| Exit::Passed),
        Command::Schema { document } => manual::schema(document).map(|()| Exit::Passed),
        Command::TryPlugin { path, compilers } => crate::plugins::try_plugin(path, compilers),
    }
}
