//! Decides along which dimension the lanes lie, how many there are, and which regions use them.

use kernmux_abi::json::Remark;

use super::cost::Estimate;
use super::frame::Role;
use super::passes::merge_accesses;
use super::processor::Simd;
use super::vectorise::Access;
use super::{Job, Kernel, Vectorise, misses, rows};
use crate::analysis::{Agreement, Divergence, MAX_WIDTH, Spread};
use crate::llvm::{Layout, Opcode, Value};

/// The most private memory that the lanes may have between them, so that it stays in the second-level cache.
const PRIVATE_BYTES: u64 = 256 << 10;
/// The most single stores that the scattered ones of a region may become. LLVM's time grows with their square.
const SINGLE_STORES: u64 = 512;
/// The most lanes in a loop that they leave at different times: the more, the longer they wait for the slowest.
const RAGGED_LANES: u64 = 32;
/// The fewest lanes that guesses are given, and how much slower each halving is taken to make the rest.
const FEWEST_LANES: usize = 4;
const HALVING: f64 = 1.25;
/// The registers that a loop is taken to need beyond the values that it keeps.
const TEMPORARIES: u64 = 3;

pub struct Plan {
    pub dimension: usize,
    pub width: usize,
    /// By region.
    pub vectorised: Vec<bool>,
    pub remark: Remark,
}

/// Why a region stays scalar.
struct Refusal {
    reason: &'static str,
    line: Option<u32>,
}

struct Candidate {
    dimension: usize,
    width: usize,
    refusals: Vec<Option<Refusal>>,
    /// For each work-item, with and without the refusals.
    cycles: (f64, f64),
}

pub fn choose(kernel: &Kernel, job: &Job, simd: Simd) -> Result<Plan, String> {
    let geometry = &kernel.item.geometry;
    // With the range unknown, a dimension whose id the kernel reads is taken to be long.
    let is_read =
        |at| geometry.tiled && kernel.item.frame.get(kernel.regions.regions[0].function, Role::Id(at)).is_used();
    let mut dimensions: Vec<usize> =
        (0..3).filter(|&at| geometry.extent(at).map_or(at == 0 || is_read(at), |extent| extent > 1)).collect();
    let veto = match () {
        () if job.vectorise == Vectorise::Never || job.width == Some(1) => Some("the options forbid it"),
        () if !job.optimise => Some("optimisation is off"),
        () if dimensions.is_empty() => Some("it runs one work-item at a time"),
        () if simd.register_bits == 0 && job.width.is_none() => Some("the target has no SIMD unit"),
        () => None,
    };
    // The dimension orders the units, and a marker count must mean the same work in every build.
    let is_free = kernel.signature.marker_sites.is_empty()
        && !(0..kernel.regions.regions.len()).any(|at| kernel.is_jammed(at, 0));
    let candidates = if is_free { dimensions.len().max(1) } else { 1 };
    dimensions.resize(candidates, 0);
    let best = match veto {
        Some(reason) => {
            let refusals = kernel.regions.regions.iter().map(|_| Some(Refusal { reason, line: None })).collect();
            Candidate { dimension: dimensions[0], width: 1, refusals, cycles: (0.0, 0.0) }
        }
        None => {
            let candidates = dimensions.into_iter().map(|dimension| assess(kernel, job, simd, dimension));
            // A later dimension has to be clearly better. If none uses lanes, the one that would walks memory best.
            let beats = |new: &Candidate, old: &Candidate| {
                new.cycles.0 < 0.9 * old.cycles.0 || (new.cycles.0 <= old.cycles.0 && new.cycles.1 < 0.9 * old.cycles.1)
            };
            let candidates = candidates.collect::<Result<Vec<_>, _>>()?.into_iter();
            candidates.reduce(|old, new| if beats(&new, &old) { new } else { old }).expect("there is a dimension")
        }
    };
    let vectorised: Vec<bool> = best.refusals.iter().map(Option::is_none).collect();
    let width = if vectorised.contains(&true) { best.width } else { 1 };
    Ok(Plan { dimension: best.dimension, width, vectorised, remark: remark(kernel, &best) })
}

