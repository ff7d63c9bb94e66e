//! The function that the runtime calls, and the manifest's record of it.
//!
//! It unpacks the arguments and calls the work-item loops, which are a function of their own because only a
//! parameter can tell LLVM that a buffer has no alias.

use kernmux_codegen_client::cpu_binary::{KernelEntry, SCRATCH_ALIGNMENT};

use super::Kernel;
use super::frame::{Fields, Frame, Parameter, Reach, Role};
use super::plan::Plan;
use super::processor::Processor;
use super::work_items::{self, Inputs};
use crate::llvm::{Builder, Function, Linkage, Module, Place, Type, Value};
use crate::spir;

pub fn emit(module: &Module, processor: &Processor, kernel: &Kernel, plan: &Plan) -> KernelEntry {
    let (pointer, word) = (Type::pointer(0), Type::int(64));
    let symbol = format!("kernmux.{}", kernel.name);
    let entry = module.add_function(&symbol, Type::function(Type::void(), &[pointer, pointer, pointer, word, word]));
    let [launch, block, scratch, first, end] = processor.tune(entry).parameters().try_into().expect("five parameters");
    let mut unpacker = Unpacker {
        build: Builder::at_end(entry.append_block("entry")),
        block,
        scratch,
        offsets: Vec::new(),
        fields: Fields::default(),
    };

    let mut fixed = kernel.item.locals;
    let fixed_items = fixed_items(kernel, plan);
    let items = fixed.add(kernel.private.bytes() * fixed_items.unwrap_or(0), SCRATCH_ALIGNMENT);
    let (mut frame, mut values) = (Frame::default(), Vec::new());
    for parameter in &kernel.item.frame.parameters {
        values.push(match parameter.role {
            Role::Argument(index) => unpacker.argument(parameter.ty, kernel.item.structs[index]),
            Role::StaticLocal(offset) => unpacker.in_scratch(Value::u64(offset), parameter.ty),
            Role::Items => unpacker.in_scratch(Value::u64(items), parameter.ty),
            _ => continue,
        });
        frame.parameters.push(*parameter);
    }
    let totals =
        if kernel.signature.marker_sites.is_empty() { pointer.zero() } else { unpacker.argument(pointer, None) };
    let loops = define_loops(module, processor, kernel, plan, frame);
    unpacker.build.call(loops, &[values, vec![launch, first, end, totals]].concat());
    unpacker.build.finish();

    KernelEntry {
        name: kernel.name.to_owned(),
        symbol,
        signature: kernel.signature.clone(),
        argument_offsets: unpacker.offsets,
        argument_bytes: unpacker.fields.bytes(),
        local_size: kernel.item.geometry.local,
        tile: kernel.item.geometry.tile(kernel.regions.regions[0].steps),
        width: plan.width as u64,
        lane_dimension: plan.dimension,
        local_memory_bytes: kernel.item.locals.bytes(),
        fixed_bytes: fixed.bytes(),
        item_bytes: if fixed_items.is_some() { 0 } else { kernel.private.bytes() },
    }
}

/// How many work-items have private memory at once, unless the runtime is to tell that from the local size.
fn fixed_items(kernel: &Kernel, plan: &Plan) -> Option<u64> {
    if !kernel.has_barriers() {
        return Some(plan.width as u64);
    }
    let mut extents = kernel.item.geometry.folded?;
    extents[plan.dimension] = extents[plan.dimension].next_multiple_of(plan.width as u64);
    Some(extents.iter().product())
}

/// A function that takes the parameters of `frame`, then the launch, the units and the marker totals.
fn define_loops(module: &Module, processor: &Processor, kernel: &Kernel, plan: &Plan, frame: Frame) -> Function {
    let (pointer, word) = (Type::pointer(0), Type::int(64));
    let types = frame.parameters.iter().map(|parameter| parameter.ty).chain([pointer, word, word, pointer]);
    let function =
        module.add_function(&format!("{}.units", kernel.name), Type::function(Type::void(), &Vec::from_iter(types)));
    processor.tune(function).value().set_linkage(Linkage::LLVMInternalLinkage);
    function.add_attribute(Place::Function, "noinline", 0);
    frame.promise(function, Some(Reach::Exclusive));
    let mut given = function.parameters();
    let [launch, first, end, totals] =
        given.split_off(frame.parameters.len()).try_into().expect("four more parameters");
    let given = frame.parameters.iter().map(|&Parameter { role, .. }| role).zip(given).collect();
    work_items::emit(function, kernel, plan, Inputs { given, launch, first, end, totals });
    function
}

struct Unpacker {
    build: Builder,
    block: Value,
    scratch: Value,
    offsets: Vec<u64>,
    fields: Fields,
}

impl Unpacker {
    fn in_scratch(&self, offset: Value, ty: Type) -> Value {
        self.build.cast_pointer(self.build.offset(self.scratch, offset), ty)
    }

    /// Gives the next argument a place in the block, and reads it from there.
    fn argument(&mut self, ty: Type, structure: Option<Type>) -> Value {
        let size = self.build.block().function().layout().size(structure.unwrap_or(ty));
        let offset = self.fields.add(size, 8);
        self.offsets.push(offset);
        let address = self.build.offset(self.block, Value::u64(offset));
        match structure {
            Some(structure) => {
                let aligned = self.build.variable(structure).aligned(SCRATCH_ALIGNMENT);
                self.build.copy_memory(aligned, address, size, 1);
                aligned
            }
            None if ty.address_space() == Some(spir::LOCAL) => {
                self.in_scratch(self.build.load(Type::int(64), address).aligned(1), ty)
            }
            None => self.build.load(ty, address).aligned(1),
        }
    }
}
