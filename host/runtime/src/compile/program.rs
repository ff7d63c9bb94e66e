//! Launchable kernels from whatever a user has: source, a module, a device's own binary or a `.kmx`.

use std::sync::Arc;

use kernmux_abi::json::{Remark, Signature};

use super::source::{blame, names};
use super::{Binary, BuildOptions, KMX_FORMAT, Kmx, Source};
use crate::error::{ensure, error, listed};
use crate::kernel::Variants;
use crate::{Device, ErrorKind, Executable, Kernel, Result};

/// The kernels of some inputs, on one device.
#[derive(Clone, Debug)]
pub struct Program {
    name: String,
    parts: Vec<Part>,
}

/// The kernels of one binary or module.
#[derive(Clone, Debug)]
struct Part {
    signatures: Option<Vec<Signature>>,
    /// Absent while compilation is deferred.
    executable: Option<Executable>,
    /// Absent if each kernel has one form, under its own name.
    variants: Option<Arc<Variants>>,
    remarks: Vec<Remark>,
}

impl Program {
    /// Loads `sources`. Those that need a compiler are compiled and linked together, as far as is possible before their
    /// launches are known. The compiler's warnings go to the log.
    ///
    /// # Safety
    /// A kernel is native code. Loading the sources must be harmless, and every launch of their kernels must stay
    /// inside its arguments.
    pub unsafe fn load(device: &Device, sources: &[Source], options: &BuildOptions) -> Result<Self> {
        ensure!(!sources.is_empty(), InvalidValue, "a program needs at least one source or binary");
        let (native, others): (Vec<_>, Vec<_>) =
            sources.iter().map(|source| device.plugin().recognise(source)).partition(Source::is_native);
        let (packed, compiled): (Vec<_>, Vec<_>) = others.into_iter().partition(|source| source.format == KMX_FORMAT);
        let loader = Loader { device, options };
        let mut parts = Vec::new();
        let together = if device.info().capabilities.grouped_binaries { usize::MAX } else { 1 };
        for group in native.chunks(together) {
            parts.push(loader.native(group).map_err(blame(group))?);
        }
        for file in packed.chunks(1) {
            parts.extend(loader.kmx(&file[0]).map_err(blame(file))?);
        }
        if !compiled.is_empty() {
            parts.push(loader.compiled(&compiled).map_err(blame(&compiled))?);
        }
        Ok(Self { name: names(sources), parts })
    }

    /// The kernels of several programs as one, such as sources that each have options of their own.
    pub fn merge(programs: impl IntoIterator<Item = Program>) -> Self {
        let (names, parts): (Vec<_>, Vec<_>) =
            programs.into_iter().map(|program| (program.name, program.parts)).unzip();
        Self { name: listed(names), parts: parts.concat() }
    }

    /// The kernel called `name`, from the first input that has it.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.find(name, &[])
    }

    /// The same, with the control code that drives it on an NPU.
    ///
    /// # Safety
    /// The control code is trusted as the program is.
    pub unsafe fn kernel_with_control_code(&self, name: &str, control_code: &[u8]) -> Result<Kernel> {
        self.find(name, control_code)
    }

    /// The names of the kernels that its compilers or its backend can list.
    pub fn kernel_names(&self) -> Vec<String> {
        self.parts.iter().flat_map(|part| part.kernel_names().unwrap_or_default()).collect()
    }

    /// Its finished binaries. Kernels that wait for their launches are in none of them.
    pub fn executables(&self) -> impl Iterator<Item = &Executable> {
        self.parts.iter().filter_map(|part| part.executable.as_ref())
    }

    /// How each kernel that has been compiled so far was optimised, or why not.
    pub fn remarks(&self) -> Vec<Remark> {
        let of =
            |part: &Part| part.variants.as_ref().map_or_else(|| part.remarks.clone(), |variants| variants.remarks());
        self.parts.iter().flat_map(of).collect()
    }

    fn find(&self, name: &str, control_code: &[u8]) -> Result<Kernel> {
        let mut backend_cause = None;
        for part in &self.parts {
            match part.kernel(name, control_code) {
                Ok(None) => {}
                Ok(Some(kernel)) => return Ok(kernel),
                Err(cause) if cause.kind() == ErrorKind::MissingKernel => backend_cause = Some(cause),
                Err(cause) => return Err(cause.about(format_args!("{}: kernel `{name}`", self.name))),
            }
        }
        let known = self.kernel_names();
        Err(match backend_cause.filter(|_| known.is_empty() || known.iter().any(|known| known == name)) {
            Some(cause) => cause.about(format_args!("{}: no kernel `{name}`", self.name)),
            None => error!(MissingKernel, "{}: no kernel `{name}`; there is {}", self.name, listed(known)),
        })
    }
}

