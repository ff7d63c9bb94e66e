//! The loops that run a kernel's regions for every work-item of a range of units.

use indexmap::IndexMap;
use kernmux_codegen_client::cpu_binary::SCRATCH_ALIGNMENT;

use super::Kernel;
use super::frame::Role;
use super::geometry::{GROUPS, UNITS, field};
use super::passes::barriers::FINISHED;
use super::plan::Plan;
use crate::llvm::{Builder, Function, IntPredicate, Opcode, Type, Value};

/// What the function being filled receives.
pub struct Inputs {
    /// The kernel's arguments, its local variables and the start of all private memory.
    pub given: IndexMap<Role, Value>,
    pub launch: Value,
    pub first: Value,
    pub end: Value,
    /// Where the marker counts are to be added.
    pub totals: Value,
}

struct Loops<'a> {
    build: Builder,
    kernel: &'a Kernel<'a>,
    plan: &'a Plan,
    launch: Value,
    /// The dimensions, from the innermost loop outwards.
    order: [usize; 3],
    arguments: IndexMap<Role, Value>,
}

/// Gives `function` its body.
pub fn emit(function: Function, kernel: &Kernel, plan: &Plan, inputs: Inputs) {
    let build = Builder::at_end(function.append_block("entry"));
    let sites = kernel.signature.marker_sites.len();
    let zeroed = |ty: Type| {
        let variable = build.variable(ty).aligned(SCRATCH_ALIGNMENT);
        build.store(ty.zero(), variable);
        variable
    };
    let mut arguments = inputs.given;
    let kept = Type::int(8).array(kernel.regions.kept_bytes);
    arguments.extend([Role::Kept, Role::Keeping].map(|role| (role, build.variable(kept).aligned(SCRATCH_ALIGNMENT))));
    arguments.extend([
        (Role::Counters, zeroed(Type::int(64).array(sites as u64))),
        (Role::Limit, zeroed(Type::int(64))),
        (Role::Width, Value::u64(plan.width as u64)),
    ]);
    let tallies = build.variable(Type::int(8).array(kernel.tallies.fields.bytes())).aligned(SCRATCH_ALIGNMENT);
    kernel.tallies.all.iter().for_each(|tally| tally.clear(&build, tallies));
    arguments.insert(Role::Tallies, tallies);
    let mut order = [0, 1, 2];
    order[..=plan.dimension].rotate_right(1);
    let mut loops = Loops { build, kernel, plan, launch: inputs.launch, order, arguments };
    for parameter in &kernel.item.frame.parameters {
        if let Role::Launch(offset) = parameter.role {
            loops.arguments.insert(parameter.role, loops.launch_field(offset, parameter.ty));
        }
    }
    let [first, end] = loops.own_units([inputs.first, inputs.end]);
    loops.for_each_unit(first, end);
    for tally in &kernel.tallies.all {
        tally.add_to(&loops.build, tallies, loops.arguments[&Role::Argument(tally.argument)]);
    }
    add_counts(&loops.build, loops.arguments[&Role::Counters], inputs.totals, sites);
    loops.build.finish();
}

/// Adds the thread's own marker counters to the launch's.
fn add_counts(build: &Builder, own: Value, totals: Value, sites: usize) {
    for site in 0..sites as u64 {
        let counter = |base| build.element_address(Type::int(64), base, &[Value::u64(site)]);
        build.add_relaxed(counter(totals), build.load(Type::int(64), counter(own)));
    }
}

