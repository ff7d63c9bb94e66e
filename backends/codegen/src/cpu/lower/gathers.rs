//! Gathers and scatters, as one access for each lane.
//!
//! LLVM's own expansion computes vectors of pointers, extracts each, and has a branch for every lane of a mask. Here
//! the indices stay narrow, and a masked gather has no branch: its idle lanes repeat an active one.

use super::access::Access;
use crate::cpu::processor::Simd;
use crate::cpu::spill::{Spills, has_known_lanes, lane_by_extraction};
use crate::cpu::vectorise::RARE;
use crate::llvm::{Builder, Function, Value};

/// Beyond this many lanes in all, a function's rare accesses become loops, which compile faster.
const MOST_RARE_LANES: usize = 1024;

pub fn spell_out(function: Function, simd: Simd, spills: &mut Spills) {
    let is_slow = |access: &Access| {
        let fast = if access.data.is_some() { simd.fast_scatter } else { simd.fast_gather };
        access.is_scattered() && !(fast && function.layout().bits(access.ty.element()) >= 32)
    };
    // Lazily, since one access may be an operand of the next.
    let accesses = || function.instructions().into_iter().filter_map(Access::of).filter(is_slow);
    let rare_lanes: usize = accesses().filter(|access| access.call.is_marked(RARE)).map(|access| access.width()).sum();
    for access in accesses() {
        let loops = match access.is_full() {
            true => access.call.is_marked(RARE) && rare_lanes > MOST_RARE_LANES,
            false => access.call.is_marked(RARE) || access.data.is_some(),
        };
        access.replace(if loops { in_a_loop(&access, spills) } else { in_a_row(&access, spills) });
        spills.release();
    }
}

fn in_a_loop(access: &Access, spills: &mut Spills) -> Option<Value> {
    let (build, rest) = Builder::splitting_before(access.call);
    let result = access.by_lane(&build, spills);
    build.jump(rest);
    result
}

fn in_a_row(access: &Access, spills: &mut Spills) -> Option<Value> {
    let build = Builder::before(access.call);
    let is_known = access.is_full() && has_known_lanes(access.address);
    match access.is_full() {
        true if is_known => {}
        true => spills.add(&build, access.address),
        false => spills.add_active(&build, access.address, access.mask),
    }
    let address = |lane: usize| match is_known {
        true => lane_by_extraction(&build, access.address, lane),
        false => spills.lane(&build, access.address, Value::u64(lane as u64)),
    };
    let lanes = 0..access.width();
    if let Some(data) = access.data {
        lanes.for_each(|lane| _ = build.store(build.member(data, lane), address(lane)).aligned(access.alignment));
        return None;
    }
    let mut elements = lanes.map(|lane| build.load(access.ty.element(), address(lane)).aligned(access.alignment));
    Some(build.compose(access.ty, &mut elements))
}
