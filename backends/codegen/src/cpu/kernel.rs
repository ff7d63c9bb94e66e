//! One variant of a kernel on its way through the passes.

use kernmux_abi::json::Signature;

use super::frame::{Fields, Reach, Role};
use super::passes::barriers::{self, Region, Regions};
use super::passes::jam::{Jam, Rows};
use super::passes::specialise::{Item, specialise};
use super::passes::tallies::{self, Tallies};
use super::passes::{
    assumptions, block_moves, columns, counters, fold, idle_items, inductions, interior, merge_accesses, merge_exits,
    private_memory, ragged_loops, reciprocal_roots, rematerialise, tail_guard, wrapping_indices,
};
use super::pipelines;
use super::plan::Plan;
use super::processor::Processor;
use super::vectorise::vectorise;
use crate::analysis::{CANONICAL_FORM, Divergence, Linear, Spread};
use crate::llvm::{Builder, Function, Module, Opcode, Value};
use crate::primitive::BARRIER;
use crate::variant::Variant;

pub struct Kernel<'a> {
    /// What the runtime asks for it by.
    pub name: &'a str,
    pub signature: &'a Signature,
    pub item: Item,
    pub regions: Regions,
    /// The private memory of one work-item.
    pub private: Fields,
    pub tallies: Tallies,
}

/// What the steps share.
pub struct Workshop<'a> {
    pub module: &'a Module,
    pub processor: &'a Processor,
    pub optimise: bool,
}

impl Workshop<'_> {
    fn run(&self, function: Function, pipeline: &str) -> Result<(), String> {
        function.run_passes(pipeline, Some(&self.processor.machine))
    }

    fn simplify(&self, function: Function, pipeline: &str) -> Result<(), String> {
        self.run(function, if self.optimise { pipeline } else { pipelines::ESSENTIAL })
    }

    /// Optimises the whole module. With `loops_on_lanes`, LLVM vectorises what it can of the scalar regions.
    pub fn finish(&self, loops_on_lanes: bool) -> Result<(), String> {
        let run = |pipeline: &str| self.module.run_passes(pipeline, Some(&self.processor.machine));
        run(&pipelines::join(self.optimise))?;
        if self.optimise && loops_on_lanes {
            self.module.definitions().into_iter().for_each(wrapping_indices::keep_scalar);
            run(pipelines::LOOPS_ON_LANES)?;
        }
        if self.optimise { run(pipelines::TIDY) } else { Ok(()) }
    }
}

/// Makes an id count whole vectors. That it is a multiple of `width` settles many of the vectoriser's tests.
fn count_in_vectors(function: Function, parameter: Value, width: u64) {
    let id = Builder::at_start(function.entry()).mul(parameter, Value::u64(width)).without_wrap(true, true);
    parameter.replace_uses(id);
    id.set_operand(0, parameter);
}

