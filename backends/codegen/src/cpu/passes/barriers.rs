//! Cuts a function at its barriers into *regions*: all that can run from the start, or from one barrier, until the
//! next. Each is a function of its own that every work-item of a group runs before any goes on.
//!
//! What is live across a barrier is kept once if it is the same in the whole group, and otherwise in the work-item's
//! private memory. A work-item that returns while others go on to a barrier just takes no more part, as on a GPU.

use indexmap::IndexMap;

use super::copy::{Copies, copy_blocks};
use crate::analysis::{Agreement, Divergence, Spread, live_into};
use crate::cpu::frame::{Fields, Frame, Role};
use crate::llvm::{Block, Builder, Function, IntPredicate, Module, Opcode, Type, Value};
use crate::primitive::BARRIER;

/// Stands for the kernel's end among a region's successors. No barrier leads to the first region.
pub const FINISHED: usize = 0;
/// The size of the next region's number, which comes first in [`Role::Keeping`].
const SUCCESSOR_BYTES: u64 = 4;

#[derive(Clone)]
pub struct Region {
    pub function: Function,
    /// The regions that may follow. With several, the region leaves the number of the next at the start of
    /// [`Role::Keeping`], unless that is [`FINISHED`].
    pub successors: Vec<usize>,
    /// How many work-items one call runs, along each dimension.
    pub steps: [u64; 3],
}

pub struct Regions {
    pub regions: Vec<Region>,
    /// The size of [`Role::Kept`].
    pub kept_bytes: u64,
    /// A pointer may come back from memory, so a region's parameters are not the only way to what they point at.
    pub saves_pointers: bool,
}

impl Regions {
    /// A function that has not been cut.
    pub fn whole(function: Function) -> Regions {
        let regions = vec![Region { function, successors: Vec::new(), steps: [1; 3] }];
        Regions { regions, kept_bytes: SUCCESSOR_BYTES, saves_pointers: false }
    }
}

/// Ends a block after each barrier, and returns the blocks that follow them.
pub fn isolate(function: Function) -> Vec<Block> {
    let barriers = function.instructions().into_iter().filter(|instruction| instruction.calls(BARRIER));
    let split = |barrier: Value| {
        let (build, rest) = Builder::splitting_before(barrier);
        build.take(barrier);
        build.jump(rest);
        barrier
    };
    Vec::from_iter(barriers.map(split)).into_iter().map(|barrier| barrier.block().successors()[0]).collect()
}

/// Where a value waits out a barrier.
#[derive(Clone)]
enum Home {
    Group(u64),
    /// An offset for each leaf.
    Item(Vec<u64>),
}

struct Splitter<'a> {
    source: Function,
    frame: &'a Frame,
    /// Where each region begins.
    starts: Vec<Block>,
    live: IndexMap<Block, Vec<Value>>,
    homes: IndexMap<Value, Home>,
    /// The offset of a flag that says whether the work-item is still running, if some may return early.
    running: Option<u64>,
}

/// `resumptions` come from [`isolate`]; `group` tells what is the same in a whole work-group.
pub fn split(
    module: &Module,
    source: Function,
    frame: &Frame,
    resumptions: &[Block],
    group: &Divergence,
    items: &mut Fields,
) -> Regions {
    let layout = module.layout();
    let live = live_into(source, resumptions);
    let mut kept = Fields::default();
    kept.add(SUCCESSOR_BYTES, SUCCESSOR_BYTES);
    let mut homes = IndexMap::new();
    for &value in resumptions.iter().flat_map(|block| &live[block]) {
        homes.entry(value).or_insert_with(|| match group.spread(value) {
            Spread::Uniform => Home::Group(kept.add(layout.size(value.ty()), layout.alignment(value.ty()))),
            _ => {
                let sizes = value.ty().leaves().into_iter().map(|leaf| layout.size(leaf.stored()));
                Home::Item(sizes.map(|size| items.add(size, size)).collect())
            }
        });
    }
    let saves_pointers = homes.keys().any(|value| value.ty().has_pointer()) || hides_pointers(source);
    let running = resumptions
        .iter()
        .any(|&block| group.reaching(group.flow.number(block)) != Agreement::Always)
        .then(|| items.add(1, 1));
    let starts = [&[source.entry()], resumptions].concat();
    let splitter = Splitter { source, frame, starts, live, homes, running };
    let name = |number: usize| format!("{}.region{number}", source.name());
    let regions =
        (0..splitter.starts.len()).map(|number| splitter.region(number, frame.declare(module, &name(number))));
    Regions { regions: regions.collect(), kept_bytes: kept.bytes(), saves_pointers }
}

