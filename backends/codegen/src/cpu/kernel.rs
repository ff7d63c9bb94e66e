//! One variant of a kernel on its way through the passes.

use kernmux_abi::json::{Shape, Signature};

use super::analysis::{CANONICAL_FORM, Divergence, Linear, Spread};
use super::frame::{Fields, Role};
use super::passes::barriers::{self, Region, Regions};
use super::passes::jam::Jam;
use super::passes::specialise::{Item, specialise};
use super::passes::{
    block_moves, counters, local_atomics, merge_accesses, private_memory, reciprocal_roots, rematerialise, tail_guard,
};
use super::plan::Plan;
use super::processor::Processor;
use super::vectorise::vectorise;
use super::{BARRIER, pipelines};
use crate::llvm::{Builder, Function, Module, Value};

pub struct Kernel<'a> {
    /// What the runtime asks for it by.
    pub name: String,
    pub signature: &'a Signature,
    pub item: Item,
    pub regions: Regions,
    /// The private memory of one work-item.
    pub private: Fields,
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
}

fn analyse(function: Function, seeds: &[(Value, Spread)]) -> Result<Divergence, String> {
    Divergence::of(function, seeds)
        .ok_or_else(|| format!("the loops of `{}` could not be put in order", function.name()))
}

/// Makes the id at `index` count whole vectors. That it is a multiple of `width` settles many of the vectoriser's tests.
fn count_in_vectors(function: Function, index: usize, limit: u64, width: u64) {
    let parameter = function.parameters()[index];
    let id = Builder::at_start(function.entry()).mul(parameter, Value::u64(width)).without_wrap(true, true);
    parameter.replace_uses(id);
    id.set_operand(0, parameter);
    function.set_range(index, limit.div_ceil(width));
}

impl<'a> Kernel<'a> {
    /// Specialises a kernel, and simplifies it as the program of one work-item.
    pub fn new(shop: &Workshop, name: String, signature: &'a Signature, shape: &Shape) -> Result<Kernel<'a>, String> {
        let source =
            shop.module.function(&signature.name).ok_or_else(|| format!("there is no kernel `{}`", signature.name))?;
        let item = specialise(shop.module, source, signature, shape);
        let function = shop.processor.tune(item.function);
        // LLVM would take it that a barrier cannot touch what an exclusive parameter points at.
        if !function.instructions().iter().any(|instruction| instruction.calls(BARRIER)) {
            item.frame.promise(function, |_| true);
        }
        shop.simplify(function, pipelines::ITEM)?;
        let regions = Regions {
            regions: vec![Region { function, successors: Vec::new() }],
            kept_bytes: 4,
            saves_pointers: false,
        };
        Ok(Kernel { name, signature, item, regions, private: Fields::default() })
    }

    pub fn has_barriers(&self) -> bool {
        self.regions.regions.len() > 1
    }

    /// Lays out private memory, and cuts the kernel at its barriers.
    pub fn form_regions(&mut self, shop: &Workshop) -> Result<(), String> {
        let (function, frame) = (self.item.function, &self.item.frame);
        crate::markers::insert_back_end(function);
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
        rematerialise::rematerialise(function, &resumptions, &analyse(function, &seeds)?);
        shop.run(function, "dce")?;
        self.regions =
            barriers::split(shop.module, function, frame, &resumptions, &analyse(function, &seeds)?, &mut self.private);
        function.erase();
        for region in &self.regions.regions {
            frame.promise(shop.processor.tune(region.function), |parameter| {
                !self.regions.saves_pointers || parameter.constant
            });
            self.item.promise_ranges(region.function);
            shop.simplify(region.function, pipelines::REGION)?;
            shop.run(region.function, CANONICAL_FORM)?;
        }
        Ok(())
    }

    /// How a region's values differ between work-items that are neighbours along `dimension`.
    pub fn across_lanes(&self, region: Function, dimension: usize) -> Result<Divergence, String> {
        let counting = [Role::Id(dimension), Role::Lane];
        analyse(region, &counting.map(|role| (self.item.frame.get(region, role), Spread::Linear(Linear::exact(1)))))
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
        let (frame, geometry) = (&self.item.frame, &self.item.geometry);
        for number in 0..self.regions.regions.len() {
            let mut function = self.regions.regions[number].function;
            frame.get(function, Role::Width).replace_uses(Value::u64(plan.width as u64));
            if plan.vectorised[number] {
                self.merge_accesses(shop, function, plan.dimension)?;
                if !geometry.extent(plan.dimension).is_some_and(|extent| extent.is_multiple_of(plan.width as u64)) {
                    let extent = self.item.launch(function, geometry.extent_field(plan.dimension));
                    tail_guard::insert(function, frame.get(function, Role::Id(plan.dimension)), extent);
                    shop.run(function, CANONICAL_FORM)?;
                }
                let vector =
                    shop.processor.tune(frame.declare(shop.module, &format!("{}.x{}", function.name(), plan.width)));
                vectorise(function, vector, &self.across_lanes(function, plan.dimension)?, plan.width);
                std::mem::replace(&mut function, vector).erase();
                self.item.promise_ranges(function);
                count_in_vectors(
                    function,
                    frame.index(Role::Id(plan.dimension)),
                    geometry.id_limit(plan.dimension),
                    plan.width as u64,
                );
                frame.get(function, Role::Lane).replace_uses(Value::u64(0));
                shop.run(function, pipelines::VECTOR)?;
                if shop.processor.simd.register_bits == 512 {
                    reciprocal_roots::estimate(function);
                }
            }
            // The loops around it will make the same promises, for longer.
            frame.promise(function, |_| false);
            local_atomics::make_plain(function);
            self.regions.regions[number].function = function;
        }
        Ok(())
    }

    /// Has a vectorised kernel without barriers run several rows at once, if that saves loads, and notes so in the plan.
    pub fn jam_rows(&mut self, shop: &Workshop, plan: &mut Plan) -> Result<(), String> {
        let (frame, geometry, function) = (&self.item.frame, &self.item.geometry, self.regions.regions[0].function);
        let extents = (0..3).filter_map(|dimension| Some((dimension, geometry.extent(dimension)?)));
        let others: Vec<_> = extents.filter(|&(dimension, extent)| dimension != plan.dimension && extent > 1).collect();
        if plan.vectorised != [true] || self.private.bytes() > 0 || others.is_empty() {
            return Ok(());
        }
        shop.run(function, CANONICAL_FORM)?;
        let consider = |(dimension, extent)| {
            Some((
                dimension,
                extent,
                Jam::consider(function, frame.get(function, Role::Id(dimension)), extent, shop.processor.simd)?,
            ))
        };
        let Some((dimension, extent, jam)) =
            others.into_iter().filter_map(consider).max_by_key(|(_, _, jam)| jam.saving)
        else {
            return Ok(());
        };
        let jammed = shop.processor.tune(frame.declare(shop.module, &format!("{}x{}", function.name(), jam.rows)));
        jam.emit(jammed);
        self.item.promise_ranges(jammed);
        jammed.set_range(frame.index(Role::Id(dimension)), extent / jam.rows);
        jammed.set_range(
            frame.index(Role::Id(plan.dimension)),
            geometry.id_limit(plan.dimension).div_ceil(plan.width as u64),
        );
        shop.run(jammed, pipelines::VECTOR)?;
        self.regions.regions[0].function = jammed;
        plan.steps[dimension] = jam.rows;
        plan.remark.message += &format!(", {} rows of dimension {dimension} at once", jam.rows);
        Ok(())
    }
}
