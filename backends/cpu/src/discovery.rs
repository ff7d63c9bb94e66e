//! Describes the processor, from what the operating system says about it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::num::NonZero;

use kernmux_codegen_client::{catalog, cpu_binary, cpu_machine};
use kernmux_sdk::json::{Capabilities, DeviceInfo, Limits};
use kernmux_sdk::{Error, Result};

use crate::builtin::Builtin;
use crate::{launch, memory, pages};

const THREADS_VARIABLE: &str = "KERNMUX_CPU_THREADS";
const MOST_THREADS: usize = 1024;

pub fn describe() -> Result<DeviceInfo> {
    let (name, vendor) = model_and_vendor();
    let memory_bytes = memory_bytes();
    Ok(DeviceInfo {
        name,
        vendor,
        kind: "cpu".to_owned(),
        driver: concat!("kernmux ", env!("CARGO_PKG_VERSION")).to_owned(),
        machine: cpu_machine::native(),
        capabilities: Capabilities {
            transfer_commands: true,
            host_memory: true,
            shared_memory: true,
            images: true,
            in_process: true,
            ..Capabilities::default()
        },
        limits: Limits {
            compute_units: Some(threads()? as u64),
            memory_bytes,
            buffer_bytes: memory_bytes,
            local_memory_bytes: Some(launch::LOCAL_MEMORY_BYTES),
            work_group_size: Some(cpu_binary::MAX_WORK_GROUP_SIZE),
            local_size: Some([cpu_binary::MAX_WORK_GROUP_SIZE; 3]),
            buffer_alignment: Some(memory::ALIGNMENT as u64),
            sub_buffer_alignment: Some(1),
            image_size: Some(i32::MAX as u64),
            ..Limits::default()
        },
        builtin_kernels: Builtin::ALL.map(Builtin::signature).into(),
        extensions: catalog::EXTENSIONS.iter().map(|&name| name.to_owned()).collect(),
        clock: Some("CLOCK_MONOTONIC".to_owned()),
        ..DeviceInfo::default()
    })
}

/// How many threads a launch may use: `KERNMUX_CPU_THREADS`, or what the affinity mask and the cgroup's quota allow.
pub fn threads() -> Result<usize> {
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
fn model_and_vendor() -> (String, String) {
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

fn memory_bytes() -> Option<u64> {
    // SAFETY: `sysconf` has no preconditions.
    let count = u64::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).ok()?;
    Some(count * pages::page_size() as u64)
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
