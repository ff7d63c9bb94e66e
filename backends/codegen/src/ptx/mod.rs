//! Code generation for NVIDIA GPUs.
//!
//! Each variant gets an `entry` that fixes what its shape knows and calls the kernel. Once that call is inlined, the
//! `primitives` become the GPU's own, LLVM optimises, and the other passes finish the job.

mod atomics;
mod counters;
mod division;
mod entry;
mod grid;
mod maths;
mod offsets;
mod overlap;
mod primitives;
mod registers;
mod spaces;
mod subnormals;
#[cfg(test)]
mod tests;
mod unroll;
mod usage;

use kernmux_abi::json::Remark;
use kernmux_codegen_client::ptx_binary::{self, KernelEntry, Manifest};

pub use self::maths::maths_overrides;
use crate::llvm::{Function, Linkage, Module, Place, TargetMachine};
use crate::options::Options;
use crate::snapshots::Snapshots;
use crate::variant::Variant;

const TRIPLE: &str = "nvptx64-nvidia-cuda";
/// The first half of `-O3`, which stops before partial unrolling.
const SIMPLIFICATION: &str = "thinlto-pre-link<O3>";

/// Compiles the `variants` of a flattened module to PTX for a compute capability.
pub fn compile(
    module: Module,
    capability: u32,
    variants: &[Variant],
    options: &Options,
    snapshots: &mut Snapshots,
) -> Result<(Manifest, String), String> {
    let machine = TargetMachine::new(TRIPLE, &format!("sm_{capability}"), instruction_set(capability))?;
    let (module, kernels) = with_entries(module, capability, variants)?;
    machine.adopt(&module);
    module.run_passes("always-inline,globaldce", None)?;
    let entries = || kernels.iter().map(|kernel| (kernel, module.function(&kernel.symbol).expect("entries are kept")));
    entries().for_each(|(_, function)| primitives::lower(&module, function));
    snapshots.take("specialised", || module.text());

    if !options.unoptimised {
        module.run_passes(SIMPLIFICATION, Some(&machine))?;
        entries().for_each(|(_, function)| unroll::request(function));
        module.run_passes("default<O3>", Some(&machine))?;
    }
    for (kernel, function) in entries() {
        if kernel.local_size.is_some() {
            registers::favour_loads(function);
        }
        if options.flush_subnormals {
            subnormals::flush(function);
        }
        offsets::share_addresses(function);
        counters::lower(function, kernel);
        division::approximate(function);
        atomics::lower(function);
    }
    module.run_passes("function(sroa,early-cse,adce),globaldce", Some(&machine))?;
    snapshots.take("optimised", || module.text());
    module.verify()?;

    let mut text = subnormals::keep_halves(&machine.assembly(module)?);
    for kernel in kernels.iter().filter(|kernel| kernel.starts_early) {
        overlap::add_wait(&mut text, &kernel.symbol).ok_or_else(|| format!("the PTX lacks {}", kernel.symbol))?;
    }
    snapshots.take("assembly", || text.clone());
    Ok((Manifest { version: ptx_binary::FORMAT_VERSION, machine: ptx_binary::machine(capability), kernels }, text))
}

/// The oldest version of PTX that serves, so that old drivers can load it.
fn instruction_set(capability: u32) -> &'static str {
    match capability {
        ..100 => "+ptx80",
        100..120 => "+ptx86",
        _ => "+ptx87",
    }
}

/// `module` in NVIDIA's address spaces, with an entry for each variant.
fn with_entries(module: Module, capability: u32, variants: &[Variant]) -> Result<(Module, Vec<KernelEntry>), String> {
    module.strip_debug_info();
    module.run_passes("function(early-cse,simplifycfg),function-attrs", None)?;
    let kernel = |variant: &Variant| module.function(&variant.signature.name).expect("a variant's kernel is kept");
    let bodies: Vec<_> = variants.iter().map(kernel).collect();
    let usages: Vec<_> = bodies.iter().map(|&body| usage::Usage::of(body)).collect();
    module.kernels().into_iter().enumerate().for_each(make_inlinable);
    // The program's own names may be reserved words of PTX, or ours.
    module.globals().into_iter().enumerate().for_each(|(index, global)| global.set_name(&format!("data.{index}")));

    let (mut text, mut kernels) = (entry::DECLARATIONS.to_owned(), Vec::new());
    for (index, (variant, (body, usage))) in variants.iter().zip(bodies.into_iter().zip(usages)).enumerate() {
        let Variant { name, signature, shape } = variant;
        kernels.push(entry::Entry { index, capability, name, signature, shape, body, usage }.write(&mut text)?);
    }
    let text = spaces::for_nvptx(&(module.text() + &text));
    Ok((Module::parse("kernels", text.as_bytes())?, kernels))
}

fn make_inlinable((index, kernel): (usize, Function)) {
    kernel.use_c_convention();
    kernel.value().set_name(&format!("body.{index}"));
    kernel.value().set_linkage(Linkage::LLVMInternalLinkage);
    kernel.force_inlining();
    // The entry repeats this promise where it is safe.
    (0..kernel.parameters().len()).for_each(|index| kernel.remove_attribute(Place::Parameter(index), "noalias"));
}

/// How a variant will run.
pub fn remark(kernel: &KernelEntry) -> Remark {
    let blocks = match kernel.local_size {
        Some([x, y, z]) => format!("blocks of {x}x{y}x{z} threads"),
        None => "blocks of any size".to_owned(),
    };
    let range = if kernel.takes_geometry { "any range" } else { "one range" };
    let message = format!("one thread for each work-item, in {blocks}, for {range}");
    Remark { kernel: kernel.signature.name.clone(), message, ..Remark::default() }
}
