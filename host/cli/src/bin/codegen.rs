//! The kernel compiler as a program, which plugins start.

fn main() -> impl std::process::Termination {
    kernmux_codegen::main()
}
