//! Masked loads and stores of consecutive elements, where the processor has none or only slow ones.
//!
//! Some lane is active, so some element is there. In local memory, which has slack around it and which no other thread
//! touches, the whole vector can then be read and written back. Elsewhere it can be read if it lies within one page.

use kernmux_codegen_client::cpu_binary::SCRATCH_SLACK;

use super::access::{Access, is_in_one_page};
use crate::cpu::processor::Simd;
use crate::cpu::spill::Spills;
use crate::llvm::{Builder, Function, Opcode, Place, Type, Value};
use crate::spir;

pub fn spell_out(function: Function, simd: Simd, spills: &mut Spills) {
    let layout = function.layout();
    for access in function.instructions().into_iter().filter_map(Access::of).filter(|access| !access.is_scattered()) {
        let bytes = layout.size(access.ty);
        let is_local = access.address.ty().address_space() == Some(spir::LOCAL) && bytes <= SCRATCH_SLACK;
        access.replace(match simd.masked_bits {
            _ if is_local && simd.mask_constraint.is_some() => blend(&access),
            Some(smallest) if layout.bits(access.ty.element()) >= smallest => {
                let may_truncate =
                    access.data.is_some() && access.ty.element().int_bits().is_some_and(|bits| bits < 64);
                if may_truncate && access.mask.is_constant() && simd.mask_constraint.is_none() {
                    hide_mask(&access);
                }
                continue;
            }
            _ => whole_or_by_lane(&access, bytes, spills),
        });
        spills.release();
    }
}

/// Where LLVM 22 sees that one lane of a register is stored, it stores that lane without the truncation that AVX-512's
/// instruction would have done, and so overwrites the neighbours.
fn hide_mask(store: &Access) {
    let (build, bits) = (Builder::before(store.call), Type::int(store.width() as u32));
    let cell = build.variable(bits);
    build.store(build.cast(Opcode::LLVMBitCast, store.mask, bits), cell);
    store.call.set_operand(2, build.cast(Opcode::LLVMBitCast, build.load(bits, cell).volatile(), store.mask.ty()));
}

fn blend(access: &Access) -> Option<Value> {
    let (build, function) = (Builder::before(access.call), access.call.block().function());
    let old = build.load(access.ty, access.address).aligned(access.alignment);
    let Some(data) = access.data else { return Some(old) };
    build.store(build.select(access.mask, data, old), access.address).aligned(access.alignment);
    // The store may reach into a neighbouring array, so the scheduler must not move that one's stores past it.
    (0..function.parameters().len()).for_each(|index| function.remove_attribute(Place::Parameter(index), "noalias"));
    None
}

fn whole_or_by_lane(access: &Access, bytes: u64, spills: &mut Spills) -> Option<Value> {
    let (build, rest) = Builder::splitting_before(access.call);
    let [whole, by_lane] = ["whole", "by_lane"].map(|name| build.new_block(name));
    let is_safe = match access.data {
        Some(_) => build.not(build.any(build.not(access.mask))),
        None => is_in_one_page(&build, access.address, bytes),
    };
    build.branch(is_safe, whole, by_lane);
    build.move_to(by_lane);
    let (pieced, pieced_in) = (access.by_lane(&build, spills), build.block());
    build.jump(rest);
    build.move_to(whole);
    access.data.inspect(|&data| _ = build.store(data, access.address).aligned(access.alignment));
    let result = pieced.map(|pieced| {
        let phi = Builder::at_start(rest).phi(access.ty);
        phi.add_incoming(build.load(access.ty, access.address).aligned(access.alignment), whole);
        phi.add_incoming(pieced, pieced_in);
        phi
    });
    build.jump(rest);
    result
}
