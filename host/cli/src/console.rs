//! Messages and the progress bar, on stderr.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};
use kernmux_runner::{Activity, ExecutionReport, Observer, RunLabel};
use log::{Level, LevelFilter};

use crate::supervise::Link;

/// What this process's messages are about, such as one job of a script.
static SUBJECT: Mutex<String> = Mutex::new(String::new());
/// A comparison prepares its jobs many times, and would repeat their warnings.
static WARNED: Mutex<Option<HashSet<String>>> = Mutex::new(None);

/// Shows warnings, or what `KERNMUX_LOG` asks for.
pub fn start_logging() {
    let mut builder = env_logger::Builder::new();
    builder.filter_level(LevelFilter::Trace).parse_env(env_logger::Env::new().filter("KERNMUX_LOG"));
    builder.format(|out, record| {
        // A compiler's log may bring its own prefix.
        let text = record.args().to_string();
        let message =
            format!("{}{}", SUBJECT.lock().expect("no panic while locked"), text.trim_start_matches("warning: "));
        match record.level() {
            Level::Warn if !WARNED.lock().expect("no panic").get_or_insert_default().insert(message.clone()) => Ok(()),
            Level::Warn => writeln!(out, "{}warning: {message}", erase_line()),
            level => writeln!(out, "{}{}: {message}", erase_line(), level.as_str().to_lowercase()),
        }
    });
    builder.init();
    set_default_level(LevelFilter::Warn);
}

/// The level to show unless `KERNMUX_LOG` is set.
pub fn set_default_level(level: LevelFilter) {
    if std::env::var_os("KERNMUX_LOG").is_none_or(|filter| filter.is_empty()) {
        log::set_max_level(level);
    }
}

/// Puts `subject: ` before this process's later messages.
pub fn set_subject(subject: impl Display) {
    *SUBJECT.lock().expect("no panic while locked") = format!("{subject}: ");
}

/// Prints an error, whatever the log level.
pub fn error(message: &impl Display) {
    note(&format_args!("error: {}{message}", SUBJECT.lock().expect("no panic while locked")));
}

/// Prints a line in one write, so that the lines of several processes do not mix.
pub fn note(message: &impl Display) {
    let _ = io::stderr().write_all(format!("{}{}\n", erase_line(), message.to_string().trim_end()).as_bytes());
}

/// Logs the warnings that came with a document.
pub fn warn_all(warnings: &[String]) {
    warnings.iter().for_each(|warning| log::warn!("{warning}"));
}

/// Clears a progress bar, which a worker that died may have left.
fn erase_line() -> &'static str {
    let capable = io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    if capable { "\r\x1b[K" } else { "" }
}

/// A bar that draws only on a terminal, and only when told to: it has no thread, which would disturb timings and forks.
pub fn progress_bar(label: &str, length: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} [{wide_bar}] {pos}/{len}, {eta} left").expect("a valid template");
    ProgressBar::new(length).with_style(style.progress_chars("=> ")).with_prefix(label.to_owned())
}

/// Follows a job for the supervisor and, if it is the only job, for the user.
pub struct Watcher {
    link: Link,
    audible: bool,
    bar: Mutex<Option<ProgressBar>>,
}

impl Watcher {
    /// Shows progress, and prints each verbose execution's figures.
    pub fn audible(link: Link) -> Self {
        Self { link, audible: true, bar: Mutex::default() }
    }

    pub fn silent(link: Link) -> Self {
        Self { audible: false, ..Self::audible(link) }
    }

    fn replace_bar(&self, bar: Option<ProgressBar>) {
        if let Some(old) = std::mem::replace(&mut *self.bar.lock().expect("no panic while locked"), bar) {
            old.finish_and_clear();
        }
    }
}

impl Observer for Watcher {
    fn planned(&self, runs: &[RunLabel]) {
        self.link.name_runs(runs);
    }

    fn buffer_placed(&self, name: &str, address: usize, size: usize) {
        self.link.name_buffer(name, address, size);
    }

    fn activity(&self) -> Option<&'static Activity> {
        Some(self.link.activity())
    }

    fn execution_started(&self, name: &str, iterations: u64) {
        self.replace_bar((self.audible && io::stderr().is_terminal()).then(|| progress_bar(name, iterations)));
    }

    fn progress(&self, iterations: u64) {
        if let Some(bar) = &*self.bar.lock().expect("no panic while locked") {
            bar.set_position(iterations);
        }
    }

    fn execution_finished(&self, report: &ExecutionReport) {
        self.replace_bar(None);
        if self.audible && report.verbose {
            crate::output::print(&report.verbose_text());
        }
    }
}
