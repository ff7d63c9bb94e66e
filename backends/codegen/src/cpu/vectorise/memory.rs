//! Loads and stores, each in the cheapest form that the lanes' addresses allow.

use super::{Mask, RARE, SOME_LANE, Vectoriser};
use crate::analysis::Spread;
use crate::cpu::spill::Spills;
use crate::llvm::{Layout, Opcode, Type, Value};

/// How many elements one lane's share of memory may have for each that is used, before a gather is cheaper.
const MOST_WASTE: usize = 4;
/// The most elements in that share.
const LONGEST_STEP: usize = 32;

/// How the lanes of a load or store reach memory, if its address is as linear as it seems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// All at one address.
    Single,
    /// Close together, `step` elements apart: one wide access, and shuffles.
    Block { step: i64 },
    /// Each on its own.
    Scattered,
}

impl Access {
    pub fn of(instruction: Value, address: Spread, layout: Layout) -> Access {
        let ty = instruction.accessed_type();
        let (size, count) = (layout.size(ty.element()) as i64, ty.leaves().len());
        let Some(form) = address.linear().filter(|form| form.stride % size == 0) else { return Access::Scattered };
        let step = form.stride / size;
        let allowed = if size < 4 { 2 * MOST_WASTE } else { MOST_WASTE };
        match step.unsigned_abs() as usize {
            0 => Access::Single,
            apart if apart < count && instruction.is(Opcode::LLVMStore) => Access::Scattered,
            apart if apart <= count * allowed && apart <= LONGEST_STEP => Access::Block { step },
            _ => Access::Scattered,
        }
    }
}

/// One load or store.
pub(super) struct Transfer {
    pub element: Type,
    /// The elements of each lane.
    pub count: usize,
    pub alignment: u64,
    /// What is stored; `None` for a load.
    pub data: Option<Vec<Value>>,
    mask: Mask,
}