fn remark(kernel: &Kernel, plan: &Candidate) -> Remark {
    let refused: Vec<&Refusal> = plan.refusals.iter().flatten().collect();
    let folded = kernel.item.geometry.folded.map(|[x, y, z]| format!(" of the ids folded to {x} x {y} x {z}"));
    let how =
        format!("vectorised {} wide along dimension {}{}", plan.width, plan.dimension, folded.unwrap_or_default());
    let message = match refused.first() {
        None => how,
        Some(first) if refused.len() == plan.refusals.len() => format!("not vectorised: {}", first.reason),
        Some(first) => {
            format!("{how}, but for {} of {} barrier regions: {}", refused.len(), plan.refusals.len(), first.reason)
        }
    };
    Remark {
        kernel: kernel.signature.name.clone(),
        line: refused.first().and_then(|first| first.line),
        message,
        ..Remark::default()
    }
}

fn assess(kernel: &Kernel, job: &Job, simd: Simd, dimension: usize) -> Result<Candidate, String> {
    let layout = kernel.regions.regions[0].function.layout();
    let regions = kernel.regions.regions.iter().map(|region| kernel.across_lanes(region.function, dimension));
    let regions = regions.collect::<Result<Vec<_>, _>>()?;
    let extent = kernel.item.geometry.extent(dimension);
    let width = job.width.unwrap_or_else(|| natural_width(kernel, &regions, simd, layout, extent)).min(MAX_WIDTH);
    let mut best = candidate(kernel, job, simd, &regions, dimension, width);
    // Fewer lanes hide less latency, so a guess that fails less often has to make up for that.
    let (mut narrower, mut handicap) = (width, 1.0);
    let miss = |width| regions.iter().any(|region| !misses::shares(region, width).is_empty());
    while job.width.is_none() && narrower > FEWEST_LANES && miss(narrower) {
        (narrower, handicap) = (narrower / 2, handicap * HALVING);
        let other = candidate(kernel, job, simd, &regions, dimension, narrower);
        if other.cycles.0 * handicap < best.cycles.0 {
            (best, handicap) = (other, 1.0);
        }
    }
    Ok(best)
}

fn candidate(
    kernel: &Kernel,
    job: &Job,
    simd: Simd,
    regions: &[Divergence],
    dimension: usize,
    width: usize,
) -> Candidate {
    let (layout, extent) = (kernel.regions.regions[0].function.layout(), kernel.item.geometry.extent(dimension));
    let padding = extent.map_or(1.0, |extent| extent.next_multiple_of(width as u64) as f64 / extent as f64);
    let forced = job.width.is_some() || job.vectorise == Vectorise::Always;
    let mut candidate = Candidate { dimension, width, refusals: Vec::new(), cycles: (0.0, 0.0) };
    for (divergence, region) in regions.iter().zip(&kernel.regions.regions) {
        let merged = merge_accesses::prospects(divergence, layout, &|pointer| region.function.is_exclusive(pointer));
        let estimate = Estimate { divergence, layout, simd, merged, misses: misses::shares(divergence, width) };
        let (scalar, vector) = (estimate.scalar(), estimate.vector(width) * padding);
        let refusal = match waiting_loop(divergence) {
            Some(atomic) => Some(Refusal { reason: "a loop may wait for another work-item", line: atomic.line() }),
            None if forced || vector <= scalar => None,
            None => Some(explain(estimate.obstacle(width))),
        };
        candidate.cycles.0 += if refusal.is_some() { scalar } else { vector };
        candidate.cycles.1 += vector;
        candidate.refusals.push(refusal);
    }
    candidate
}

fn explain(obstacle: Option<Value>) -> Refusal {
    let reason = match obstacle {
        Some(slow) if slow.is_atomic() => "atomics run one work-item at a time",
        Some(slow) if slow.is_volatile() => "volatile accesses run one work-item at a time",
        Some(slow) if slow.address().is_some() => "neighbouring work-items reach memory far apart",
        Some(_) => "an operation has no SIMD form",
        None => "one work-item at a time is expected to be faster",
    };
    Refusal { reason, line: obstacle.and_then(Value::line) }
}

