//! Messages and the progress bar, on stderr.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};
use log::{Level, LevelFilter};

/// What this process's messages are about, such as one job of a script.
static SUBJECT: Mutex<String> = Mutex::new(String::new());
/// A comparison prepares its jobs many times, and would repeat their warnings.
static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Shows warnings, or what `KERNMUX_LOG` asks for.
pub fn start_logging() {
    let mut builder = env_logger::Builder::new();
    match log_filter() {
        // The modules that the filter does not name still show their warnings.
        Some(filter) => builder.filter_level(LevelFilter::Warn).parse_filters(&filter),
        // `set_default_level` decides.
        None => builder.filter_level(LevelFilter::Trace),
    };
    builder.format(|out, record| {
        // A compiler's log may bring its own prefix.
        let text = record.args().to_string();
        let message =
            format!("{}{}", SUBJECT.lock().expect("no panic while locked"), text.trim_start_matches("warning: "));
        match record.level() {
            Level::Warn if !WARNED.lock().expect("no panic").insert(message.clone()) => Ok(()),
            Level::Warn => writeln!(out, "{}warning: {message}", erase_line()),
            level => writeln!(out, "{}{}: {message}", erase_line(), level.as_str().to_lowercase()),
        }
    });
    builder.init();
    set_default_level(LevelFilter::Warn);
}

/// The level to show unless `KERNMUX_LOG` is set.
pub fn set_default_level(level: LevelFilter) {
    if log_filter().is_none() {
        log::set_max_level(level);
    }
}

fn log_filter() -> Option<String> {
    std::env::var("KERNMUX_LOG").ok().filter(|filter| !filter.is_empty())
}

/// Puts `subject: ` before this process's later messages.
pub fn set_subject(subject: impl Display) {
    *SUBJECT.lock().expect("no panic while locked") = format!("{subject}: ");
}

/// The subject as a line of its own, if there is one.
pub fn heading() -> String {
    SUBJECT.lock().expect("no panic while locked").strip_suffix(' ').map_or(String::new(), |line| format!("{line}\n"))
}

/// Prints an error, whatever the log level.
pub fn error(message: &impl Display) {
    note(&format_args!("error: {}{message}", SUBJECT.lock().expect("no panic while locked")));
}

/// Prints a line in one write, so that the lines of several processes do not mix.
fn note(message: &impl Display) {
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
