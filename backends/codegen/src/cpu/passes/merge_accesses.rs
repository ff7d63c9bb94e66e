//! Merges loads or stores of neighbouring elements, in one block, into one access of a vector.
//!
//! Lanes that each own a struct or a row cannot share an access element by element, but each can fetch its elements
//! at once, and shuffles then sort them by lane. A loop that walks along such rows is unrolled first.

use indexmap::IndexMap;

use crate::analysis::{Divergence, Spread, Sum, is_idempotent, steps_by_round};
use crate::cpu::CACHE_LINE;
use crate::cpu::vectorise::{Access, is_widened};
use crate::llvm::{Block, Builder, Layout, Opcode, Type, Value};

/// The most bytes in a merged access.
const MOST_BYTES: u64 = CACHE_LINE;
/// The most elements.
const MOST_ELEMENTS: u64 = 16;
/// The most instructions in an unrolled loop.
const MOST_UNROLLED: u64 = 800;

/// Whether the lanes would be better off with this access merged.
fn is_apart(access: Value, lanes: &Divergence, layout: Layout) -> bool {
    let Some(address) = access.address().filter(|_| is_widened(access)) else { return false };
    let is_number = access.accessed_type().members().is_none() && access.accessed_type().address_space().is_none();
    is_number
        && !matches!(Access::of(access, lanes.spread(address), layout), Access::Single | Access::Block { step: 1 | -1 })
}

/// If `block` is a loop in which each lane walks along rows of its own, either way: how often to unroll it, and those accesses.
pub fn row_walk(block: Block, lanes: &Divergence, layout: Layout) -> Option<(usize, Vec<Value>)> {
    let steps = steps_by_round(block, layout)?;
    (lanes.spread(block.terminator().condition()?) != Spread::Varying).then_some(())?;
    let size = |access: &Value| layout.size(access.accessed_type());
    let step = |access: &Value| Some(steps.get(&access.address()?)?.linear()?.stride.unsigned_abs());
    let walks = |access: &Value| is_apart(*access, lanes, layout) && step(access) == Some(size(access));
    let accesses: Vec<Value> = block.instructions().into_iter().filter(walks).collect();
    let most =
        (MOST_BYTES / accesses.iter().map(size).max()?).min(MOST_ELEMENTS).min(MOST_UNROLLED / steps.len() as u64);
    (most >= 4).then(|| (1 << most.ilog2(), accesses))
}

/// Marks such loops for LLVM to unroll. Returns whether there are any.
pub fn mark_row_walks(lanes: &Divergence, layout: Layout) -> bool {
    let walks = lanes.flow.blocks.iter().filter_map(|&block| Some((block, row_walk(block, lanes, layout)?.0)));
    walks.map(|(block, times)| block.terminator().ask_unrolling(times)).count() > 0
}

/// For each access that unrolling and [`merge`] would merge: into how many elements.
pub fn prospects(lanes: &Divergence, layout: Layout, exclusive: &dyn Fn(Value) -> bool) -> IndexMap<Value, usize> {
    let mut merged = IndexMap::new();
    for &block in &lanes.flow.blocks {
        for piece in runs_in(block, lanes, layout, exclusive).iter().flat_map(|run| run.pieces(layout)) {
            merged.extend(piece.iter().map(|member| (member.access, piece.len())));
        }
        if let Some((times, accesses)) = row_walk(block, lanes, layout) {
            merged.extend(accesses.into_iter().map(|access| (access, times)));
        }
    }
    merged
}

/// Accesses of one type whose addresses differ by constants.
struct Run {
    base: Sum,
    element: Type,
    stores: bool,
    members: Vec<Member>,
}

#[derive(Clone, Copy)]
struct Member {
    access: Value,
    offset: i64,
    /// Its position in the block.
    place: usize,
}

/// `exclusive` tells the parameters that no other reaches the memory of.
pub fn merge(lanes: &Divergence, layout: Layout, exclusive: &dyn Fn(Value) -> bool) {
    let runs = lanes.flow.blocks.iter().flat_map(|&block| runs_in(block, lanes, layout, exclusive));
    let pieces: Vec<Vec<Member>> = runs.flat_map(|run| run.pieces(layout)).collect();
    pieces.iter().for_each(|piece| merge_piece(piece, layout));
}

