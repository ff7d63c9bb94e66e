//! Gathers and scatters whose lanes are likely to lie close together in a fixed pattern. After a test that they do,
//! plain accesses and a shuffle take their place.

use super::access::Access;
use crate::analysis::pattern::{ROUND_NUMBER, compact, guess};
use crate::cpu::spill::lane_by_extraction;
use crate::cpu::vectorise::RARE;
use crate::llvm::{Builder, Function, IntPredicate, Layout, Opcode, Value};

struct Pattern {
    /// The one vector that the addresses depend on, and its guessed lanes.
    index: Value,
    lanes: Vec<i64>,
    /// Of each lane's element, counted from the lowest.
    places: Vec<usize>,
}

pub fn shortcut(function: Function) {
    for access in function.instructions().into_iter().filter_map(Access::of) {
        let is_candidate = access.is_scattered() && access.is_full() && !access.call.is_marked(RARE);
        if let Some(pattern) = is_candidate.then(|| Pattern::of(&access, function.layout())).flatten() {
            pattern.emit(&access);
        }
    }
}

/// The only vector among the indices of an address, before it is extended, and the bytes that each of its units moves.
fn index_of(address: Value, layout: Layout) -> Option<(Value, i64)> {
    let varies = |value: &Value| value.ty().vector_length().is_some() && value.splatted().is_none();
    address.is(Opcode::LLVMGetElementPtr).then_some(())?;
    let [varying] = Vec::from_iter(address.operands().into_iter().filter(varies))[..] else { return None };
    if varying == address.operand(0) {
        return index_of(varying, layout);
    }
    let (_, scale) = layout.offsets(address).scaled.into_iter().find(|&(index, _)| index == varying)?;
    let is_extended = varying.is(Opcode::LLVMSExt) || varying.is(Opcode::LLVMZExt);
    Some((if is_extended { varying.operand(0) } else { varying }, scale))
}

impl Pattern {
    fn of(access: &Access, layout: Layout) -> Option<Pattern> {
        let (index, scale) = index_of(access.address, layout)?;
        index.ty().element().int_bits().filter(|&bits| bits >= 32)?;
        let build = Builder::before(access.call);
        let leaf = |value: Value| match value.is_constant() {
            true => (0..access.width()).map(|lane| build.member(value, lane).as_int()).collect(),
            false => value.splatted().map(|_| vec![ROUND_NUMBER; access.width()]),
        };
        let lanes = guess(index, &leaf)?;
        let offsets: Vec<i64> = lanes.iter().map(|lane| lane.checked_mul(scale)).collect::<Option<_>>()?;
        let pattern = Pattern { index, lanes, places: compact(&offsets, layout.size(access.ty.element()))? };
        (scale > 0 && (access.data.is_none() || pattern.runs()?.len() <= access.width() / 2)).then_some(pattern)
    }

    /// The lanes in the order of memory, cut at the gaps. `None` if two share a place.
    fn runs(&self) -> Option<Vec<Vec<usize>>> {
        let mut order: Vec<usize> = (0..self.places.len()).collect();
        order.sort_by_key(|&lane| self.places[lane]);
        let runs = order.chunk_by(|&low, &high| self.places[high] == self.places[low] + 1).map(<[usize]>::to_vec);
        order.windows(2).all(|pair| self.places[pair[0]] != self.places[pair[1]]).then(|| runs.collect())
    }

    fn emit(&self, access: &Access) {
        let (build, rest) = Builder::splitting_before(access.call);
        let [fitting, other] = ["patterned", "unpatterned"].map(|name| build.new_block(name));
        let lowest = self.places.iter().position(|&place| place == 0).expect("places count from the lowest");
        build.branch_likely(self.holds(&build, lowest), fitting, other);
        build.move_to(other);
        build.take(access.call.mark(RARE));
        build.jump(rest);

        build.move_to(fitting);
        let (start, element) = (lane_by_extraction(&build, access.address, lowest), access.ty.element());
        if let Some(data) = access.data {
            for run in self.runs().expect("no two lanes share a place") {
                let address = build.element_address(element, start, &[Value::u64(self.places[run[0]] as u64)]);
                build.store(build.permute(data, run.into_iter().map(Some)), address).aligned(access.alignment);
            }
        } else {
            let length = self.places.iter().max().expect("there are lanes") + 1;
            let stretch = build.load(element.vector(length), start).aligned(access.alignment);
            let result = Builder::at_start(rest).phi(access.ty);
            access.call.replace_uses(result);
            result.add_incoming(build.permute(stretch, self.places.iter().copied().map(Some)), fitting);
            result.add_incoming(access.call, other);
        }
        build.jump(rest);
    }

    /// Whether the indices are as guessed, and far enough from wrapping to be extended either way.
    fn holds(&self, build: &Builder, lowest: usize) -> Value {
        let (first, ty) = (build.member(self.index, lowest), self.index.ty().element());
        let steps = Vec::from_iter(self.lanes.iter().map(|lane| ty.constant(lane - self.lanes[lowest])));
        let expected = build.add(build.splat(first, steps.len()), Value::vector(&steps));
        let differs = build.any(build.compare(IntPredicate::LLVMIntNE, self.index, expected));
        build.both(build.not(differs), build.compare(IntPredicate::LLVMIntULT, first, ty.constant(1 << 30)))
    }
}
