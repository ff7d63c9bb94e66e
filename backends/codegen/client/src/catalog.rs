//! What the compiler offers, as data, so that a plugin can list it without starting a process.

use std::path::Path;

use kernmux_sdk::json::{CompilerInfo, Described, Machine, format};

/// The target whose binaries are SPIR-V modules.
pub const SPIRV_TARGET: &str = "spirv";

/// The OpenCL extensions that kernels may use, on every target.
pub const EXTENSIONS: &[&str] = &[
    "cl_ext_float_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroups",
];

/// Names, each with one line about it.
pub type Entries = &'static [(&'static str, &'static str)];

/// The snapshot stages before a target takes over, in order.
const SHARED_STAGES: Entries = &[
    ("front-end", "LLVM IR of the linked inputs"),
    ("markers", "with mid-end markers"),
    ("builtins", "with the builtins that it calls"),
    ("inlined", "each kernel as one function"),
];

/// The snapshot stages of the CPU targets that follow the shared ones.
pub const CPU_STAGES: Entries = &[
    ("specialised", "one work-item's program, with what the launch fixes made constant"),
    ("regions", "cut at its barriers"),
    ("vectorised", "each region for several work-items at once"),
    ("work-items", "inside the loops over work-items and work-groups"),
    ("optimised", "after LLVM's optimisations"),
    ("lowered", "with gathers and masks in the form that suits the processor"),
    ("assembly", "the machine code, as text"),
];

/// The snapshot stages of the CUDA targets that follow the shared ones.
pub const PTX_STAGES: Entries = &[
    ("specialised", "each variant with what its launch fixes, on the GPU's registers"),
    ("optimised", "after LLVM's optimisations"),
    ("assembly", "the PTX"),
];

/// The options of every target that makes machine code, beyond OpenCL's.
const SHARED_OPTIONS: Entries = &[
    ("-fno-specialize", "makes no use of what is known about a launch"),
    ("-fspec-constant=", "ID=VALUE: sets a SPIR-V specialisation constant"),
    ("-fmarker-count=", "never, me or be: inserts MarkerCount markers in the mid-end or the back end"),
    ("-ffunction-marker-count=", "the same for prologs and epilogs alone"),
    ("-floop-marker-count=", "the same for loop headers alone"),
    ("-foverride-marker-count-file=", "a JSON file that chooses the markers of single functions"),
    ("-fmarker-count-form=", "counters, or opcodes for a simulator"),
];

/// The options that only the CPU targets have.
pub const CPU_OPTIONS: Entries = &[
    ("-cl-wfv=", "never, auto or always: whether to run work-items on SIMD lanes"),
    ("-fvector-width=", "how many work-items run at once: a power of two"),
];

/// A compiler that `program` implements, for a target that makes machine code. `stages` and `options` are its own.
pub fn compiler(program: &Path, target: &str, machine: Machine, stages: Entries, options: Entries) -> CompilerInfo {
    CompilerInfo {
        target: target.to_owned(),
        machine,
        inputs: names(&[format::OPENCL_C, format::SPIRV, format::LLVM]),
        outputs: names(&[format::BINARY, format::LLVM]),
        deferred_format: Some(format::LLVM.to_owned()),
        options: described(&[SHARED_OPTIONS, options]),
        stages: described(&[SHARED_STAGES, stages]),
        fingerprint: Some(crate::fingerprint(program)),
        ..CompilerInfo::default()
    }
}

/// The compiler to SPIR-V that `program` implements.
pub fn spirv_compiler(program: &Path) -> CompilerInfo {
    CompilerInfo {
        target: SPIRV_TARGET.to_owned(),
        description: "SPIR-V for OpenCL and Level Zero drivers".to_owned(),
        machine: Machine::new("spirv64", &[]),
        inputs: names(&[format::OPENCL_C, format::LLVM]),
        outputs: names(&[format::SPIRV, format::BINARY]),
        stages: described(&[&SHARED_STAGES[..1]]),
        fingerprint: Some(crate::fingerprint(program)),
        ..CompilerInfo::default()
    }
}

fn names(formats: &[&str]) -> Vec<String> {
    formats.iter().map(|&name| name.to_owned()).collect()
}

fn described(lists: &[Entries]) -> Vec<Described> {
    lists.concat().into_iter().map(|(name, help)| Described::new(name, help)).collect()
}
