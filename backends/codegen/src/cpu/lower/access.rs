//! The vectoriser's masked accesses, each of which has at least one active lane.

use crate::cpu::spill::{Spills, lane_address, reload};
use crate::cpu::vectorise::SOME_LANE;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};

const SMALLEST_PAGE: u64 = 4096;

/// Whether the `bytes` at `start` lie within one page. Then all can be read, if an active lane reads any.
pub fn is_in_one_page(build: &Builder, start: Value, bytes: u64) -> Value {
    let number = build.cast(Opcode::LLVMPtrToInt, start, Type::int(64));
    let in_page = build.binary(Opcode::LLVMAnd, number, Value::u64(SMALLEST_PAGE - 1));
    build.compare(IntPredicate::LLVMIntULT, in_page, Value::u64((SMALLEST_PAGE + 1).saturating_sub(bytes)))
}

#[derive(Clone, Copy)]
pub struct Access {
    pub call: Value,
    /// What a store writes.
    pub data: Option<Value>,
    /// One pointer, or for a gather or a scatter, a vector of them.
    pub address: Value,
    pub mask: Value,
    pub ty: Type,
    pub alignment: u64,
}

impl Access {
    pub fn of(call: Value) -> Option<Access> {
        call.intrinsic().filter(|_| call.is_marked(SOME_LANE))?;
        let data = call.ty().is_void().then(|| call.operand(0));
        let (at, ty) = (usize::from(data.is_some()), data.unwrap_or(call).ty());
        let (address, mask) = (call.operand(at), call.operand(at + 1));
        Some(Access { call, data, address, mask, ty, alignment: call.argument_alignment(at) })
    }

    pub fn width(&self) -> usize {
        self.ty.vector_length().expect("a vector")
    }

    pub fn is_full(&self) -> bool {
        self.mask == self.mask.ty().constant(1)
    }

    pub fn is_scattered(&self) -> bool {
        self.address.ty().vector_length().is_some()
    }

    /// Emits a loop that does the access for each active lane. Returns what a load has read.
    pub fn by_lane(&self, build: &Builder, spills: &mut Spills) -> Option<Value> {
        let (element, data) = (self.ty.element(), spills.variable(build, self.data.unwrap_or(self.ty.zero())));
        spills.add(build, self.address);
        build.for_each_lane(self.mask, |lane| {
            let (there, alignment) = match self.is_scattered() {
                true => (spills.lane(build, self.address, lane), self.alignment),
                false => (build.element_address(element, self.address, &[lane]), 1),
            };
            let here = lane_address(build, data, lane);
            match self.data {
                Some(_) => build.store(build.load(element, here), there).aligned(alignment),
                None => build.store(build.load(element, there).aligned(alignment), here),
            };
        });
        self.data.is_none().then(|| reload(build, data))
    }

    /// The result of a load, given what its active lanes read.
    pub fn merged(&self, build: &Builder, active: Value) -> Value {
        let others = self.call.operand(2);
        if others.is_undefined() { active } else { build.select(self.mask, active, others) }
    }

    /// Removes the access. For a load, `result` has what its active lanes read.
    pub fn replace(self, result: Option<Value>) {
        if let Some(result) = result {
            self.call.replace_uses(self.merged(&Builder::before(self.call), result));
        }
        self.call.erase();
    }
}
