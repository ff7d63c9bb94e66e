//! The ways to build and run a batch of kernels.

use std::fmt::{self, Display};

use kernmux_e2e::{Outcome, Sandbox, job};
use serde_json::{Value, json};

use super::generate::{IN_LENGTH, Kernel, OUT_LENGTH};
use super::grammar::PRELUDE;
use super::reduce::unmarked;

/// The argument `far`: an index that faults if an inactive lane uses it.
const FAR: u32 = 0x7000_0000;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// From source, specialised for each launch.
    Specialised,
    /// Through a `.kmx` file that must serve any launch.
    General,
    /// Through the `spirv` target and the SPIR-V reader.
    Spirv,
    /// On Oclgrind, an interpreter that shares no code with the vectoriser and reports races.
    Oclgrind,
    /// From source, on an NVIDIA GPU.
    Gpu,
}

#[derive(Clone, PartialEq)]
pub struct Variant {
    pub route: Route,
    pub options: String,
}

/// What each kernel left in `out` and `twin`, or why there is no result.
pub type Results = Result<Vec<Vec<u32>>, String>;

impl Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let route = match self.route {
            Route::Specialised => "specialised",
            Route::General => "general",
            Route::Spirv => "through SPIR-V",
            Route::Oclgrind => "on Oclgrind",
            Route::Gpu => "on the GPU",
        };
        write!(f, "{route} `{}`", self.options)
    }
}

/// One program with all the kernels.
pub fn source(kernels: &[Kernel]) -> String {
    let bodies: String = kernels.iter().map(|kernel| unmarked(&kernel.marked)).collect();
    format!("#define FENCE (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n{PRELUDE}{bodies}")
}

fn outputs(kernel: &Kernel) -> Vec<String> {
    ["out", "twin"][..if kernel.aliased { 1 } else { 2 }].iter().map(|role| format!("{role}{}", kernel.seed)).collect()
}

fn launch(kernel: &Kernel) -> Value {
    let outputs = outputs(kernel);
    let far = json!({"type": "u32", "value": FAR});
    let mut parameters = vec![json!("in"), json!(outputs[0]), json!(outputs.last()), json!(kernel.bound), far];
    parameters.extend(kernel.groups.then(|| json!({"local": 512})));
    let mut run = job::with(job::launch(&kernel.name(), &kernel.global, &parameters), json!({"offset": kernel.offset}));
    if let Some(local) = &kernel.local {
        run["local"] = json!(local);
    }
    run
}

/// Writes the source, and a job that runs each kernel once from `program`.
pub fn write_job(sandbox: &Sandbox, kernels: &[Kernel], program: &str) {
    let mut bindings = vec![job::with(job::zeros("in", "u32", IN_LENGTH), json!({"init": {"random": true}}))];
    bindings.extend(kernels.iter().flat_map(outputs).map(|name| job::zeros(&name, "u32", OUT_LENGTH)));
    sandbox.write("k.cl", source(kernels));
    sandbox.write_json("recipe.json", &job::recipe(program, &kernels.iter().map(launch).collect::<Vec<_>>()));
    sandbox.write_json("profile.json", &job::profile(&bindings, &[]));
}

fn checked(outcome: Outcome) -> Result<Outcome, String> {
    if outcome.code == 0 { Ok(outcome) } else { Err(format!("exit code {}: {}", outcome.code, outcome.stderr)) }
}

impl Variant {
    pub fn new(route: Route, options: &str) -> Self {
        Self { route, options: options.to_owned() }
    }

    pub fn run(&self, sandbox: &Sandbox, kernels: &[Kernel]) -> Results {
        let options = format!("-w {}", self.options);
        let compile = |target, file, options: &str| {
            checked(sandbox.kernmux(&["compile", "k.cl", "--target", target, "-o", file, "--options", options]))
        };
        let mut command = sandbox.command(kernmux_e2e::install::kernmux());
        command.args(["run", "recipe.json", "profile.json", "--timeout", "300", "--options", &options]);
        match self.route {
            Route::Specialised => write_job(sandbox, kernels, "k.cl"),
            Route::General => {
                write_job(sandbox, kernels, "k.kmx");
                compile("cpu:native", "k.kmx", &options)?;
            }
            Route::Spirv => {
                write_job(sandbox, kernels, "k.spv");
                compile("spirv", "k.spv", "-w")?;
            }
            Route::Gpu => {
                write_job(sandbox, kernels, "k.cl");
                command.args(crate::cuda::ON_GPU);
            }
            Route::Oclgrind => {
                write_job(sandbox, kernels, "k.cl");
                command.args(["--device", "opencl"]).env("OCLGRIND_DATA_RACES", "1").env("OCLGRIND_NUM_THREADS", "1");
                command.env("OCL_ICD_VENDORS", crate::opencl::OCLGRIND);
            }
        }
        for name in kernels.iter().flat_map(outputs) {
            command.args(["--save", &format!("{name}={name}.bin")]);
        }
        let outcome = checked(Outcome::of(&mut command))?;
        // Oclgrind reports a race or a stray access in this form, and carries on.
        if outcome.stderr.contains("\tKernel: ") {
            return Err(outcome.stderr.chars().take(1500).collect());
        }
        let saved = |name: String| bytemuck::pod_collect_to_vec::<u8, u32>(&sandbox.take(&format!("{name}.bin")));
        Ok(kernels.iter().map(|kernel| outputs(kernel).into_iter().flat_map(saved).collect()).collect())
    }
}
