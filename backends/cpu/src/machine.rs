//! What the operating system says about the processor and the memory.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::num::NonZero;

use kernmux_sdk::{Error, Result};

const THREADS_VARIABLE: &str = "KERNMUX_CPU_THREADS";
const MOST_THREADS: usize = 1024;

/// How many threads a launch may use: `KERNMUX_CPU_THREADS`, or what the affinity mask and the cgroup's quota allow.
pub(crate) fn threads() -> Result<usize> {
    match std::env::var_os(THREADS_VARIABLE).filter(|text| !text.is_empty()) {
        Some(text) => parse_threads(&text.to_string_lossy()),
        None => Ok(std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS)),
    }
}

fn parse_threads(text: &str) -> Result<usize> {
    text.trim().parse().ok().filter(|threads| (1..=MOST_THREADS).contains(threads)).ok_or_else(|| {
        Error::invalid_value(format!("{THREADS_VARIABLE} is {text:?}, and must be a number from 1 to {MOST_THREADS}"))
    })
}

/// The processor's model and its maker, as far as they are known.
pub(crate) fn model_and_vendor() -> (String, String) {
    // The kernel writes this file as it is read, so stop after the first processor.
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::with_capacity(512, file).lines());
    let first: Vec<_> = lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let field = |key: &str| {
        let mut fields = first.iter().filter_map(|line| line.split_once(':'));
        fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().to_owned())
    };
    let model = field("model name").unwrap_or_else(|| format!("{} processor", std::env::consts::ARCH));
    (model, field("vendor_id").unwrap_or_default())
}

pub(crate) fn memory_bytes() -> Option<u64> {
    // SAFETY: `sysconf` has no preconditions.
    let pages = u64::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).ok()?;
    Some(pages * crate::mapping::page_size() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_thread_count_is_named() {
        assert_eq!(parse_threads(" 3").unwrap(), 3);
        for text in ["0", "-1", "two", "100000"] {
            let message = parse_threads(text).unwrap_err().message;
            assert!(message.contains(THREADS_VARIABLE) && message.contains(text), "{message}");
        }
    }
}
