//! Code generation for CPUs.

mod link;

use kernmux_abi::json::{Machine, Remark, Shape, Signature};
pub use link::Linker;

use crate::llvm::{Module, TargetMachine};

#[derive(Clone, Copy)]
pub enum Vectorise {
    Auto,
    Always,
    Never,
}

pub struct Job<'a> {
    pub target: &'a str,
    pub machine: &'a Machine,
    pub kernels: &'a [(Signature, Shape)],
    pub vectorise: Vectorise,
    pub width: Option<usize>,
    pub optimise: bool,
    pub specialise: bool,
}

pub struct Product {
    pub module: Module,
    pub machine: TargetMachine,
    pub variants: Vec<String>,
    pub remarks: Vec<Remark>,
}

pub fn compile(_: Module, job: &Job, _: &mut dyn FnMut(&str, &dyn Fn() -> String)) -> Result<Product, String> {
    Err(format!("there is no code generator for {}", job.target))
}
