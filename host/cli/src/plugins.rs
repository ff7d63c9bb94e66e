//! Where the command finds plugins, and trying them in child processes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use kernmux_runner::Result;
use kernmux_runtime::{Candidate, Config, ErrorKind, Plugin, Probe, Purpose, Registry};

use crate::exit::Exit;
use crate::supervise::{News, Supervisor, supervised};

/// How long a plugin may take to load, and then again to list its devices.
pub const PATIENCE: Duration = Duration::from_secs(10);

fn config() -> Config {
    let linked = vec![
        #[cfg(feature = "cpu")]
        ("cpu", kernmux_cpu::entry as kernmux_runtime::abi::EntryFn),
    ];
    Config { linked, screen: Some(screen), ..Config::from_environment() }
}

/// Sets up the registry that workers inherit. It opens no plugin.
pub fn install() {
    // SAFETY: the user's plugin folders are trusted as their `LD_LIBRARY_PATH` is.
    unsafe { Registry::new(config()) }.install().expect("nothing has used the registry yet");
}

/// One file, or the plugin that is linked in, and what it offers.
pub struct Found {
    pub name: String,
    pub path: Option<PathBuf>,
    pub probe: Result<Probe, String>,
}

/// Probes every candidate, each in a process of its own. They come back in search order.
pub fn probe_all(patience: Duration) -> Result<Vec<Found>> {
    let candidates = Registry::global().config().candidates();
    let mut supervisor = Supervisor::new(Some(patience));
    for (index, candidate) in candidates.iter().enumerate() {
        supervisor.spawn(index, |link| {
            // A driver's chatter must not end up in the listing.
            let _ = nix::unistd::dup2_stdout(std::io::stderr());
            let plugin = open(candidate)?;
            link.restart_clock();
            Ok(plugin.probe())
        })?;
    }
    let mut probes = HashMap::new();
    while let Some(News::Ended(index, probe)) = supervisor.next::<Probe>() {
        probes.insert(index, probe.map_err(|error| error.to_string()));
    }
    let mut winners = HashMap::new();
    let found = candidates.iter().enumerate().map(|(index, candidate)| {
        let probe = probes.remove(&index).expect("every worker has ended");
        let name = probe.as_ref().map_or_else(|_| candidate.presumed_name(), |probe| probe.name.clone());
        let probe = probe.and_then(|probe| match *winners.entry(name.clone()).or_insert(index) {
            winner if winner == index => Ok(probe),
            winner => Err(format!("shadowed by {}", place(candidates[winner].path()))),
        });
        Found { name, path: candidate.path().map(Into::into), probe }
    });
    Ok(found.collect())
}

/// Where a plugin is, in words.
pub fn place(path: Option<&Path>) -> String {
    path.map_or("(built in)".into(), |path| path.display().to_string())
}

/// Opens a plugin, and asks it what any job's search may.
fn open(candidate: &Candidate) -> Result<Plugin> {
    // SAFETY: as in `install`; and this is a worker, which holds nothing else.
    let plugin = unsafe { Plugin::open(candidate, Registry::global().config()) }?;
    plugin.claims(&[0; 256]);
    Ok(plugin)
}

/// Tries a file that the job did not ask for. A worker may have threads by now, so it starts a new process and does
/// not fork.
fn screen(candidate: &Candidate, purpose: Purpose) -> kernmux_runtime::Result<()> {
    let mut command = Command::new("/proc/self/exe");
    command.arg("try-plugin").args((purpose == Purpose::ListCompilers).then_some("--compilers"));
    command.args(candidate.path()).env("KERNMUX_LOG", "off").stdin(Stdio::null());
    match command.output() {
        Ok(output) if output.status.code() == Some(Exit::ExecutionFailed as i32) => {
            let cause = String::from_utf8_lossy(&output.stderr);
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            log::warn!("skipping the plugin {}: {cause}", place(candidate.path()));
            Err(kernmux_runtime::Error::new(ErrorKind::Unavailable, cause))
        }
        // Any ordinary failure will recur in the caller, with its own message.
        _ => Ok(()),
    }
}

/// The hidden command behind [`screen`].
pub fn try_plugin(path: PathBuf, lists_compilers: bool) -> Result<Exit> {
    supervised(Some(PATIENCE), |link| {
        let plugin = open(&Candidate::File(path))?;
        if lists_compilers {
            link.restart_clock();
            link.during("listing its compilers", || plugin.compilers().map(drop)).ok();
        }
        Ok(Exit::Passed)
    })
}
