//! The CPU pipeline: from kernels with everything inlined to a module that runs whole launches.
//!
//! [`compile`] gives the order of the stages, and [`Kernel`] that of the [`passes`] within each. [`plan`] decides what
//! [`vectorise`] does, [`work_items`] and [`entry`] put loops around the result, and [`lower`] suits it to the processor.

mod cost;
mod entry;
mod frame;
mod geometry;
mod kernel;
mod link;
mod lower;
mod misses;
mod passes;
mod pipelines;
mod plan;
mod processor;
mod rows;
mod shuffles;
mod spill;
mod vectorise;
mod work_items;

use kernmux_abi::json::{Machine, Remark};
use kernmux_codegen_client::cpu_binary::{FORMAT_VERSION, MANIFEST_SECTION, Manifest};

use self::kernel::{Kernel, Workshop};
pub use self::link::Linker;
use self::passes::flush_subnormals::flush_subnormals;
use self::passes::{half_extremes, local_atomics};
use self::processor::Processor;
use crate::llvm::{Linkage, Module, TargetMachine, Value};
use crate::snapshots::Snapshots;
use crate::variant::Variant;

const CACHE_LINE: u64 = 64;

/// Whether to run work-items on SIMD lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectorise {
    /// Where the cost model expects a gain.
    Auto,
    /// Wherever it is correct.
    Always,
    Never,
}

/// What to compile, and how.
pub struct Job<'a> {
    pub target: &'a str,
    pub machine: &'a Machine,
    pub variants: &'a [Variant],
    pub vectorise: Vectorise,
    /// The number of lanes, a power of two, if the cost model is not to choose.
    pub width: Option<usize>,
    pub optimise: bool,
    pub flush_subnormals: bool,
}

/// A module that is ready for code generation.
pub struct Product {
    pub module: Module,
    pub machine: TargetMachine,
    pub remarks: Vec<Remark>,
}

pub fn compile(module: Module, job: &Job, snapshots: &mut Snapshots) -> Result<Product, String> {
    let processor = Processor::new(job.target, job.machine)?;
    processor.machine.adopt(&module);
    let shop = Workshop { module: &module, processor: &processor, optimise: job.optimise };
    let mut reached = |stage: &str| {
        snapshots.take(stage, || module.text());
        let checked = if cfg!(debug_assertions) { module.verify() } else { Ok(()) };
        checked.map_err(|cause| format!("internal error at the stage `{stage}`: {cause}"))
    };

    let sources = module.definitions();
    let mut kernels = job.variants.iter().map(|variant| Kernel::new(&shop, variant)).collect::<Result<Vec<_>, _>>()?;
    sources.into_iter().filter(|source| !source.value().is_used()).for_each(|source| source.erase());
    reached("specialised")?;

    kernels.iter_mut().try_for_each(|kernel| kernel.form_regions(&shop))?;
    kernels.iter_mut().try_for_each(|kernel| kernel.jam_columns(&shop))?;
    reached("regions")?;

    let mut plans =
        kernels.iter().map(|kernel| plan::choose(kernel, job, processor.simd)).collect::<Result<Vec<_>, _>>()?;
    module.strip_debug_info();
    for (kernel, plan) in kernels.iter_mut().zip(&mut plans) {
        kernel.vectorise(&shop, plan)?;
        kernel.jam_rows(&shop, plan)?;
        kernel.separate_interior(&shop, plan)?;
    }
    module.functions().into_iter().for_each(local_atomics::make_plain);
    reached("vectorised")?;

    let defined =
        module.globals().into_iter().filter(|global| !global.is_declaration() && !global.name().starts_with("llvm."));
    defined.for_each(|global| global.set_linkage(Linkage::LLVMInternalLinkage));
    let entries = kernels.iter().zip(&plans).map(|(kernel, plan)| entry::emit(&module, &processor, kernel, plan));
    let manifest = Manifest { version: FORMAT_VERSION, machine: job.machine.clone(), kernels: entries.collect() };
    reached("work-items")?;

    let loops_on_lanes = job.vectorise != Vectorise::Never && plans.iter().any(|plan| plan.vectorised.contains(&false));
    shop.finish(loops_on_lanes)?;
    if job.flush_subnormals {
        let entries = manifest.kernels.iter().filter_map(|entry| module.function(&entry.symbol));
        entries.for_each(|entry| flush_subnormals(entry, &job.machine.architecture));
    }
    reached("optimised")?;

    if half_extremes::are_missing(job.machine) {
        module.definitions().into_iter().for_each(half_extremes::promote);
    }
    module.definitions().into_iter().try_for_each(|function| lower::lower(function, &processor))?;
    reached("lowered")?;

    let json = serde_json::to_vec(&manifest).map_err(|error| error.to_string())?;
    module.add_constant("kernmux_manifest", Value::bytes(&json)).aligned(1).set_section(MANIFEST_SECTION);
    let remarks = plans.into_iter().map(|plan| plan.remark).collect();
    Ok(Product { module, machine: processor.machine, remarks })
}
