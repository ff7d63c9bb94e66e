//! The compiler half: the CPU targets and SPIR-V, all made by `kernmux-codegen`.

use std::path::Path;

use kernmux_codegen_client::catalog::{self, CPU_OPTIONS, CPU_STAGES};
use kernmux_codegen_client::cpu_machine::{self, FIXED_TARGETS, NATIVE};
use kernmux_sdk::json::{CompileRequest, CompilerInfo, Machine};
use kernmux_sdk::{Compiled, Compiler, Result};

/// Compiles for this processor, for others, and to SPIR-V.
pub struct CpuCompiler;

impl Compiler for CpuCompiler {
    fn compilers() -> Result<Vec<CompilerInfo>> {
        let program = kernmux_codegen_client::program();
        let mut native = compiler(program, NATIVE, "this processor", cpu_machine::native());
        // Machines may share a cache.
        native.fingerprint = native.fingerprint.map(|common| format!("{common} {:?}", native.machine));
        let fixed =
            FIXED_TARGETS.iter().map(|target| compiler(program, target.name, target.description, target.machine()));
        Ok([native].into_iter().chain(fixed).chain([catalog::spirv_compiler(program)]).collect())
    }

    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
        kernmux_codegen_client::compile(kernmux_codegen_client::program(), request, inputs)
    }
}

fn compiler(program: &Path, target: &str, description: &str, machine: Machine) -> CompilerInfo {
    CompilerInfo {
        description: description.to_owned(),
        vectorizable: true,
        ..catalog::compiler(program, target, machine, CPU_STAGES, CPU_OPTIONS)
    }
}