impl Part {
    fn kernel(&self, name: &str, control_code: &[u8]) -> Result<Option<Kernel>> {
        let signature = self.signatures.iter().flatten().find(|signature| signature.name == name);
        match (&self.variants, &self.executable) {
            _ if self.signatures.is_some() && signature.is_none() => Ok(None),
            (None, Some(executable)) => {
                Ok(Some(Kernel::fixed(executable.device(), name, signature, executable.load(name, control_code)?)))
            }
            (variants, _) => {
                ensure!(control_code.is_empty(), InvalidValue, "a compiled kernel takes no control code");
                Ok(signature.zip(variants.as_ref()).map(|(signature, variants)| Kernel::new(signature, variants)))
            }
        }
    }

    fn kernel_names(&self) -> Option<Vec<String>> {
        match &self.signatures {
            Some(signatures) => Some(signatures.iter().map(|signature| signature.name.clone()).collect()),
            None => self.executable.as_ref()?.info().ok()?.kernels,
        }
    }
}

/// Made only by [`Program::load`], whose caller trusts all that it is given.
struct Loader<'a> {
    device: &'a Device,
    options: &'a BuildOptions,
}

impl Loader<'_> {
    fn native(&self, sources: &[Source]) -> Result<Part> {
        let executable = self.executable(&sources.iter().map(|source| &*source.bytes).collect::<Vec<_>>())?;
        Ok(Part { signatures: None, executable: Some(executable), variants: None, remarks: Vec::new() })
    }

    fn kmx(&self, file: &Source) -> Result<Vec<Part>> {
        let kmx = Kmx::from_bytes(&file.bytes)?;
        let unfit = match kmx.best_for(&self.device.info().machine) {
            Ok(binaries) => return binaries.into_iter().map(|binary| self.binary(binary)).collect(),
            Err(cause) => cause,
        };
        // A portable target's binaries, such as SPIR-V, are still input to a compiler.
        let inputs =
            kmx.binaries.iter().map(|binary| Source { name: file.name.clone(), ..Source::new("", &binary.bytes) });
        let portable: Vec<_> = inputs.filter(|input| !input.is_native()).collect();
        if portable.is_empty() {
            return Err(unfit);
        }
        portable.chunks(1).map(|input| self.compiled(input)).collect()
    }

    fn compiled(&self, sources: &[Source]) -> Result<Part> {
        let module = self.device.compiler(&sources[0].format)?.compile(sources, self.options)?;
        let signatures = module.signatures().map(<[_]>::to_vec);
        if !module.is_deferred() || module.is_stateful() || signatures.is_none() {
            return self.binary(&module.create_binary(&[])?);
        }
        Ok(Part { signatures, executable: None, variants: Some(self.variants(Some(module))), remarks: Vec::new() })
    }

    fn binary(&self, binary: &Binary) -> Result<Part> {
        let executable = self.executable(&[&binary.bytes])?;
        let variants = (!binary.variants.is_empty()).then(|| self.variants(None));
        variants.iter().for_each(|variants| variants.add(&executable, binary));
        Ok(Part {
            signatures: binary.signatures.clone(),
            executable: Some(executable),
            variants,
            remarks: binary.remarks.clone(),
        })
    }

    fn executable(&self, binaries: &[&[u8]]) -> Result<Executable> {
        // SAFETY: the caller of `Program::load` trusts them.
        unsafe { self.device.create_executable(binaries, &self.options.executable) }
    }

    fn variants(&self, module: Option<super::Module>) -> Arc<Variants> {
        // SAFETY: the caller of `Program::load` trusts the module.
        Arc::new(unsafe { Variants::new(self.device, module, &self.options.executable, !self.options.no_specialise) })
    }
}