/// A run ends where one of its members could no longer be moved past what comes next.
fn runs_in(block: Block, lanes: &Divergence, layout: Layout, exclusive: &dyn Fn(Value) -> bool) -> Vec<Run> {
    let (mut open, mut closed): (Vec<Run>, Vec<Run>) = Default::default();
    for (place, access) in block.instructions().into_iter().enumerate() {
        let Some(address) = access.address().filter(|_| is_widened(access)) else {
            if access.address().is_some() || access.is(Opcode::LLVMFence) || !is_idempotent(access) {
                closed.append(&mut open);
            }
            continue;
        };
        let (base, offset) = Sum::of_address(address, layout);
        let (element, stores) = (access.accessed_type(), access.is(Opcode::LLVMStore));
        let size = |ty| layout.size(ty) as i64;
        let is_in_the_way = |run: &Run| match run.base == base {
            false => !run.base.is_apart_from(&base, exclusive),
            // Stores sink to the last of their run, so only what they have already written matters.
            true if run.stores => run
                .members
                .iter()
                .any(|member| (1 - size(element)..size(run.element)).contains(&offset.wrapping_sub(member.offset))),
            // Loads rise to the first, so this must write only what the run has already read.
            true => element != run.element || !run.has(offset),
        };
        closed.extend(open.extract_if(.., |run| (stores || run.stores) && is_in_the_way(run)));
        if !is_apart(access, lanes, layout) {
            continue;
        }
        let fits = |run: &Run| {
            (&run.base, run.element, run.stores) == (&base, element, stores)
                && offset.wrapping_sub(run.members[0].offset) % size(element) == 0
        };
        closed.extend(open.extract_if(.., |run| fits(run) && run.has(offset)));
        let member = Member { access, offset, place };
        // This store draws the earlier ones of its run down with it, past loads that a later one could rise to.
        let sinking = open.iter().filter(|run| stores && fits(run)).flat_map(|run| &run.members);
        let sinking: Vec<i64> = sinking.map(|member| member.offset).collect();
        closed.extend(
            open.extract_if(.., |run| !run.stores && run.base == base && !sinking.iter().all(|&at| run.has(at))),
        );
        match open.iter_mut().find(|run| fits(run)) {
            Some(run) => run.members.push(member),
            None => open.push(Run { base, element, stores, members: vec![member] }),
        }
    }
    closed.into_iter().chain(open).collect()
}

impl Run {
    fn has(&self, offset: i64) -> bool {
        self.members.iter().any(|member| member.offset == offset)
    }

    /// The stretches without gaps, each in the order of memory.
    fn pieces(&self, layout: Layout) -> Vec<Vec<Member>> {
        let (size, mut sorted) = (layout.size(self.element), self.members.clone());
        sorted.sort_by_key(|member| member.offset);
        let stretches = sorted.chunk_by(|low, high| high.offset.wrapping_sub(low.offset) == size as i64);
        let pieces = stretches.flat_map(|stretch| stretch.chunks((MOST_BYTES / size).clamp(1, MOST_ELEMENTS) as usize));
        pieces.filter(|piece| piece.len() > 1).map(<[Member]>::to_vec).collect()
    }
}

fn merge_piece(piece: &[Member], layout: Layout) {
    let (lowest, stores) = (piece[0], piece[0].access.is(Opcode::LLVMStore));
    let anchor = piece.iter().reduce(|best, member| if (member.place > best.place) == stores { member } else { best });
    let anchor = anchor.expect("a piece has members");
    let (build, element) = (Builder::before(anchor.access), lowest.access.accessed_type());
    let start =
        build.offset(anchor.access.address().expect("an access"), Value::u64((lowest.offset - anchor.offset) as u64));
    let (ty, alignment) = (element.vector(piece.len()), lowest.access.alignment().min(layout.size(element)));
    if stores {
        build
            .store(build.compose(ty, &mut piece.iter().map(|member| member.access.operand(0))), start)
            .aligned(alignment);
    } else {
        let elements = build.leaves(build.load(ty, start).aligned(alignment));
        piece.iter().zip(elements).for_each(|(member, element)| member.access.replace_uses(element));
    }
    piece.iter().for_each(|member| member.access.erase());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::Module;

    /// Whether two neighbouring loads are merged across `between`.
    fn merges_across(between: &str) -> bool {
        let text = format!(
            "define void @f(ptr %row, ptr %other) {{
               %first = load i32, ptr %row
               {between}
               %next = getelementptr i32, ptr %row, i64 1
               %second = load i32, ptr %next
               ret void
             }}"
        );
        let module = Module::parse("test", text.as_bytes()).unwrap();
        let function = module.function("f").unwrap();
        let lanes = Divergence::of(function, &[(function.parameters()[0], Spread::Varying)]).unwrap();
        merge(&lanes, module.layout(), &|_| false);
        module.text().contains("load <2 x i32>")
    }

    #[test]
    fn a_store_with_no_vector_form_is_still_in_the_way() {
        assert!(merges_across(""));
        assert!(!merges_across("store { i8, i32 } zeroinitializer, ptr %other"));
        assert!(!merges_across("store i24 0, ptr %other"));
    }
}
