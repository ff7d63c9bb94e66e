//! Compiled programs: modules, which may still wait for their launches, and finished binaries.

use std::sync::Arc;

use kernmux_abi::json::{CompileReport, Machine, More, Remark, Shape, Signature, format};
use serde::{Deserialize, Serialize};

use super::step::Product;
use super::{BuildOptions, Compiler, Source};
use crate::Result;
use crate::error::ensure;
use crate::kernel::condense;

/// A compiled and linked program, from [`Compiler::compile`].
#[derive(Clone, Debug)]
pub struct Module(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    compiler: Compiler,
    sources: Vec<Source>,
    /// Its output is the binary, unless compilation is deferred.
    product: Product,
    options: BuildOptions,
}

/// What a runtime loads, with what is needed to choose and to check its kernels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Binary {
    /// The target that it was compiled for.
    pub target: String,
    /// What it needs of a device.
    pub machine: Machine,
    /// Its kernels, if the compiler knows them.
    pub signatures: Option<Vec<Signature>>,
    /// The forms in which it holds them. With none, each is there in its general form under its own name.
    pub variants: Vec<Variant>,
    /// How each kernel was optimised, or why not.
    pub remarks: Vec<Remark>,
    /// In the device's own format.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// One form of a kernel in a binary.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Variant {
    /// The conditions under which it may run.
    pub shape: Shape,
    /// Its name in the binary.
    pub name: String,
}

impl Module {
    pub(super) fn new(compiler: &Compiler, sources: Vec<Source>, product: Product, options: &BuildOptions) -> Self {
        Self(Arc::new(Inner { compiler: compiler.clone(), sources, product, options: options.clone() }))
    }

    /// Its kernels, if the compiler knows them.
    pub fn signatures(&self) -> Option<&[Signature]> {
        self.0.product.report.signatures.as_deref()
    }

    /// The compiler's warnings, which have also gone to the log.
    pub fn log(&self) -> &str {
        &self.0.product.report.log
    }

    /// Its serialised form. Compiling these gives the module again.
    pub fn sources(&self) -> &[Source] {
        &self.0.sources
    }

    /// Whether it can still be specialised.
    pub fn is_deferred(&self) -> bool {
        self.0.compiler.deferred_format(&self.0.sources).is_some()
    }

    /// Whether it has variables that outlast a launch. Each binary made of it has its own.
    pub fn is_stateful(&self) -> bool {
        self.0.product.report.stateful
    }

    /// Makes a binary that holds one variant for each of `shapes` or, with none, every kernel in its general form.
    pub fn create_binary(&self, shapes: &[Shape]) -> Result<Binary> {
        let Inner { compiler, sources, product, options } = &*self.0;
        if !self.is_deferred() {
            ensure!(shapes.is_empty(), Unsupported, "the compiler for {} does not specialise", compiler.target());
            return Binary::new(compiler, product.clone(), shapes);
        }
        for Shape { kernel, .. } in shapes {
            let known = self.signatures().is_none_or(|all| all.iter().any(|signature| signature.name == *kernel));
            ensure!(known, MissingKernel, "{} has no kernel `{kernel}`", sources[0].name);
        }
        let mut made = compiler.step(sources, format::BINARY, shapes, options)?;
        made.report.signatures = product.report.signatures.clone().or(made.report.signatures);
        Binary::new(compiler, made, shapes)
    }

    /// Makes a binary for a `.kmx`: the general form of every kernel, and a few variants that serve `launches`
    /// better. Launches of other modules' kernels are ignored.
    pub fn create_binary_for(&self, launches: &[Shape]) -> Result<Binary> {
        let kernels = self.signatures().unwrap_or_default();
        let own = launches.iter().filter(|launch| kernels.iter().any(|kernel| kernel.name == launch.kernel));
        let specialised = condense(own.cloned());
        if specialised.is_empty() || !self.is_deferred() {
            return self.create_binary(&[]);
        }
        let general = kernels.iter().map(|kernel| Shape::general(&kernel.name));
        self.create_binary(&general.chain(specialised).collect::<Vec<_>>())
    }
}

impl Binary {
    pub(super) fn new(compiler: &Compiler, Product { output, report }: Product, shapes: &[Shape]) -> Result<Self> {
        let (target, machine) = (compiler.target().to_owned(), compiler.info().machine.clone());
        let (asked, named) = (shapes.len(), report.variants.len());
        ensure!(named >= asked, Failed, "the compiler for {target} named {named} variants for {asked} shapes");
        let variants =
            shapes.iter().cloned().zip(report.variants).map(|(shape, name)| Variant { shape, name }).collect();
        let CompileReport { signatures, remarks, .. } = report;
        Ok(Self { target, machine, signatures, variants, remarks, bytes: output, ..Self::default() })
    }
}
