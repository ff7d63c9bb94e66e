//! What code generation and the cost model need to know about a processor.

use kernmux_abi::json::Machine;
use kernmux_codegen_client::cpu_machine::NATIVE;

use super::shuffles::{self, Shuffle};
use crate::llvm::{Function, Place, TargetMachine};

pub struct Processor {
    pub machine: TargetMachine,
    settings: Vec<(&'static str, String)>,
    pub simd: Simd,
}

/// A SIMD unit.
#[derive(Clone, Copy)]
pub struct Simd {
    /// The size of a register; 0 if there is no such unit.
    pub register_bits: u64,
    pub registers: u64,
    /// Loads and stores can leave out lanes of elements down to this size; `None` if they cannot.
    pub masked_bits: Option<u64>,
    /// Cycles for each element of a gather, and of a scatter.
    pub gather_cycles: f64,
    pub scatter_cycles: f64,
    /// Whether the instruction for each beats one access for each lane.
    pub fast_gather: bool,
    pub fast_scatter: bool,
    /// If masks are kept in vector registers, how inline assembly names those.
    pub mask_constraint: Option<&'static str>,
    /// At most one for each size of element.
    pub shuffles: &'static [Shuffle],
}

impl Simd {
    const NONE: Simd = Simd {
        register_bits: 0,
        registers: 0,
        masked_bits: None,
        gather_cycles: 2.0,
        scatter_cycles: 2.0,
        fast_gather: false,
        fast_scatter: false,
        mask_constraint: None,
        shuffles: &[],
    };
    const SSE2: Simd =
        Simd { register_bits: 128, registers: 16, gather_cycles: 1.6, mask_constraint: Some("x"), ..Simd::NONE };
    /// Its gathers are microcoded on AMD's cores, and on many of Intel's since the Downfall fix.
    const AVX2: Simd =
        Simd { register_bits: 256, masked_bits: Some(32), gather_cycles: 1.4, shuffles: shuffles::AVX2, ..Simd::SSE2 };
    const AVX512: Simd = Simd {
        register_bits: 512,
        registers: 32,
        masked_bits: Some(8),
        gather_cycles: 1.2,
        scatter_cycles: 2.5,
        fast_gather: true,
        fast_scatter: true,
        mask_constraint: None,
        shuffles: shuffles::AVX512,
    };
    const NEON: Simd = Simd {
        register_bits: 128,
        registers: 32,
        gather_cycles: 1.5,
        scatter_cycles: 1.8,
        mask_constraint: Some("w"),
        ..Simd::NONE
    };

    fn of(machine: &Machine, tuning: &str) -> Simd {
        let has = |feature: &str| machine.features.iter().any(|listed| listed == feature);
        match () {
            () if has("avx512bw") && has("avx512vl") => Simd {
                fast_scatter: !tuning.starts_with("znver"),
                shuffles: if has("avx512vbmi") { shuffles::AVX512_VBMI } else { shuffles::AVX512 },
                ..Simd::AVX512
            },
            () if has("avx2") => Simd::AVX2,
            () if has("sse2") => Simd::SSE2,
            () if has("neon") => Simd::NEON,
            () => Simd::NONE,
        }
    }
}

impl Processor {
    pub fn new(target: &str, machine: &Machine) -> Result<Processor, String> {
        let baseline = match machine.architecture.as_str() {
            "x86_64" => "x86-64",
            "aarch64" => "generic",
            "riscv64" => "generic-rv64",
            other => return Err(format!("there is no code generator for the architecture {other}")),
        };
        let features = machine.features.iter().map(|feature| format!("+{feature}")).collect::<Vec<_>>().join(",");
        // The features alone decide which instructions are used; the host's model only tunes their choice.
        let tuning = if target == NATIVE { TargetMachine::host_cpu() } else { "generic".to_owned() };
        let simd = Simd::of(machine, &tuning);
        let settings = vec![
            ("tune-cpu", tuning),
            ("prefer-vector-width", simd.register_bits.to_string()),
            ("min-legal-vector-width", simd.register_bits.to_string()),
            // There is no C library to turn a loop into a call of.
            ("no-builtins", String::new()),
        ];
        let machine = TargetMachine::new(&format!("{}-unknown-linux-gnu", machine.architecture), baseline, &features)?;
        Ok(Processor { machine, settings, simd })
    }

    /// Makes LLVM optimise a function for this processor.
    pub fn tune(&self, function: Function) -> Function {
        self.settings.iter().for_each(|(key, value)| function.add_setting(key, value));
        function.add_attribute(Place::Function, "nounwind", 0);
        function
    }
}
