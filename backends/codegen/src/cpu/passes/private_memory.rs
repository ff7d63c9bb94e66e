//! Moves the private variables that are still in memory off the stack, into the block that neighbouring work-items
//! share.
//!
//! Where every use is a plain load or store, the neighbours' copies are interleaved, so that the same index in all
//! lanes is one contiguous access. Otherwise they lie one after another.

use kernmux_codegen_client::cpu_binary::SCRATCH_ALIGNMENT;

use crate::analysis::{Divergence, Spread, Sum};
use crate::cpu::frame::{Fields, Frame, Role};
use crate::llvm::{Builder, Function, Layout, Opcode, Type, Value};

/// Each piece of an indexed access may become a gather or a scatter. Long ones may have this many beyond their first four.
const MOST_EXTRA_PIECES: u64 = 64;

impl Frame {
    /// The address of this work-item's element, of `size` bytes, at `offset` in its private memory.
    pub fn item_address(&self, build: &Builder, offset: Value, size: u64) -> Value {
        let get = |role| self.get(build.block().function(), role);
        let row = build.offset(get(Role::Items), build.mul(offset, get(Role::Width)));
        build.offset(row, build.mul(get(Role::Lane), Value::u64(size)))
    }

    /// Whether `access` reaches the same single element of private memory in each work-item.
    pub fn is_own_element(&self, access: Value, lanes: &Divergence) -> bool {
        let (function, ty) = (access.block().function(), access.accessed_type());
        let (sum, _) = Sum::of_address(access.address().expect("an access"), function.layout());
        let mut differing = sum.terms().filter(|&(term, _)| lanes.spread(term) != Spread::Uniform);
        sum.root() == self.get(function, Role::Items)
            && ty.members().is_none()
            && differing.next() == Some((self.get(function, Role::Lane), function.layout().size(ty) as i64))
            && differing.next().is_none()
    }
}

/// Adds the variables to `fields`.
pub fn relocate(function: Function, frame: &Frame, fields: &mut Fields) {
    let layout = function.layout();
    // Picked out first, since each one's turn erases other instructions.
    let mut variables = function.instructions();
    variables.retain(|instruction| instruction.is(Opcode::LLVMAlloca));
    for alloca in variables {
        let alignment = alloca.alignment().min(SCRATCH_ALIGNMENT);
        let count = alloca.operand(0).as_uint().unwrap_or(1);
        let size = (layout.size(alloca.allocated_type()) * count).next_multiple_of(alignment);
        let start = fields.add(size, alignment);
        let is_hint = |user: &Value| user.intrinsic().is_some_and(|name| name.starts_with("lifetime."));
        alloca.users().into_iter().filter(is_hint).for_each(Value::erase);
        let mut accesses = Vec::new();
        if let Some(granule) = find_accesses(alloca, &mut accesses).and_then(|()| granule(layout, alignment, &accesses))
        {
            accesses.into_iter().for_each(|access| interleave(frame, access, start, granule));
        }
        alloca.replace_uses(frame.item_address(&Builder::before(alloca), Value::u64(start), size));
        alloca.erase();
    }
}

/// Collects the loads and stores through `pointer`. `None` if it is used in any other way.
fn find_accesses(pointer: Value, accesses: &mut Vec<Value>) -> Option<()> {
    pointer.uses().into_iter().try_for_each(|(user, index)| match (user.opcode()?, index) {
        (Opcode::LLVMGetElementPtr, 0) if user.ty().vector_length().is_none() => find_accesses(user, accesses),
        (Opcode::LLVMLoad, 0) | (Opcode::LLVMStore, 1) if !user.is_atomic() && !user.is_volatile() => {
            accesses.push(user);
            Some(())
        }
        _ => None,
    })
}

/// The largest piece that every access is a whole number of, in size and in position.
fn granule(layout: Layout, alignment: u64, accesses: &[Value]) -> Option<u64> {
    let element = |access: &Value| access.accessed_type().element();
    let granule =
        accesses.iter().map(|access| layout.size(element(access)).min(access.alignment())).fold(alignment, u64::min);
    let can_be_cut = |element: Type| match element.address_space() {
        Some(_) => granule == 8,
        None => element.members().is_none() && layout.bits(element) == 8 * layout.size(element),
    };
    // An array has no cast to another type, so its elements must be the pieces.
    let fits = |access: &Value| {
        let is_array = access.accessed_type() != element(access) && access.accessed_type().vector_length().is_none();
        can_be_cut(element(access)) && (!is_array || layout.size(element(access)) == granule)
    };
    let is_indexed =
        |access: &&Value| Sum::of_address(access.address().expect("an access"), layout).0.terms().count() > 0;
    let extra = |access: &Value| (layout.size(access.accessed_type()) / granule).saturating_sub(4);
    let extra_pieces: u64 = accesses.iter().filter(is_indexed).map(extra).sum();
    (accesses.iter().all(fits) && extra_pieces <= MOST_EXTRA_PIECES).then_some(granule)
}

fn interleave(frame: &Frame, access: Value, start: u64, granule: u64) {
    let (build, layout, ty) = (Builder::before(access), access.block().function().layout(), access.accessed_type());
    let offset = offset_in_variable(&build, layout, access.address().expect("an access"));
    let count = layout.bits(ty) / 8 / granule;
    let address = |piece: u64| {
        let row = build.add(offset, Value::u64(start + piece * granule));
        frame.item_address(&build, row, granule)
    };
    let pieces =
        if layout.size(ty.element()) == granule { ty } else { Type::int(8 * granule as u32).vector(count as usize) };
    if access.is(Opcode::LLVMStore) {
        let data = build.leaves(build.cast(Opcode::LLVMBitCast, access.operand(0), pieces));
        (0..).zip(data).for_each(|(piece, value)| _ = build.store(value, address(piece)).aligned(granule));
    } else {
        let mut data = (0..count).map(|piece| build.load(pieces.element(), address(piece)).aligned(granule));
        access.replace_uses(build.cast(Opcode::LLVMBitCast, build.compose(pieces, &mut data), ty));
    }
    access.erase();
}

fn offset_in_variable(build: &Builder, layout: Layout, pointer: Value) -> Value {
    if pointer.is(Opcode::LLVMAlloca) {
        return Value::u64(0);
    }
    let offsets = layout.offsets(pointer);
    let base = build.add(offset_in_variable(build, layout, pointer.operand(0)), Value::u64(offsets.constant as u64));
    let term =
        |(index, scale): (Value, i64)| build.mul(build.resize(index, Type::int(64), true), Value::u64(scale as u64));
    offsets.scaled.into_iter().map(term).fold(base, |sum, term| build.add(sum, term))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::Module;

    #[test]
    fn an_array_that_moves_whole_is_cut_only_into_its_elements() {
        let text = "define void @f(ptr %p) {
            store [2 x i32] zeroinitializer, ptr %p, align 4
            %word = load i32, ptr %p, align 4
            %byte = load i8, ptr %p, align 4
            ret void
        }";
        let module = Module::parse("test", text.as_bytes()).unwrap();
        let [array, word, byte, _] = module.instructions()[..] else { panic!("there are four instructions") };
        assert_eq!(granule(module.layout(), 4, &[array, word]), Some(4));
        assert_eq!(granule(module.layout(), 4, &[array, byte]), None);
    }
}