/// An atomic that a loop's end may depend on. A lane that spun on a lock would keep the lane that holds it waiting.
fn waiting_loop(divergence: &Divergence) -> Option<Value> {
    let flow = &divergence.flow;
    let uneven =
        |block: &usize| flow.loops_around(*block).any(|header| divergence.leaving(header) == Agreement::Rarely);
    let mut instructions = (0..flow.blocks.len()).filter(uneven).flat_map(|block| flow.blocks[block].instructions());
    instructions.find(|instruction| (instruction.is_atomic() || instruction.is_volatile()) && instruction.is_used())
}

/// Several registers' worth of lanes hide the latency of a loop that builds on its last round, as far as the
/// registers go round.
fn natural_width(kernel: &Kernel, regions: &[Divergence], simd: Simd, layout: Layout, extent: Option<u64>) -> usize {
    let one_register = (simd.register_bits / 32).max(4);
    let registers = regions.iter().map(|region| registers_wanted(region, simd, layout)).max().unwrap_or(1);
    let mut width = one_register * registers;
    let wasteful = |width: u64| {
        extent.is_some_and(|extent| extent.next_multiple_of(width) * 8 > extent.next_multiple_of(width / 2) * 9)
    };
    let stores = regions.iter().map(|region| scattered_stores(region, layout)).max().unwrap_or(0);
    let too_large = |width: u64| kernel.private.bytes() * width > PRIVATE_BYTES || stores * width > SINGLE_STORES;
    while width > one_register && (wasteful(width) || too_large(width)) {
        width /= 2;
    }
    let width =
        regions.iter().filter_map(|region| rows::most_lanes(region, layout, one_register)).fold(width, u64::min);
    extent.map_or(width, |extent| width.min(extent.next_power_of_two())) as usize
}

fn scattered_stores(divergence: &Divergence, layout: Layout) -> u64 {
    let instructions = divergence.flow.blocks.iter().flat_map(|block| block.instructions());
    let access = |store: Value| Access::of(store, divergence.spread(store.operand(1)), layout);
    instructions.filter(|&it| it.is(Opcode::LLVMStore) && matches!(access(it), Access::Scattered)).count() as u64
}

fn registers_wanted(divergence: &Divergence, simd: Simd, layout: Layout) -> u64 {
    let flow = &divergence.flow;
    let varies = |value: &Value| divergence.spread(*value) == Spread::Varying;
    let wanted = |header: usize| {
        let body: Vec<usize> = flow.body(header).collect();
        let carried: Vec<Value> = flow.blocks[header].phis().into_iter().filter(varies).collect();
        let inputs = body
            .iter()
            .flat_map(|&block| flow.blocks[block].instructions())
            .filter(|user| !user.is(Opcode::LLVMPHI))
            .flat_map(Value::arguments);
        let invariant = inputs.filter(varies).filter(|input| !body.contains(&flow.number(input.block())));
        let live: indexmap::IndexSet<Value> = invariant.chain(carried.iter().copied()).collect();
        let held: u64 =
            live.iter().flat_map(|value| value.ty().leaves()).map(|leaf| layout.bits(leaf).div_ceil(32)).sum();
        let is_ragged = divergence.leaving(header) == Agreement::Rarely;
        let fits = |&registers: &u64| {
            let lanes = registers * simd.register_bits / 32;
            registers * (held + TEMPORARIES) <= simd.registers && !(is_ragged && lanes > RAGGED_LANES)
        };
        [4, 2].into_iter().find(fits).unwrap_or(1)
    };
    let innermost =
        |&header: &usize| flow.is_header(header) && flow.body(header).all(|block| flow.level(block) == Some(header));
    (0..flow.blocks.len()).filter(innermost).map(wanted).min().unwrap_or(2)
}