impl Loops<'_> {
    fn launch_field(&self, offset: usize, ty: Type) -> Value {
        let load = || self.build.load(ty, self.build.offset(self.launch, Value::u64(offset as u64)));
        self.kernel.item.geometry.known(offset).map_or_else(load, Value::u64)
    }

    fn units(&self, dimension: usize) -> Value {
        let geometry = &self.kernel.item.geometry;
        let known = match geometry.tiled {
            true => {
                geometry.extent(dimension).map(|size| size.div_ceil(self.kernel.regions.regions[0].steps[dimension]))
            }
            false => geometry.known(field(GROUPS, dimension)),
        };
        known.map_or_else(|| self.launch_field(field(UNITS, dimension), Type::int(64)), Value::u64)
    }

    fn min(&self, left: Value, right: Value) -> Value {
        self.build.intrinsic("umin", &[left.ty()], &[left, right])
    }

    /// The units that stand for a range of the runtime's. The function returns here if there are none.
    fn own_units(&self, range: [Value; 2]) -> [Value; 2] {
        let counts = self.kernel.item.geometry.folded_units(self.kernel.regions.regions[0].steps);
        let Some([given, own]) = counts.filter(|[given, own]| given != own) else { return range };
        let scale =
            |unit| self.build.binary(Opcode::LLVMUDiv, self.build.mul(unit, Value::u64(own)), Value::u64(given));
        let ([first, end], [some, none]) = (range.map(scale), ["some", "none"].map(|name| self.build.new_block(name)));
        self.build.branch(self.build.compare(IntPredicate::LLVMIntULT, first, end), some, none);
        Builder::at_end(none).finish();
        self.build.move_to(some);
        [first, end]
    }

    /// Units are numbered row by row, so that the inner loop is a plain count.
    fn for_each_unit(&self, first: Value, end: Value) {
        let [across, down, deep] = self.order.map(|dimension| self.units(dimension));
        let divide = |left, right| self.build.binary(Opcode::LLVMUDiv, left, right);
        let one_row = down.as_uint() == Some(1) && deep.as_uint() == Some(1);
        let last_row = self.build.add(divide(self.build.sub(end, Value::u64(1)), across), Value::u64(1));
        let rows = if one_row { [Value::u64(0), Value::u64(1)] } else { [divide(first, across), last_row] };
        self.build.repeat(rows[0], rows[1], |row| {
            let row_start = self.build.mul(row, across);
            let from = self.build.intrinsic("usub.sat", &[first.ty()], &[first, row_start]);
            let to = self.min(self.build.sub(end, row_start), across);
            // These bounds change nothing, but they tell LLVM the ranges of the ids.
            let below = |value, limit| self.min(value, self.build.sub(limit, Value::u64(1)));
            let outer = [self.build.binary(Opcode::LLVMURem, row, down), below(divide(row, down), deep)];
            self.build.repeat(below(from, across), to, |column| {
                let mut unit = [column; 3];
                (unit[self.order[1]], unit[self.order[2]]) = (outer[0], outer[1]);
                self.run_regions(unit);
            });
        });
    }

    fn run_regions(&self, unit: [Value; 3]) {
        let regions = &self.kernel.regions;
        let (blocks, finished) = (
            Vec::from_iter(regions.regions.iter().map(|_| self.build.new_block("region"))),
            self.build.new_block("finished"),
        );
        let block = |number: usize| if number == FINISHED { finished } else { blocks[number] };
        let [kept, keeping] = [Role::Kept, Role::Keeping].map(|role| self.arguments[&role]);
        self.build.jump(blocks[0]);
        for (number, region) in regions.regions.iter().enumerate() {
            self.build.move_to(blocks[number]);
            if region.successors.len() > 1 {
                self.build.store(Value::i32(FINISHED as i32), keeping);
            }
            self.for_each_item(number, unit);
            self.build.copy_memory(kept, keeping, regions.kept_bytes, SCRATCH_ALIGNMENT);
            match region.successors.as_slice() {
                [] => self.build.jump(finished),
                &[only] => self.build.jump(block(only)),
                [lowest, others @ ..] => {
                    let cases: Vec<_> = others.iter().map(|&next| (Value::i32(next as i32), block(next))).collect();
                    self.build.switch(self.build.load(Type::int(32), keeping), block(*lowest), &cases);
                }
            }
        }
        self.build.move_to(finished);
    }

    fn extent(&self, dimension: usize) -> Value {
        let geometry = &self.kernel.item.geometry;
        geometry.extent(dimension).map_or(self.arguments[&Role::Launch(geometry.extent_field(dimension))], Value::u64)
    }

    /// Runs `body` for each `step` ids of a unit along one dimension, giving it the first of them divided by `step`.
    /// It stops at the id that `body` gives back.
    fn for_each_id(&self, dimension: usize, unit: Value, step: u64, body: impl FnOnce(Value) -> Option<Value>) {
        if self.kernel.item.geometry.tiled {
            body(unit);
            return;
        }
        let (one, step) = (Value::u64(1), Value::u64(step));
        let padded = self.build.add(self.extent(dimension), self.build.sub(step, one));
        self.build.repeat_while(Value::u64(0), self.build.binary(Opcode::LLVMUDiv, padded, step), |id| {
            let next = || self.build.mul(self.build.add(id, one), step);
            body(id).map_or(Value::bool(true), |limit| self.build.compare(IntPredicate::LLVMIntULT, next(), limit))
        });
    }

    fn for_each_item(&self, region: usize, unit: [Value; 3]) {
        let ([inner, middle, outer], steps) = (self.order, self.kernel.regions.regions[region].steps);
        self.for_each_id(outer, unit[outer], steps[outer], |plane| {
            self.for_each_id(middle, unit[middle], steps[middle], |row| {
                self.for_each_id(inner, unit[inner], steps[inner], |id| self.call(region, unit, [id, row, plane]));
                None
            });
            None
        });
    }

    /// Calls a region with these ids, from the innermost outwards. Returns the limit that it leaves, if it may.
    fn call(&self, region: usize, unit: [Value; 3], ids: [Value; 3]) -> Option<Value> {
        let (function, frame) = (self.kernel.regions.regions[region].function, &self.kernel.item.frame);
        let steps = self.order.map(|dimension| self.kernel.regions.regions[region].steps[dimension]);
        let mut arguments = self.arguments.clone();
        arguments.extend(self.order.map(Role::Id).into_iter().zip(ids));
        arguments.extend([0, 1, 2].map(|dimension| (Role::Group(dimension), unit[dimension])));
        arguments
            .extend(self.private_memory([0, 1, 2].map(|at| self.build.mul(ids[at], Value::u64(steps[at]))), steps[0]));
        let limit = frame.get(function, Role::Limit).is_used().then_some(arguments[&Role::Limit]);
        limit.inspect(|&limit| _ = self.build.store(Value::u64(u64::MAX), limit));
        self.build.call(function, &Vec::from_iter(frame.parameters.iter().map(|parameter| arguments[&parameter.role])));
        limit.map(|limit| self.build.read(limit))
    }

    /// Without barriers, all work-items take turns with one block. With them, each row has its own blocks.
    fn private_memory(&self, [id, row, plane]: [Value; 3], step: u64) -> [(Role, Value); 2] {
        let (all, width) = (self.arguments[&Role::Items], Value::u64(self.plan.width as u64));
        if !self.kernel.has_barriers() {
            return [(Role::Items, all), (Role::Lane, Value::u64(0))];
        }
        let remainder = |value| self.build.binary(Opcode::LLVMURem, value, width);
        let lane = if step > 1 { Value::u64(0) } else { remainder(id) };
        let rounded_up = self.build.add(self.extent(self.order[0]), self.build.sub(width, Value::u64(1)));
        let row_length = self.build.sub(rounded_up, remainder(rounded_up));
        let rows_before = self.build.add(self.build.mul(plane, self.extent(self.order[1])), row);
        let items_before = self.build.add(self.build.mul(rows_before, row_length), self.build.sub(id, lane));
        let block = self.build.offset(all, self.build.mul(items_before, Value::u64(self.kernel.private.bytes())));
        [(Role::Items, block), (Role::Lane, lane)]
    }
}
