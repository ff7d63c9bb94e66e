//! `kernmux` with no command, standing in for `xrt-runner`.

use std::time::Instant;

use kernmux_runner::{Dialect, Error, Options, Result};
use log::LevelFilter;

use super::extras::Extras;
use super::job::{self, Inputs};
use super::script::ScriptRun;
use crate::args::XrtRunner;
use crate::exit::Exit;
use crate::supervise::supervised;
use crate::watcher::Watcher;
use crate::{console, output};

/// `xrt-runner` starts a thread for each job, however many. This many bound the memory, and still fill an NPU.
const DEFAULT_THREADS: usize = 16;

pub fn execute(flags: &XrtRunner) -> Result<Exit> {
    let started = Instant::now();
    if flags.replay.is_some() {
        return Err(Error::input("--replay is not supported: kernmux does not read xrt-capture recordings"));
    }
    match flags.verbose.max(flags.progress.then_some(6)) {
        Some(7..) => console::set_default_level(LevelFilter::Debug),
        Some(5..) => console::set_default_level(LevelFilter::Info),
        Some(4) | None => {}
        Some(_) => console::set_default_level(LevelFilter::Error),
    }
    let mut options = Options::default();
    options.device = flags.device.clone();
    options.iterations = Some(flags.iterations).filter(|&count| count > 0);
    options.mode = flags.mode.0;
    options.overrides.all_iterations = true;
    options.overrides.no_mmap = flags.nommap;
    options.overrides.no_poll = flags.nopoll;
    if let Some(script) = &flags.script {
        let threads = if flags.threads == 0 { DEFAULT_THREADS } else { flags.threads };
        let run = ScriptRun {
            script,
            root: &flags.dir,
            dialect: Dialect::XrtRunner,
            options: &options,
            threads,
            queue_limit: if flags.queue_limit == 0 { threads } else { flags.queue_limit },
            shard: flags.shard,
            report: flags.report.as_ref(),
            timeout: flags.timeout,
            extras: Extras::default(),
            baselines: None,
        };
        return run.execute();
    }
    let recipe = flags.recipe.as_deref().expect("the parser demands a recipe or a script");
    output::prepare([&flags.recipe, &flags.profile].into_iter().flatten(), &flags.report)?;
    supervised(flags.timeout, |link| {
        let inputs = Inputs::load(recipe, flags.profile.as_deref(), Some(&flags.dir), Dialect::XrtRunner)?;
        let mut job = inputs.prepare(&options, Watcher::audible(link))?;
        link.restart_clock();
        let (report, exit) = job::run(&mut job, started)?;
        output::write_report(flags.report.as_ref(), &report).map(|()| exit)
    })
}
