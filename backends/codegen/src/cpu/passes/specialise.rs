//! Turns a kernel into a function of one work-item, with everything that its launch shape fixes made constant.
//!
//! The work-item's ids, the launch's sizes and its local variables become parameters of a [`Frame`].

use indexmap::IndexMap;
use kernmux_abi::json::{ArgumentFact, Shape, Signature};
use kernmux_codegen_client::cpu_binary::{MAX_WORK_GROUP_SIZE, SCRATCH_ALIGNMENT};

use super::copy::copy_blocks;
use crate::cpu::CACHE_LINE;
use crate::cpu::frame::{Fields, Frame, Reach, Role};
use crate::cpu::geometry::{DIMENSIONS, GLOBAL, GROUPS, Geometry, LOCAL, OFFSET, PRINT, field};
use crate::llvm::{Builder, Function, Layout, Module, Opcode, Place, Type, Value};
use crate::{primitive, spir};

/// The result of the pass.
pub struct Item {
    pub function: Function,
    pub frame: Frame,
    pub geometry: Geometry,
    /// The static local variables, at the start of scratch memory.
    pub locals: Fields,
    /// For each argument that is a struct, its type.
    pub structs: Vec<Option<Type>>,
}

pub fn specialise(module: &Module, kernel: Function, signature: &Signature, shape: &Shape) -> Item {
    let (layout, instructions) = (module.layout(), kernel.instructions());
    let structs: Vec<_> = (0..kernel.parameters().len()).map(|index| kernel.by_value_type(index)).collect();
    let mut frame = argument_frame(kernel, shape, !instructions.iter().any(|&instruction| synchronises(instruction)));
    let mut locals = Fields::default();
    let variables = place_local_variables(&instructions, layout, &mut locals);
    variables.iter().for_each(|&(global, role)| frame.add(role, global.ty(), Reach::Exclusive));
    let sees_groups = frame.parameters.iter().any(|parameter| parameter.ty.address_space() == Some(spir::LOCAL))
        || instructions.iter().any(|call| {
            [primitive::BARRIER, primitive::LOCAL_ID, primitive::GROUP_ID].iter().any(|name| call.calls(name))
        });
    let geometry = Geometry::new(signature, shape, !sees_groups);
    add_work_item_roles(&mut frame);

    let function = frame.declare(module, &format!("{}.item", signature.name));
    let build = Builder::at_end(function.append_block("entry"));
    let mut outside: IndexMap<Value, Value> =
        variables.iter().map(|&(global, role)| (global, frame.get(function, role))).collect();
    for (index, parameter) in kernel.parameters().into_iter().enumerate() {
        let passed = frame.get(function, Role::Argument(index));
        outside.insert(parameter, argument(&build, module, passed, structs[index], shape.argument(index)));
    }
    let copies =
        copy_blocks(&kernel.entry().reachable(|_| true), function, |value| rebuild(&build, value, &mut outside));
    let body = copies[&kernel.entry().value()].as_block();
    build.take_variables(body);
    build.jump(body);

    let item = Item { function, frame, geometry, locals, structs };
    function.instructions().into_iter().for_each(|instruction| item.lower_query(instruction));
    item.promise_ranges(function, [1; 3]);
    item
}

/// Whether an instruction can let a work-item see what another thread has just written.
fn synchronises(instruction: Value) -> bool {
    let is_local = instruction.address().is_some_and(|address| address.ty().address_space() == Some(spir::LOCAL));
    instruction.is_atomic() && !is_local && !instruction.is_blind_update()
}

fn argument_frame(kernel: Function, shape: &Shape, self_contained: bool) -> Frame {
    let mut frame = Frame::default();
    for (index, parameter) in kernel.parameters().into_iter().enumerate() {
        let is_struct = kernel.by_value_type(index).is_some();
        let alone = matches!(shape.argument(index), ArgumentFact::Buffer { exclusive: true, .. })
            || kernel.has_attribute(Place::Parameter(index), "noalias");
        let exclusive =
            parameter.ty().address_space().is_some_and(|space| space == spir::LOCAL || (alone && self_contained));
        let reach = match () {
            () if is_struct => Reach::Constant,
            () if exclusive => Reach::Exclusive,
            () => Reach::Any,
        };
        frame.add(Role::Argument(index), parameter.ty(), reach);
    }
    frame
}