impl<'a> Kernel<'a> {
    /// Specialises a kernel, and simplifies it as the program of one work-item.
    pub fn new(shop: &Workshop, variant: &'a Variant) -> Result<Kernel<'a>, String> {
        let Variant { name, signature, shape } = variant;
        let source =
            shop.module.function(&signature.name).ok_or_else(|| format!("there is no kernel `{}`", signature.name))?;
        let mut item = specialise(shop.module, source, signature, shape);
        let function = shop.processor.tune(item.function);
        // A marker count must mean the same work in every build.
        if shop.optimise && signature.marker_sites.is_empty() && item.geometry.foldable_extents().is_some() {
            shop.run(function, pipelines::CONSTANTS)?;
            fold::fold(&mut item);
        }
        // LLVM would take it that a barrier cannot touch what an exclusive parameter points at.
        if !function.instructions().iter().any(|instruction| instruction.calls(BARRIER)) {
            item.frame.promise(function, Some(Reach::Exclusive));
        }
        shop.simplify(function, pipelines::ITEM)?;
        // Unrolling a loop can fix the bounds of the one inside it, and with them every index of a private array.
        if function.instructions().iter().any(|instruction| instruction.is(Opcode::LLVMAlloca)) {
            shop.simplify(function, pipelines::ITEM)?;
        }
        if shop.optimise && inductions::count_rounds(function) | merge_exits::merge(function) {
            shop.run(function, pipelines::RESHAPED)?;
        }
        let tallies = if shop.optimise { tallies::privatise(function, &item.frame, shape) } else { Tallies::default() };
        if !tallies.all.is_empty() {
            shop.simplify(function, pipelines::TALLIES)?;
        }
        let regions = Regions::whole(function);
        Ok(Kernel { name, signature, item, regions, private: Fields::default(), tallies })
    }

    pub fn has_barriers(&self) -> bool {
        self.regions.regions.len() > 1
    }

    /// Lays out private memory, and cuts the kernel at its barriers.
    pub fn form_regions(&mut self, shop: &Workshop) -> Result<(), String> {
        let (function, frame) = (self.item.function, &self.item.frame);
        crate::markers::insert_back_end(function);
        assumptions::remove(function);
        block_moves::expand(function);
        counters::lower(function, frame);
        private_memory::relocate(function, frame, &mut self.private);
        shop.run(function, &format!("dce,{CANONICAL_FORM}"))?;
        let resumptions = barriers::isolate(function);
        if resumptions.is_empty() {
            return Ok(());
        }
        let differing = [Role::Id(0), Role::Id(1), Role::Id(2), Role::Lane, Role::Items];
        let seeds = differing.map(|role| (frame.get(function, role), Spread::Varying));
        rematerialise::rematerialise(function, &resumptions, &Divergence::of(function, &seeds)?);
        shop.run(function, "dce")?;
        self.regions = barriers::split(
            shop.module,
            function,
            frame,
            &resumptions,
            &Divergence::of(function, &seeds)?,
            &mut self.private,
        );
        function.erase();
        for region in &self.regions.regions {
            self.promise_memory(shop.processor.tune(region.function));
            self.item.promise_ranges(region.function, region.steps);
            shop.simplify(region.function, pipelines::REGION)?;
            shop.run(region.function, CANONICAL_FORM)?;
        }
        Ok(())
    }

    /// Tells LLVM what is known of the memory that a region's parameters reach.
    fn promise_memory(&self, region: Function) {
        let least = if self.regions.saves_pointers { Reach::Constant } else { Reach::Exclusive };
        self.item.frame.promise(region, Some(least));
    }

    /// How a region's values differ between work-items that are neighbours along `dimension`.
    pub fn across_lanes(&self, region: Function, dimension: usize) -> Result<Divergence, String> {
        let counting = [Role::Id(dimension), Role::Lane];
        Divergence::of(
            region,
            &counting.map(|role| (self.item.frame.get(region, role), Spread::Linear(Linear::exact(1)))),
        )
    }

    fn merge_accesses(&self, shop: &Workshop, region: Function, dimension: usize) -> Result<(), String> {
        let mut lanes = self.across_lanes(region, dimension)?;
        if merge_accesses::mark_row_walks(&lanes, region.layout()) {
            shop.run(region, &format!("{},{CANONICAL_FORM}", pipelines::UNROLL))?;
            lanes = self.across_lanes(region, dimension)?;
        }
        merge_accesses::merge(&lanes, region.layout(), &|pointer| region.is_exclusive(pointer));
        Ok(())
    }

    /// Carries out the plan. Afterwards each region runs as many work-items as the plan says.
    pub fn vectorise(&mut self, shop: &Workshop, plan: &Plan) -> Result<(), String> {
        let frame = &self.item.frame;
        for number in 0..self.regions.regions.len() {
            let function = self.regions.regions[number].function;
            frame.get(function, Role::Width).replace_uses(Value::u64(plan.width as u64));
            if self.has_barriers() && shop.optimise {
                idle_items::leave_limit(function, frame, plan.dimension, &self.across_lanes(function, plan.dimension)?);
            }
            if plan.vectorised[number] {
                self.regions.regions[number] = self.on_lanes(shop, plan, self.regions.regions[number].clone())?;
            } else if shop.optimise {
                ragged_loops::keep_rolled(&self.across_lanes(function, plan.dimension)?);
            }
            // The loops around it will make the same promises, for longer.
            frame.promise(self.regions.regions[number].function, None);
        }
        Ok(())
    }

    /// The vector form of a region, which takes the place of the scalar one.
    fn on_lanes(&self, shop: &Workshop, plan: &Plan, mut region: Region) -> Result<Region, String> {
        let (frame, geometry, scalar) = (&self.item.frame, &self.item.geometry, region.function);
        let (id, width) = (Role::Id(plan.dimension), plan.width as u64);
        self.merge_accesses(shop, scalar, plan.dimension)?;
        let extent = geometry.extent(plan.dimension);
        if !extent.is_some_and(|extent| extent.is_multiple_of(width)) {
            let given = frame.get(scalar, Role::Launch(geometry.extent_field(plan.dimension)));
            tail_guard::insert(scalar, frame.get(scalar, id), extent.map_or(given, Value::u64));
            shop.run(scalar, CANONICAL_FORM)?;
        }

        let vector = shop.processor.tune(frame.declare(shop.module, &format!("{}.x{width}", scalar.name())));
        let lanes = self.across_lanes(scalar, plan.dimension)?;
        let is_own = |access| frame.is_own_element(access, &lanes);
        vectorise(scalar, vector, &lanes, plan.width, shop.processor.simd, &is_own);
        scalar.erase();
        (region.function, region.steps[plan.dimension]) = (vector, width);

        self.item.promise_ranges(vector, region.steps);
        count_in_vectors(vector, frame.get(vector, id), width);
        frame.get(vector, Role::Lane).replace_uses(Value::u64(0));
        shop.run(vector, pipelines::VECTOR)?;
        if shop.processor.simd.register_bits == reciprocal_roots::REGISTER_BITS {
            reciprocal_roots::estimate(vector);
        }
        Ok(region)
    }

    /// Whether a region runs several rows at once, if the rows lie along `dimension`.
    pub fn is_jammed(&self, region: usize, dimension: usize) -> bool {
        (0..3).any(|other| other != dimension && self.regions.regions[region].steps[other] > 1)
    }

    fn jammed(
        &self,
        shop: &Workshop,
        number: usize,
        dimension: usize,
        jam: &Jam,
        tidy: &str,
    ) -> Result<Region, String> {
        let (frame, mut region) = (&self.item.frame, self.regions.regions[number].clone());
        let name = format!("{}x{}", region.function.name(), jam.count);
        region.function = shop.processor.tune(frame.declare(shop.module, &name));
        region.steps[dimension] = jam.count;
        jam.emit(region.function);
        self.item.promise_ranges(region.function, region.steps);
        shop.run(region.function, tidy)?;
        Ok(region)
    }

    /// Has each region that transposes run several rows at once.
    pub fn jam_columns(&mut self, shop: &Workshop) -> Result<(), String> {
        let (frame, geometry) = (&self.item.frame, &self.item.geometry);
        let has_rows = shop.optimise && self.private.bytes() == 0 && geometry.extent(0) > Some(1);
        let Some(extent) = geometry.extent(1).filter(|&extent| has_rows && extent > 1) else { return Ok(()) };
        for number in 0..self.regions.regions.len() {
            let function = self.regions.regions[number].function;
            let (id, items) = (frame.get(function, Role::Id(1)), frame.get(function, Role::Items));
            let (across, down) = (self.across_lanes(function, 0)?, self.across_lanes(function, 1)?);
            if let Some(jam) = columns::jam(function, Rows { id, extent, items, row_bytes: 0 }, &across, &down) {
                let region = self.jammed(shop, number, 1, &jam, &format!("{},{CANONICAL_FORM}", pipelines::REGION))?;
                self.promise_memory(region.function);
                self.regions.regions[number] = region;
            }
        }
        Ok(())
    }

    /// Has each vectorised region run several rows at once, if that saves loads, and notes so in the plan.
    pub fn jam_rows(&mut self, shop: &Workshop, plan: &mut Plan) -> Result<(), String> {
        let (frame, geometry) = (&self.item.frame, &self.item.geometry);
        let extents = (0..3).filter_map(|dimension| Some((dimension, geometry.extent(dimension)?)));
        let mut others: Vec<_> = extents.filter(|&(other, extent)| other != plan.dimension && extent > 1).collect();
        // Rows that run together need private memory of their own, which only those of a kernel with barriers have.
        let row_bytes = match geometry.extent(plan.dimension).filter(|_| self.has_barriers()) {
            Some(extent) if others.len() == 1 => extent.next_multiple_of(plan.width as u64) * self.private.bytes(),
            _ => 0,
        };
        others.retain(|_| row_bytes > 0 || self.private.bytes() == 0);
        for number in (0..plan.vectorised.len()).filter(|&number| plan.vectorised[number] && !others.is_empty()) {
            let function = self.regions.regions[number].function;
            // Each row would have a limit of its own.
            if frame.get(function, Role::Limit).is_used() || self.is_jammed(number, plan.dimension) {
                continue;
            }
            shop.run(function, CANONICAL_FORM)?;
            let consider = |&(dimension, extent): &(usize, u64)| {
                let (id, items) = (frame.get(function, Role::Id(dimension)), frame.get(function, Role::Items));
                let jam = Jam::for_shared_loads(function, Rows { id, extent, items, row_bytes }, shop.processor.simd)?;
                Some((dimension, jam))
            };
            let Some((dimension, jam)) = others.iter().filter_map(consider).max_by_key(|(_, jam)| jam.saving) else {
                continue;
            };
            self.regions.regions[number] = self.jammed(shop, number, dimension, &jam, pipelines::VECTOR)?;
            let note = format!(", {} rows of dimension {dimension} at once", jam.count);
            if !plan.remark.message.contains(&note) {
                plan.remark.message += &note;
            }
        }
        Ok(())
    }

    pub fn separate_interior(&self, shop: &Workshop, plan: &Plan) -> Result<(), String> {
        let vectorised = self.regions.regions.iter().zip(&plan.vectorised).filter(|(_, vectorised)| **vectorised);
        let mut changed =
            vectorised.map(|(region, _)| region.function).filter(|&function| interior::separate(function));
        changed.try_for_each(|function| shop.run(function, pipelines::INTERIOR))
    }
}
