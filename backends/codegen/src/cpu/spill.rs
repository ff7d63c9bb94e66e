//! Reaches single lanes of vectors through the stack, since a load is cheaper than an extraction.
//!
//! An address is not spilled as 64-bit pointers, but as the narrow indices that it is computed from.

use indexmap::IndexMap;

use crate::llvm::{Builder, Opcode, Type, Value};

const ALIGNMENT: u64 = 32;
/// The most steps of an address that each lane repeats. A pointer that walks on has a longer chain at every step.
const MOST_STEPS: usize = 3;

/// The vectors that are on the stack, and the variables that are free for more.
#[derive(Default)]
pub struct Spills {
    held: IndexMap<Value, Value>,
    taken: Vec<Value>,
    free: Vec<Value>,
}

impl Spills {
    /// A variable that holds `vector`, and that the caller may change.
    pub fn variable(&mut self, build: &Builder, vector: Value) -> Value {
        let ty = vector.ty().element().stored().vector(vector.length());
        let free = self.free.iter().position(|variable| variable.allocated_type() == ty);
        let variable = free.map_or_else(|| build.variable(ty).aligned(ALIGNMENT), |at| self.free.swap_remove(at));
        build.store(build.fit(vector, ty), variable).aligned(ALIGNMENT);
        self.taken.push(variable);
        variable
    }

    /// Makes ready to give any lane of `value`.
    pub fn add(&mut self, build: &Builder, value: Value) {
        for source in sources(value, MOST_STEPS) {
            if !self.held.contains_key(&source) {
                let variable = self.variable(build, source);
                self.held.insert(source, variable);
            }
        }
    }

    /// The same, but the lanes outside `mask`, which is not empty, repeat one that is in it.
    pub fn add_active(&mut self, build: &Builder, value: Value, mask: Value) {
        let bits = build.mask_bits(mask);
        let first = build.fit(build.intrinsic("cttz", &[bits.ty()], &[bits, Value::bool(true)]), Type::int(64));
        self.add(build, value);
        for source in sources(value, MOST_STEPS) {
            let stand_in = build.splat(self.held_lane(build, source, first), source.length());
            build.store(build.select(mask, source, stand_in), self.held[&source]).aligned(ALIGNMENT);
        }
    }

    /// One lane of a value that was added.
    pub fn lane(&self, build: &Builder, value: Value, lane: Value) -> Value {
        one_lane(build, value, MOST_STEPS, &|source| self.held_lane(build, source, lane))
    }

    fn held_lane(&self, build: &Builder, source: Value, lane: Value) -> Value {
        let variable = self.held[&source];
        let load = build.load(variable.allocated_type().element(), lane_address(build, variable, lane));
        // Were it not volatile, LLVM would turn it into an extraction.
        build.fit(load.volatile(), source.ty().element())
    }

    /// Lets later code use the variables again.
    pub fn release(&mut self) {
        self.held.clear();
        self.free.append(&mut self.taken);
    }
}

/// Where a lane is in one of the variables.
pub fn lane_address(build: &Builder, variable: Value, lane: Value) -> Value {
    build.element_address(variable.allocated_type().element(), variable, &[lane])
}

/// All lanes of one of the variables.
pub fn reload(build: &Builder, variable: Value) -> Value {
    build.read(variable).aligned(ALIGNMENT)
}

/// One lane of `value`, with no use of the stack.
pub fn lane_by_extraction(build: &Builder, value: Value, lane: usize) -> Value {
    one_lane(build, value, MOST_STEPS, &|source| build.member(source, lane))
}

/// Whether each lane of `value` follows from scalars and constants alone.
pub fn has_known_lanes(value: Value) -> bool {
    sources(value, MOST_STEPS).iter().all(|source| source.is_constant())
}

/// `pick` gives the lane of each of the value's sources.
fn one_lane(build: &Builder, value: Value, steps: usize, pick: &dyn Fn(Value) -> Value) -> Value {
    if let Some(scalar) = same_in_all_lanes(value) {
        return scalar;
    }
    if steps == 0 || !folds_into_address(value) {
        return pick(value);
    }
    let parts = Vec::from_iter(value.operands().into_iter().map(|operand| one_lane(build, operand, steps - 1, pick)));
    match value.opcode().expect("an instruction") {
        Opcode::LLVMGetElementPtr => build.element_address(value.source_type(), parts[0], &parts[1..]),
        extension => build.cast(extension, parts[0], value.ty().element()),
    }
}

fn same_in_all_lanes(value: Value) -> Option<Value> {
    if value.ty().vector_length().is_none() { Some(value) } else { value.splatted() }
}

/// Whether an instruction costs little when it is part of an address.
fn folds_into_address(value: Value) -> bool {
    let extends = value.is(Opcode::LLVMSExt) || value.is(Opcode::LLVMZExt);
    value.is_instruction()
        && (value.is(Opcode::LLVMGetElementPtr)
            || (extends && value.operand(0).ty().element().int_bits().is_some_and(|bits| [8, 16, 32].contains(&bits))))
}

/// The vectors from which the lanes of `value` are cheaply computed.
fn sources(value: Value, steps: usize) -> Vec<Value> {
    match same_in_all_lanes(value) {
        Some(_) => Vec::new(),
        None if steps > 0 && folds_into_address(value) => {
            value.operands().into_iter().flat_map(|operand| sources(operand, steps - 1)).collect()
        }
        None => vec![value],
    }
}