impl Vectoriser<'_> {
    pub(super) fn emit_access(&self, instruction: Value, mask: Mask) -> Vec<Value> {
        let (address, ty) = (instruction.address().expect("an access"), instruction.accessed_type());
        let transfer = Transfer {
            element: ty.element(),
            count: ty.leaves().len(),
            alignment: instruction.alignment().min(self.layout.size(ty.element())),
            data: instruction.is(Opcode::LLVMStore).then(|| self.vectors(instruction.operand(0))),
            mask,
        };
        let Some(form) = self.divergence.spread(address).linear() else {
            return self.anywhere(transfer, self.vector(address));
        };
        let base = self.scalar(address);
        if let Some(lanes) = mask.partial().filter(|_| (self.is_own)(instruction)) {
            return self.whole_row(&transfer, base, lanes);
        }
        let access = Access::of(instruction, self.divergence.spread(address), self.layout);
        let special = || match access {
            Access::Single => self.single(instruction, &transfer, base),
            Access::Block { step } if mask != Mask::Full || !self.prefers_rows(&transfer, step) => {
                self.block(&transfer, base, step)
            }
            _ => {
                let one = |lane: usize| self.build.offset(base, Value::u64((lane as i64 * form.stride) as u64));
                let addresses = self.sequence(base, form.stride);
                match mask == Mask::Full && self.is_row(&transfer) {
                    true => self.in_rows(&transfer, addresses, &one),
                    false => self.gathered(&transfer, addresses, &[]),
                }
            }
        };
        if form.guarded {
            self.either(self.guard(address), special, || self.gathered(&transfer, self.vector(address), &[RARE]))
        } else {
            special()
        }
    }

    /// An access that needs no mask is one that LLVM can forward from a store to a load.
    fn whole_row(&self, transfer: &Transfer, base: Value, lanes: Value) -> Vec<Value> {
        let old = self.build.load(transfer.element.vector(self.width), base).aligned(transfer.alignment);
        let Some(data) = &transfer.data else { return vec![old] };
        self.build.store(self.build.select(lanes, data[0], old), base).aligned(transfer.alignment);
        Vec::new()
    }

    /// Whether a lane's elements are worth moving at once, and sorting by shuffles.
    fn is_row(&self, transfer: &Transfer) -> bool {
        transfer.count >= 4 || self.moves_in_tiles(transfer)
    }

    /// Whether that beats one wide access too, whose shuffles LLVM makes a poor job of once a lane has many elements.
    fn prefers_rows(&self, transfer: &Transfer, step: i64) -> bool {
        (8..=step.unsigned_abs() as usize).contains(&transfer.count) || self.moves_in_tiles(transfer)
    }

    /// An access whose addresses follow no pattern.
    fn anywhere(&self, transfer: Transfer, addresses: Value) -> Vec<Value> {
        if !self.is_row(&transfer)
            || transfer.count as u64 * self.layout.size(transfer.element) <= 8
            || (transfer.data.is_some() && transfer.mask != Mask::Full)
        {
            return self.gathered(&transfer, addresses, &[]);
        }
        let mut spills = Spills::default();
        match transfer.mask {
            Mask::Full => spills.add(&self.build, addresses),
            Mask::Partial(lanes) => spills.add_active(&self.build, addresses, lanes),
        }
        self.in_rows(&transfer, addresses, &|lane| spills.lane(&self.build, addresses, Value::u64(lane as u64)))
    }

    /// Emits both forms of an access, and merges their results.
    fn either(
        &self,
        test: Value,
        likely: impl FnOnce() -> Vec<Value>,
        rare: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        let [yes, no, done] = ["linear", "general", "accessed"].map(|name| self.build.new_block(name));
        self.build.branch_likely(test, yes, no);
        let finish = |results: Vec<Value>| {
            self.build.jump(done);
            (results, self.build.block())
        };
        self.build.move_to(yes);
        let (firsts, first_block) = finish(likely());
        self.build.move_to(no);
        let (seconds, second_block) = finish(rare());
        self.build.move_to(done);
        let merge = |(first, second): (Value, Value)| {
            let phi = self.build.phi(first.ty());
            phi.add_incoming(first, first_block);
            phi.add_incoming(second, second_block);
            phi
        };
        firsts.into_iter().zip(seconds).map(merge).collect()
    }

    /// An access whose lanes all have one address.
    fn single(&self, instruction: Value, transfer: &Transfer, address: Value) -> Vec<Value> {
        let Some(data) = &transfer.data else { return self.broadcast(self.build.copy_with(instruction, &[address])) };
        // The last work-item wins, as it does on the scalar path.
        let bits = self.build.mask_bits(self.mask_vector(transfer.mask));
        let above = self.build.intrinsic("ctlz", &[bits.ty()], &[bits, Value::bool(true)]);
        let last = self.build.sub(Value::u64(self.width as u64 - 1), self.build.resize(above, Type::int(64), false));
        let mut leaves = data.iter().map(|&lanes| self.build.extract_element(lanes, last));
        self.build.copy_with(instruction, &[self.build.compose(instruction.accessed_type(), &mut leaves), address]);
        Vec::new()
    }

    pub(super) fn element_at(&self, transfer: &Transfer, base: Value, index: i64) -> Value {
        if index == 0 { base } else { self.build.element_address(transfer.element, base, &[Value::u64(index as u64)]) }
    }

    /// An access whose lanes lie `step` elements apart, as one wide access and shuffles.
    fn block(&self, transfer: &Transfer, base: Value, step: i64) -> Vec<Value> {
        let (apart, count, width) = (step.unsigned_abs() as usize, transfer.count, self.width);
        if apart < count {
            let one = Transfer { count: 1, data: None, ..*transfer };
            return (0..count as i64)
                .flat_map(|at| self.block(&one, self.element_at(transfer, base, at), step))
                .collect();
        }
        let start = self.element_at(transfer, base, step.min(0) * (width as i64 - 1));
        // Which lane comes at each position in memory, and the other way round.
        let order = |position: usize| if step < 0 { width - 1 - position } else { position };
        let owner = |at: usize| (at % apart < count).then(|| order(at / apart));
        let whole = transfer.element.vector(apart * width);
        let wanted = || {
            let lanes = self.mask_vector(transfer.mask);
            self.build.shuffle(lanes, lanes.ty().zero(), (0..apart * width).map(|at| Some(owner(at).unwrap_or(width))))
        };
        let dense = transfer.mask == Mask::Full && apart == count;
        if let Some(data) = &transfer.data {
            let picks = (0..apart * width).map(|at| owner(at).map(|lane| at % apart * width + lane));
            let merged = self.build.permute(self.build.concatenate(data), picks);
            match dense {
                true => self.build.store(merged, start).aligned(transfer.alignment),
                false => {
                    self.build.masked("store", whole, &[merged, start, wanted()], 1, transfer.alignment).mark(SOME_LANE)
                }
            };
            return Vec::new();
        }
        let (loaded, slid) = match transfer.mask {
            Mask::Full if dense => (self.build.load(whole, start).aligned(transfer.alignment), 0),
            // What lies between two lanes' elements can be read, but not what follows the last: so the second half
            // is read from a little earlier.
            Mask::Full => {
                let (half, slid) = (apart * width / 2, apart - count);
                let read =
                    |at| self.build.load(transfer.element.vector(half), self.element_at(transfer, start, at as i64));
                (self.build.concatenate(&[0, half - slid].map(|at| read(at).aligned(transfer.alignment))), slid)
            }
            Mask::Partial(_) => (
                self.build
                    .masked("load", whole, &[start, wanted(), whole.poison()], 0, transfer.alignment)
                    .mark(SOME_LANE),
                0,
            ),
        };
        let place = |lane: usize| order(lane) * apart + if order(lane) < width / 2 { 0 } else { slid };
        (0..count).map(|at| self.build.permute(loaded, (0..width).map(|lane| Some(place(lane) + at)))).collect()
    }

    /// Moves each lane's elements a power of two at once, and gathers the last few. `address` gives one lane's address, and
    /// `addresses` those of all.
    fn in_rows(&self, transfer: &Transfer, addresses: Value, address: &dyn Fn(usize) -> Value) -> Vec<Value> {
        let rows = 1 << transfer.count.ilog2();
        let part = |range: std::ops::Range<usize>| Transfer {
            count: range.len(),
            data: transfer.data.as_ref().map(|data| data[range].to_vec()),
            ..*transfer
        };
        let rest = self.element_at(transfer, addresses, rows as i64);
        let (first, others) = (self.transposed(&part(0..rows), address), part(rows..transfer.count));
        let others = match self.is_row(&others) {
            true => self.in_rows(&others, rest, &|lane| self.element_at(transfer, address(lane), rows as i64)),
            false => self.gathered(&others, rest, &[]),
        };
        [first, others].concat()
    }

    /// A gather or a scatter for each element, or for all at once if they fit one integer. Each call gets `marks`.
    fn gathered(&self, transfer: &Transfer, addresses: Value, marks: &[&str]) -> Vec<Value> {
        let whole = transfer.element.vector(transfer.count.max(1));
        let bits = self.layout.bits(whole);
        if transfer.count > 1 && [16, 32, 64].contains(&bits) {
            let element = Type::int(bits as u32);
            let data = transfer.data.clone().map(|data| self.reinterpret(data, element));
            let packed = self.gathered(&Transfer { element, count: 1, data, ..*transfer }, addresses, marks);
            return if packed.is_empty() { packed } else { self.reinterpret(packed, whole) };
        }
        let (ty, lanes) = (transfer.element.vector(self.width), self.mask_vector(transfer.mask));
        let access = |at: usize| {
            let address = self.element_at(transfer, addresses, at as i64);
            let call = match &transfer.data {
                None => self.build.masked("gather", ty, &[address, lanes, ty.poison()], 0, transfer.alignment),
                Some(data) => self.build.masked("scatter", ty, &[data[at], address, lanes], 1, transfer.alignment),
            };
            marks.iter().fold(call.mark(SOME_LANE), |call, mark| call.mark(mark))
        };
        (0..transfer.count).map(access).filter(|call| !call.ty().is_void()).collect()
    }
}