/// Whether a pointer may pass through memory or an integer. One region could then get it from another.
fn hides_pointers(function: Function) -> bool {
    let instructions = function.instructions();
    let has = |opcode| instructions.iter().any(|instruction| instruction.is(opcode));
    let moves_one =
        |opcode| instructions.iter().any(|access| access.is(opcode) && access.accessed_type().has_pointer());
    has(Opcode::LLVMIntToPtr)
        || (moves_one(Opcode::LLVMLoad) && (moves_one(Opcode::LLVMStore) || has(Opcode::LLVMPtrToInt)))
}

impl Splitter<'_> {
    /// The region that follows a block that ends in a barrier.
    fn region_after(&self, block: Block) -> Option<usize> {
        let next = *block.successors().first()?;
        self.starts.iter().position(|&start| start == next)
    }

    fn region(&self, number: usize, function: Function) -> Region {
        let start = self.starts[number];
        let blocks = start.reachable(|block| self.region_after(block).is_none());
        let build = Builder::at_end(function.append_block("entry"));
        if let Some(flag) = self.running.filter(|_| number != 0) {
            let (resume, gone) = (build.new_block("resume"), build.new_block("gone"));
            let running = build.load(Type::int(8), self.frame.item_address(&build, Value::u64(flag), 1));
            build.branch(build.compare(IntPredicate::LLVMIntNE, running, running.ty().zero()), resume, gone);
            Builder::at_end(gone).finish();
            build.move_to(resume);
        }
        let arriving = self.live.get(&start).map_or(&[][..], Vec::as_slice);
        let mut outside: Copies = self.source.parameters().into_iter().zip(function.parameters()).collect();
        outside.extend(arriving.iter().map(|&value| (value, self.restore(&build, value))));
        let copies = copy_blocks(&blocks, function, |value| outside.get(&value).copied().unwrap_or(value));
        let mut successors: Vec<usize> = blocks.iter().filter_map(|&block| self.leave(block, &copies)).collect();
        // A value that comes in and is also computed here, as a loop's counter is, needs phis: LLVM will place them.
        for (value, &copy) in arriving.iter().filter_map(|value| Some((value, copies.get(value)?))) {
            let variable = build.variable(copy.ty());
            build.store(outside[value], variable);
            for (user, index) in copy.uses() {
                user.set_operand(index, Builder::before(user.point_of_use(index)).read(variable));
            }
            Builder::after(copy).store(copy, variable);
        }
        build.jump(copies[&start.value()].as_block());
        successors.extend(self.running.map(|_| FINISHED));
        successors.sort_unstable();
        successors.dedup();
        Region { function, successors, steps: [1; 3] }
    }

    /// If `block` ends the region, makes its copy return, and gives the region that follows.
    fn leave(&self, block: Block, copies: &Copies) -> Option<usize> {
        let next = self.region_after(block).or(block.terminator().is(Opcode::LLVMRet).then_some(FINISHED))?;
        let copy = copies[&block.value()].as_block();
        copy.terminator().erase();
        copy.instructions().into_iter().filter(|instruction| instruction.calls(BARRIER)).for_each(Value::erase);
        let build = Builder::at_end(copy);
        if let Some(flag) = self.running {
            build.store(
                Type::int(8).constant(i64::from(next != FINISHED)),
                self.frame.item_address(&build, Value::u64(flag), 1),
            );
        }
        if next != FINISHED {
            let changed = self.live[&self.starts[next]].iter().filter_map(|value| Some((*value, *copies.get(value)?)));
            changed.for_each(|(value, copy)| self.save(&build, value, copy));
            build.store(Value::i32(next as i32), self.frame.get(copy.function(), Role::Keeping));
        }
        build.finish();
        Some(next)
    }

    fn group_address(&self, build: &Builder, role: Role, offset: u64) -> Value {
        build.offset(self.frame.get(build.block().function(), role), Value::u64(offset))
    }

    fn leaf_address(&self, build: &Builder, leaf: Type, offset: u64) -> Value {
        self.frame.item_address(build, Value::u64(offset), self.source.layout().size(leaf.stored()))
    }

    fn save(&self, build: &Builder, value: Value, copy: Value) {
        match &self.homes[&value] {
            Home::Group(offset) => _ = build.store(copy, self.group_address(build, Role::Keeping, *offset)),
            Home::Item(offsets) => {
                for (leaf, &offset) in build.leaves(copy).into_iter().zip(offsets) {
                    build.store(build.fit(leaf, leaf.ty().stored()), self.leaf_address(build, leaf.ty(), offset));
                }
            }
        }
    }

    fn restore(&self, build: &Builder, value: Value) -> Value {
        match &self.homes[&value] {
            Home::Group(offset) => build.load(value.ty(), self.group_address(build, Role::Kept, *offset)),
            Home::Item(offsets) => {
                let load = |(leaf, &offset): (Type, &u64)| {
                    build.fit(build.load(leaf.stored(), self.leaf_address(build, leaf, offset)), leaf)
                };
                build.compose(value.ty(), &mut value.ty().leaves().into_iter().zip(offsets).map(load))
            }
        }
    }
}
