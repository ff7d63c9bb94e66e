//! The processors that the CPU compiler targets. Features go by LLVM's names.

use kernmux_sdk::json::Machine;

/// The target for the processor that this process runs on.
pub const NATIVE: &str = "cpu:native";

const X86_V2: &[&str] = &["sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt"];
const X86_V3: &[&str] = &["avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"];
const X86_V4: &[&str] = &["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"];
const AARCH64: &[&str] = &["neon"];
const RISCV64: &[&str] = &["m", "a", "f", "d", "c"];

/// A target whose instruction set is the same everywhere.
pub struct FixedTarget {
    /// What users type for it.
    pub name: &'static str,
    /// One line for listings.
    pub description: &'static str,
    architecture: &'static str,
    features: &'static [&'static [&'static str]],
}

impl FixedTarget {
    /// What its binaries need.
    pub fn machine(&self) -> Machine {
        Machine::new(self.architecture, &self.features.concat())
    }
}

/// Every CPU target but [`NATIVE`].
pub const FIXED_TARGETS: [FixedTarget; 5] = [
    FixedTarget {
        name: "cpu:x86-64-v2",
        description: "x86-64 with SSE4.2",
        architecture: "x86_64",
        features: &[X86_V2],
    },
    FixedTarget {
        name: "cpu:x86-64-v3",
        description: "x86-64 with AVX2 and FMA",
        architecture: "x86_64",
        features: &[X86_V2, X86_V3],
    },
    FixedTarget {
        name: "cpu:x86-64-v4",
        description: "x86-64 with AVX-512",
        architecture: "x86_64",
        features: &[X86_V2, X86_V3, X86_V4],
    },
    FixedTarget {
        name: "cpu:aarch64",
        description: "AArch64 with NEON",
        architecture: "aarch64",
        features: &[AARCH64],
    },
    FixedTarget { name: "cpu:riscv64", description: "RISC-V RV64GC", architecture: "riscv64", features: &[RISCV64] },
];

/// What the binaries of the CPU target `name` need.
pub fn of_target(name: &str) -> Option<Machine> {
    if name == NATIVE {
        return Some(native());
    }
    FIXED_TARGETS.iter().find(|target| target.name == name).map(FixedTarget::machine)
}

/// What this processor has, of the features that the compiler uses.
pub fn native() -> Machine {
    Machine::new(std::env::consts::ARCH, &native_features())
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! detected {
    ($test:ident: $($feature:tt),*) => {
        [$(($feature, std::arch::$test!($feature))),*].into_iter().filter_map(|(name, found)| found.then_some(name))
    };
}

#[cfg(target_arch = "x86_64")]
fn native_features() -> Vec<&'static str> {
    detected!(is_x86_feature_detected:
        "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt",
        "avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe", "avxvnni",
        "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl",
        "avx512vbmi", "avx512vbmi2", "avx512vnni", "avx512bitalg", "avx512vpopcntdq", "avx512fp16"
    )
    .map(|name| if name == "bmi1" { "bmi" } else { name })
    .collect()
}

#[cfg(target_arch = "aarch64")]
fn native_features() -> Vec<&'static str> {
    detected!(is_aarch64_feature_detected: "neon", "lse", "dotprod", "fp16")
        .map(|name| if name == "fp16" { "fullfp16" } else { name })
        .collect()
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn native_features() -> Vec<&'static str> {
    if cfg!(target_arch = "riscv64") { RISCV64.to_vec() } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_processor_runs_a_fixed_target_of_its_architecture_only() {
        let runs: Vec<_> =
            FIXED_TARGETS.iter().map(FixedTarget::machine).filter(|other| native().runs(other)).collect();
        assert!(!runs.is_empty());
        assert!(runs.iter().all(|machine| machine.architecture == std::env::consts::ARCH));
    }
}
