//! The kernel compiler: OpenCL C and SPIR-V to vectorised CPU code and PTX.

mod llvm;
pub mod spirv;

/// The `kernmux-codegen` program.
pub fn main() -> std::process::ExitCode {
    eprintln!("kernmux-codegen: no request is implemented");
    std::process::ExitCode::FAILURE
}
