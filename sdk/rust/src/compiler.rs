//! The compiler half of a plugin.

use kernmux_abi::json::{CompileReport, CompileRequest, CompilerInfo};

use crate::Result;

/// Offers one or more compilers.
pub trait Compiler: 'static {
    /// Lists them. It is called on every run, even one served from the cache, so it should be cheap.
    fn compilers() -> Result<Vec<CompilerInfo>>;

    /// Compiles and links `inputs`, which `request.inputs` describes in order.
    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled>;
}

/// The product of a compilation.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// In the format that was asked for.
    pub output: Vec<u8>,
    /// What there is to say about it.
    pub report: CompileReport,
}