fn add_work_item_roles(frame: &mut Frame) {
    let sizes =
        [GLOBAL, LOCAL, OFFSET, GROUPS].map(|array| [0, 1, 2].map(|dimension| Role::Launch(field(array, dimension))));
    let ids =
        [[0, 1, 2].map(Role::Group), [0, 1, 2].map(Role::Id), [Role::Launch(DIMENSIONS), Role::Lane, Role::Width]];
    sizes.into_iter().chain(ids).flatten().for_each(|role| frame.add(role, Type::int(64), Reach::Any));
    frame.add(Role::Launch(PRINT), Type::pointer(0), Reach::Any);
    for role in [Role::Items, Role::Kept, Role::Keeping, Role::Limit, Role::Tallies, Role::Counters] {
        frame.add(role, Type::pointer(0), if role == Role::Kept { Reach::Constant } else { Reach::Exclusive });
    }
}

/// The operands of a constant that is made of others.
fn parts(value: Value) -> Vec<Value> {
    if value.is_constant() && (value.opcode().is_some() || value.ty().members().is_some()) {
        value.operands()
    } else {
        Vec::new()
    }
}

/// Gives each local variable a place among `locals`, and the role of the parameter that will point there.
fn place_local_variables(instructions: &[Value], layout: Layout, locals: &mut Fields) -> Vec<(Value, Role)> {
    let place = |global: Value| {
        let (ty, size) = (global.global_type(), layout.size(global.global_type()));
        let alignment = if size >= CACHE_LINE { CACHE_LINE } else { layout.alignment(ty) }.max(global.alignment());
        (global, Role::StaticLocal(locals.add(size.max(1), alignment.min(SCRATCH_ALIGNMENT))))
    };
    local_variables(instructions).into_iter().map(place).collect()
}

fn local_variables(instructions: &[Value]) -> Vec<Value> {
    let mut found = Vec::new();
    let mut pending: Vec<Value> = instructions.iter().rev().flat_map(|instruction| instruction.operands()).collect();
    while let Some(value) = pending.pop() {
        if value.is_global_variable() && value.ty().address_space() == Some(spir::LOCAL) && !found.contains(&value) {
            found.push(value);
        }
        pending.extend(parts(value));
    }
    found
}

/// Translates an operand. A constant that mentions a local variable is no longer constant, and becomes instructions.
fn rebuild(build: &Builder, value: Value, known: &mut IndexMap<Value, Value>) -> Value {
    if let Some(&translated) = known.get(&value) {
        return translated;
    }
    let new: Vec<Value> = parts(value).into_iter().map(|part| rebuild(build, part, known)).collect();
    let rebuilt = match value.opcode() {
        _ if new == parts(value) => value,
        Some(Opcode::LLVMGetElementPtr) => build.element_address(value.source_type(), new[0], &new[1..]),
        Some(opcode) if new.len() == 1 => build.cast(opcode, new[0], value.ty()),
        Some(opcode) => build.binary(opcode, new[0], new[1]),
        None => {
            new.iter().enumerate().fold(value.ty().poison(), |whole, (at, &part)| build.with_member(whole, at, part))
        }
    };
    known.insert(value, rebuilt);
    rebuilt
}

/// What the kernel's body gets for one parameter.
fn argument(build: &Builder, module: &Module, passed: Value, structure: Option<Type>, fact: &ArgumentFact) -> Value {
    let layout = module.layout();
    let bytes = match fact {
        ArgumentFact::Null if passed.ty().address_space().is_some() => return passed.ty().zero(),
        ArgumentFact::Value { bytes } if bytes.len() as u64 == layout.size(structure.unwrap_or(passed.ty())) => {
            Some(bytes)
        }
        _ => None,
    };
    let Some(structure) = structure else {
        return bytes.and_then(|bytes| constant(build, layout, passed.ty(), bytes)).unwrap_or(passed);
    };
    // Each work-item may change its own copy. LLVM drops the copy if none does.
    let source =
        bytes.map_or(passed, |bytes| module.add_private_constant(Value::bytes(bytes)).aligned(SCRATCH_ALIGNMENT));
    let own = build.variable(structure).aligned(SCRATCH_ALIGNMENT);
    build.copy_memory(own, source, layout.size(structure), SCRATCH_ALIGNMENT);
    own
}

