//! Runs kernels on this processor, an emulated one or a GPU.

use bytemuck::Pod;
use kernmux_codegen_client::cpu_machine;
use kernmux_e2e::needs::{self, Need};
use kernmux_e2e::{Sandbox, Value, job, json};

use super::emulator::Emulator;
use crate::cuda::{EXACT_ARITHMETIC, ON_GPU};

/// Where kernels run.
pub enum Processor {
    /// This one, with a name for the options given.
    Native(&'static str, &'static str),
    /// This one, running the output of a cross compiler.
    Precompiled(&'static str),
    Emulated(Emulator),
    Gpu,
}

pub const PROCESSORS: &[Processor] = &[
    Processor::Native("native", ""),
    Processor::Native("scalar", "-cl-wfv=never"),
    Processor::Emulated(Emulator { target: "x86-64-v2", architecture: "x86_64", model: "Nehalem" }),
    Processor::Emulated(Emulator { target: "x86-64-v3", architecture: "x86_64", model: "Haswell" }),
    // QEMU has no AVX-512.
    Processor::Precompiled("x86-64-v4"),
    Processor::Emulated(Emulator { target: "aarch64", architecture: "aarch64", model: "cortex-a53" }),
    Processor::Emulated(Emulator { target: "riscv64", architecture: "riscv64", model: "sifive-u54" }),
    Processor::Gpu,
];

/// Kernels that run in turn over one range, each with all the buffers as its arguments.
pub struct Job {
    pub source: String,
    pub kernels: Vec<String>,
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
    pub buffers: Vec<Vec<u8>>,
}

impl Job {
    /// The kernel `k` over `items` work-items.
    pub fn new(source: impl Into<String>, items: usize) -> Job {
        let global = [items as u64, 1, 1];
        Job { source: source.into(), kernels: vec!["k".to_owned()], global, local: None, buffers: Vec::new() }
    }

    /// A kernel for each of `statements`, in which `i` is the work-item and `at` is its place in a table of results.
    pub fn of_statements(parameters: &str, statements: impl Iterator<Item = String>, items: usize) -> Job {
        let define = |(row, statement)| {
            let start = format!("size_t i = get_global_id(0), at = {row} * {items} + i;");
            (format!("k{row}"), format!("kernel void k{row}({parameters}) {{ {start} {statement}; }}\n"))
        };
        let (kernels, source): (_, String) = statements.enumerate().map(define).unzip();
        Job { kernels, ..Job::new(format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}"), items) }
    }

    pub fn with<T: Pod>(mut self, buffer: &[T]) -> Job {
        self.buffers.push(bytemuck::cast_slice(buffer).to_vec());
        self
    }
}

impl Processor {
    pub fn name(&self) -> &'static str {
        match self {
            Processor::Native(name, _) | Processor::Precompiled(name) => name,
            Processor::Emulated(emulator) => emulator.target,
            Processor::Gpu => "cuda",
        }
    }

    pub fn need(&self) -> Need {
        match self {
            Processor::Native(..) => Need::new(true, ""),
            Processor::Precompiled(target) => {
                let needed = cpu_machine::of_target(&format!("cpu:{target}")).expect("a CPU target");
                Need::new(cpu_machine::native().runs(&needed), format!("this processor is not {target}"))
            }
            Processor::Emulated(emulator) => needs::program(&emulator.program()).and(needs::program("clang-22")),
            Processor::Gpu => needs::nvidia_gpu(),
        }
    }

    /// `count`, or fewer where each is slow.
    pub fn samples(&self, count: usize) -> usize {
        if matches!(self, Processor::Native(..) | Processor::Gpu) { count } else { count / 16 }
    }

    /// What the last buffer holds after `job`.
    pub fn run<T: Pod>(&self, sandbox: &Sandbox, job: &Job) -> Vec<T> {
        match self {
            Processor::Native(_, options) => run_here(sandbox, job, &["--options", options], None),
            Processor::Gpu => run_here(sandbox, job, &[ON_GPU, ["--options", EXACT_ARITHMETIC]].concat(), None),
            Processor::Precompiled(target) => run_here(sandbox, job, &[], Some(target)),
            Processor::Emulated(emulator) => bytemuck::pod_collect_to_vec(&emulator.run(sandbox, job)),
        }
    }
}

/// A binding that starts as `bytes`.
pub fn binding(sandbox: &Sandbox, name: &str, bytes: &[u8]) -> Value {
    let file = format!("{name}.bin");
    sandbox.write(&file, bytes);
    json!({"name": name, "size": bytes.len(), "init": {"file": file}})
}

fn run_here<T: Pod>(sandbox: &Sandbox, job: &Job, flags: &[&str], target: Option<&str>) -> Vec<T> {
    let names: Vec<_> = (0..job.buffers.len()).map(|index| format!("buffer{index}")).collect();
    let arguments: Vec<Value> = names.iter().map(|name| json!(name)).collect();
    let local = job.local.map_or(json!({}), |local| json!({"local": local}));
    let launch = |kernel: &String| job::with(job::launch(kernel, &job.global, &arguments), local.clone());
    let bindings: Vec<_> = names.iter().zip(&job.buffers).map(|(name, bytes)| binding(sandbox, name, bytes)).collect();
    let runs: Vec<_> = job.kernels.iter().map(launch).collect();
    sandbox.job(&job.source, &runs, &bindings, &[]);
    if let Some(target) = target {
        sandbox.line(&format!("compile k.cl --target cpu:{target} -o k.kmx")).succeeds();
        sandbox.write_json("recipe.json", &job::recipe("k.kmx", &runs));
    }
    sandbox.saved(names.last().expect("a job has a buffer"), flags)
}
