//! Look-ups in a small table, such as an S-box or a palette, as shuffles of the table's registers.
//!
//! The table is as long as the index could reach, which may be more than there is. So it is read whole only where
//! that cannot fault: inside a variable of known size, or within one page, since an active lane reads that page too.

use super::access::{Access, is_in_one_page};
use crate::analysis::significant_bits;
use crate::cpu::processor::Simd;
use crate::cpu::shuffles::Shuffle;
use crate::cpu::vectorise::RARE;
use crate::llvm::{Builder, Function, IntPredicate, Layout, Opcode, Type, Value};

struct Table {
    /// Where it starts: a pointer, plus multiples of uniform integers, plus a constant.
    root: Value,
    terms: Vec<(Value, i64)>,
    offset: i64,
    /// Of each lane, in elements.
    index: Value,
    /// A power of two.
    entries: usize,
    bytes: u64,
    shuffle: Shuffle,
}

pub fn look_up(function: Function, simd: Simd) {
    let layout = function.layout();
    for access in function.instructions().into_iter().filter_map(Access::of) {
        let is_candidate = access.is_scattered() && access.data.is_none() && !access.call.is_marked(RARE);
        match is_candidate.then(|| Table::of(&access, simd, layout)).flatten() {
            Some(table) if table.is_inside_variable(layout) => {
                let build = Builder::before(access.call);
                access.replace(Some(table.read(&build, table.start(&build), access.ty)));
            }
            Some(table) => table.read_if_in_one_page(&access),
            None => {}
        }
    }
}

fn uniform(value: Value) -> Option<Value> {
    if value.ty().vector_length().is_some() { value.splatted() } else { Some(value) }
}

impl Table {
    fn of(access: &Access, simd: Simd, layout: Layout) -> Option<Table> {
        let (mut root, mut offset, mut scaled) = (access.address, 0i64, Vec::new());
        while root.is(Opcode::LLVMGetElementPtr) && root.ty().vector_length().is_some() {
            let offsets = layout.offsets(root);
            offset = offset.wrapping_add(offsets.constant);
            scaled.extend(offsets.scaled);
            root = root.operand(0);
        }
        let terms = scaled.iter().filter_map(|&(index, scale)| Some((uniform(index)?, scale))).collect();
        scaled.retain(|&(index, _)| uniform(index).is_none());
        let [(index, scale)] = scaled[..] else { return None };
        let (element, bits) = (access.ty.element(), significant_bits(index));
        let shuffle = *simd.shuffles.iter().find(|shuffle| shuffle.element_bits == layout.bits(element))?;
        // An address takes its indices as signed.
        let is_short = bits <= shuffle.most_entries.ilog2() && Some(bits) < index.ty().element().int_bits();
        let is_dense = scale == layout.size(element) as i64 && element.address_space().is_none();
        (is_short && is_dense && access.width() >= 8).then_some(())?;
        Some(Table {
            root: uniform(root)?,
            terms,
            offset,
            index,
            entries: 1 << bits,
            bytes: (scale as u64) << bits,
            shuffle,
        })
    }

    fn is_inside_variable(&self, layout: Layout) -> bool {
        let fits = |offset: u64| offset + self.bytes <= layout.size(self.root.global_type());
        self.root.is_global_variable() && self.terms.is_empty() && u64::try_from(self.offset).is_ok_and(fits)
    }

    fn start(&self, build: &Builder) -> Value {
        let word = Type::int(64);
        let add = |sum, &(term, scale)| build.add(sum, build.mul(build.resize(term, word, true), word.constant(scale)));
        build.offset(self.root, self.terms.iter().fold(word.constant(self.offset), add))
    }

    fn read_if_in_one_page(&self, access: &Access) {
        let (build, rest) = Builder::splitting_before(access.call);
        let [whole, other] = ["whole_table", "split_table"].map(|name| build.new_block(name));
        let start = self.start(&build);
        build.branch(is_in_one_page(&build, start, self.bytes), whole, other);

        let result = Builder::at_start(rest).phi(access.ty);
        access.call.replace_uses(result);
        build.move_to(whole);
        result.add_incoming(access.merged(&build, self.read(&build, start, access.ty)), whole);
        build.jump(rest);
        build.move_to(other);
        build.take(access.call);
        result.add_incoming(access.call, other);
        build.jump(rest);
    }

    /// Each lane's entry, as a vector of the type `result`.
    fn read(&self, build: &Builder, start: Value, result: Type) -> Value {
        let Shuffle { element_bits, lanes, entries_per_source, sources, .. } = self.shuffle;
        let (element, width) = (Type::int(element_bits as u32), self.index.length());
        let loaded = entries_per_source.min(self.entries);
        let register = |first: usize| {
            let address = build.element_address(element, start, &[Value::u64((first % self.entries) as u64)]);
            build
                .permute(build.load(element.vector(loaded), address).aligned(1), (0..lanes).map(|at| Some(at % loaded)))
        };
        let firsts = (0..self.entries.max(sources * entries_per_source)).step_by(entries_per_source);
        let registers: Vec<Value> = firsts.map(register).collect();
        // Idle lanes may hold poison.
        let indices = build.freeze(build.resize(self.index, element.vector(width), false));
        let part = |first: usize| build.permute(indices, (first..first + lanes).map(|lane| Some(lane % width)));
        let parts = Vec::from_iter((0..width).step_by(lanes).map(|first| self.pick(build, &registers, part(first))));
        build.cast(Opcode::LLVMBitCast, build.permute(build.concatenate(&parts), (0..width).map(Some)), result)
    }

    /// One register of entries. An instruction picks among its sources by the low bits, and the others choose among
    /// the instructions' results.
    fn pick(&self, build: &Builder, registers: &[Value], indices: Value) -> Value {
        let Shuffle { intrinsic, entries_per_source, sources, .. } = self.shuffle;
        let ty = indices.ty();
        let low = build.binary(Opcode::LLVMAnd, indices, ty.constant((sources * entries_per_source) as i64 - 1));
        let shuffled =
            |sources: &[Value]| build.intrinsic(intrinsic, &[], &[&[sources[0], low], &sources[1..]].concat());
        let mut candidates: Vec<Value> = registers.chunks(sources).map(shuffled).collect();
        let mut bit = (sources * entries_per_source) as i64;
        while candidates.len() > 1 {
            let tested = build.binary(Opcode::LLVMAnd, indices, ty.constant(bit));
            let is_set = build.compare(IntPredicate::LLVMIntNE, tested, ty.zero());
            candidates = candidates.chunks(2).map(|pair| build.select(is_set, pair[1], pair[0])).collect();
            bit *= 2;
        }
        candidates[0]
    }
}