/// The number or vector of type `ty` that has these bytes.
fn constant(build: &Builder, layout: Layout, ty: Type, bytes: &[u8]) -> Option<Value> {
    let is_number = |element: &Type| element.is_float() || element.int_bits().is_some_and(|bits| bits <= 64);
    let element = Some(ty.element()).filter(is_number)?;
    let bits = Type::int(layout.bits(element) as u32);
    let number = |bytes: &[u8]| {
        let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte));
        build.cast(Opcode::LLVMBitCast, bits.constant(value), element)
    };
    Some(build.compose(ty, &mut bytes.chunks(layout.size(element) as usize).map(number)))
}

impl Item {
    /// A field of the launch.
    fn launch(&self, offset: usize) -> Value {
        self.geometry.known(offset).map_or_else(|| self.frame.get(self.function, Role::Launch(offset)), Value::u64)
    }

    fn lower_query(&self, call: Value) {
        let Some(name) = call.callee().map(Function::name) else { return };
        let build = Builder::before(call);
        let dimension = call.arguments().first().and_then(|first| first.as_uint()).unwrap_or(0) as usize;
        let size = |array| self.launch(field(array, dimension));
        let counter = |role, limit| if limit == Some(1) { Value::u64(0) } else { self.frame.get(self.function, role) };
        let id = || counter(Role::Id(dimension), self.geometry.extent(dimension));
        let group = || counter(Role::Group(dimension), self.geometry.known(field(GROUPS, dimension)));
        let add = |left, right| build.add(left, right).without_wrap(false, true);
        let lowered = match name.as_str() {
            primitive::LOCAL_ID => id(),
            primitive::GROUP_ID => group(),
            primitive::GLOBAL_ID if self.geometry.tiled => add(id(), size(OFFSET)),
            primitive::GLOBAL_ID => {
                add(add(build.mul(group(), size(LOCAL)).without_wrap(false, true), id()), size(OFFSET))
            }
            primitive::GLOBAL_SIZE => size(GLOBAL),
            primitive::LOCAL_SIZE => size(LOCAL),
            primitive::NUM_GROUPS => size(GROUPS),
            primitive::GLOBAL_OFFSET => size(OFFSET),
            primitive::WORK_DIM => build.resize(self.launch(DIMENSIONS), call.ty(), false),
            primitive::PRINT => {
                let plain = call.arguments().into_iter().map(|pointer| build.cast_pointer(pointer, Type::pointer(0)));
                let ty = Type::function(call.ty(), &[Type::pointer(0); 2]);
                build.call_pointer(ty, self.frame.get(self.function, Role::Launch(PRINT)), &Vec::from_iter(plain))
            }
            _ => return,
        };
        call.replace_uses(lowered);
        call.erase();
    }

    /// Tells LLVM the bounds of the ids, which is what lets it see that `int i = get_global_id(0)` loses nothing.
    /// The ids count in `steps`.
    pub fn promise_ranges(&self, function: Function, steps: [u64; 3]) {
        for (dimension, step) in steps.into_iter().enumerate() {
            let groups = self.geometry.known(field(GROUPS, dimension)).unwrap_or(1 << 63);
            let limits = [
                (Role::Id(dimension), self.geometry.id_limit(dimension).div_ceil(step)),
                (Role::Group(dimension), groups),
                (Role::Launch(field(LOCAL, dimension)), MAX_WORK_GROUP_SIZE + 1),
            ];
            limits.into_iter().for_each(|(role, end)| function.set_range(self.frame.index(role), end.max(1)));
        }
        for index in 0..self.frame.parameters.len() {
            function.add_attribute(Place::Parameter(index), "noundef", 0);
        }
    }
}
