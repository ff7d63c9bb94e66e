//! One request, from its inputs to its output.
//!
//! Every input becomes `spir64` IR ([`input`]), gets its [`markers`], and is flattened to one function for each
//! kernel ([`flatten`]). From there [`cpu`] or [`ptx`] takes over. The [`spirv`] target starts from the unflattened IR.

use kernmux_abi::json::{CompileReport, CompileRequest, Machine, format};
use kernmux_codegen_client::{catalog, cpu_binary, cpu_machine, ptx_binary};
use kernmux_sdk::{Compiled, Error, Result};

use crate::flatten::{self, Refusal};
use crate::llvm::Module;
use crate::options::Options;
use crate::snapshots::Snapshots;
use crate::variant::{self, Variant};
use crate::{builtins, cpu, input, markers, ptx, signature, spir, spirv};

/// Compiles and links `inputs`, which `request.inputs` describes in order.
pub fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
    let mut build = Build {
        request,
        inputs,
        options: Options::parse(&request.options, request.folder.as_deref())?,
        snapshots: Snapshots::new(&request.snapshots),
        report: CompileReport::default(),
    };
    let output = match (request.output.as_str(), cpu_machine::of_target(&request.target)) {
        (format::LLVM, _) => build.read_with_markers()?.0.bitcode(),
        (format::SPIRV | format::BINARY, None) if request.target == catalog::SPIRV_TARGET => build.for_spirv()?,
        (format::BINARY, Some(machine)) => build.for_cpu(&machine)?,
        (format::BINARY, None) if let Some(capability) = ptx_binary::capability_of(&request.target) => {
            build.for_ptx(capability)?
        }
        (output, _) => return Err(Error::unsupported(format!("cannot make {output} for {}", request.target))),
    };
    Ok(Compiled { output, report: CompileReport { snapshots: build.snapshots.finish(), ..build.report } })
}

struct Build<'a> {
    request: &'a CompileRequest,
    inputs: &'a [&'a [u8]],
    options: Options,
    snapshots: Snapshots<'a>,
    report: CompileReport,
}

impl Build<'_> {
    /// The whole program, as its inputs have it.
    fn read(&mut self) -> Result<Module> {
        let module = input::read(&self.request.inputs, self.inputs, &self.options, &mut self.report)?;
        self.report.signatures = Some(signature::of_module(&module));
        self.report.stateful = spir::has_state(&module);
        self.snapshots.take("front-end", || module.text());
        Ok(module)
    }

    /// The same, and the markers that it is to get. The signatures then list them.
    fn read_with_markers(&mut self) -> Result<(Module, markers::Plan)> {
        let module = self.read()?;
        let (options, folder) = (&self.options, self.request.folder.as_deref());
        let plan = markers::Plan::new(&module, &options.markers, !options.unoptimised, folder, &mut self.report);
        Ok((module, plan.map_err(Error::compile_failed)?))
    }

    /// The variants asked for, and a module in which each of their kernels is one function.
    fn flattened(&mut self, machine: &Machine, target: builtins::Target) -> Result<(Module, Vec<Variant>)> {
        self.report.log += &self.options.settle_unknown()?;
        let (module, mut markers) = self.read_with_markers()?;
        markers.insert(&machine.architecture, || self.snapshots.take("markers", || module.text()));
        self.report.log.extend(markers.warnings.iter().map(|warning| format!("warning: {warning}\n")));
        let variants = self.variants()?;
        let names: Vec<_> = variants.iter().map(|variant| variant.signature.name.as_str()).collect();
        flatten::keep_kernels(&module, &names).map_err(|refusal| self.refuse(refusal))?;
        let module = flatten::flatten(module, target, &mut self.snapshots).map_err(|refusal| self.refuse(refusal))?;
        markers.finish(&module, &machine.architecture);
        Ok((module, variants))
    }

    /// The variants asked for. The report then names them.
    fn variants(&mut self) -> Result<Vec<Variant>> {
        let signatures = self.report.signatures.as_deref().unwrap_or_default();
        let variants = variant::list(signatures, &self.request.shapes, !self.options.unspecialised)
            .map_err(|kernel| Error::missing_kernel(format!("{} has no kernel {kernel}", self.input_names())))?;
        if !self.request.shapes.is_empty() {
            self.report.variants = variants.iter().map(|variant| variant.name.clone()).collect();
        }
        Ok(variants)
    }

    fn for_cpu(&mut self, machine: &Machine) -> Result<Vec<u8>> {
        let linker = cpu::Linker::start(&machine.architecture)?;
        let target = builtins::Target { overrides: "", max_work_group_size: cpu_binary::MAX_WORK_GROUP_SIZE };
        let (module, variants) = self.flattened(machine, target)?;
        flatten::allow_unaligned_vectors(&module);
        let job = cpu::Job {
            target: &self.request.target,
            machine,
            variants: &variants,
            vectorise: self.options.vectorise.unwrap_or(cpu::Vectorise::Auto),
            width: self.options.vector_width,
            optimise: !self.options.unoptimised,
            flush_subnormals: self.options.flush_subnormals,
        };
        let product = cpu::compile(module, &job, &mut self.snapshots);
        let product = product.map_err(|cause| self.refuse(cause.into()))?;
        self.report.remarks = product.remarks;
        linker.link(product.module, &product.machine, &mut self.snapshots)
    }

    fn for_spirv(&mut self) -> Result<Vec<u8>> {
        if self.request.output == format::BINARY {
            self.report.log += &self.options.settle_unknown()?;
            if self.options.flush_subnormals {
                self.report.log +=
                    "warning: SPIR-V keeps subnormals; give -cl-denorms-are-zero when it is compiled further\n";
            }
        }
        if self.options.markers.ask_for_markers() {
            self.report.log += "warning: SPIR-V holds no markers; give the marker flags when it is compiled further\n";
        }
        let module = self.read()?;
        spirv::emit(module).map_err(|cause| self.refuse(cause.into()))
    }

    fn for_ptx(&mut self, capability: u32) -> Result<Vec<u8>> {
        let overrides = ptx::maths_overrides(&self.options);
        let target = builtins::Target { overrides: &overrides, max_work_group_size: ptx_binary::MAX_WORK_GROUP_SIZE };
        let (module, variants) = self.flattened(&ptx_binary::machine(capability), target)?;
        let product = ptx::compile(module, capability, &variants, &self.options, &mut self.snapshots);
        let (manifest, text) = product.map_err(|cause| self.refuse(cause.into()))?;
        self.report.remarks = manifest.kernels.iter().map(ptx::remark).collect();
        manifest.attach(&text)
    }

    fn input_names(&self) -> String {
        self.request.inputs.iter().map(|input| input.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    fn refuse(&self, refusal: Refusal) -> Error {
        Error::compile_failed(format!(
            "{}: error: {}",
            refusal.place.unwrap_or_else(|| self.input_names()),
            refusal.message
        ))
    }
}
