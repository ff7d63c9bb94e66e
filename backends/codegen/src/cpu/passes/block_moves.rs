//! Turns short `memcpy`s and `memset`s into vector loads and stores, which the later passes can widen and rearrange.

use crate::llvm::{Builder, Function, Type, Value};

const MOST_ELEMENTS: u64 = 128;

pub fn expand(function: Function) {
    for call in function.instructions() {
        if matches!(call.intrinsic().as_deref(), Some("memcpy" | "memmove" | "memset")) && expand_one(call).is_some() {
            call.erase();
        }
    }
}

fn expand_one(call: Value) -> Option<Value> {
    let [destination, source, length, volatile] = call.arguments().try_into().ok()?;
    let length = length.as_uint().filter(|&length| length > 0 && volatile.as_uint() == Some(0))?;
    let is_copy = source.ty().address_space().is_some();
    let alignment = call.argument_alignment(0).min(if is_copy { call.argument_alignment(1) } else { 8 });
    let size = alignment.min(8).min(1 << length.trailing_zeros());
    let ty = Type::int(8 * size as u32).vector(Some(length / size).filter(|&count| count <= MOST_ELEMENTS)? as usize);
    let build = Builder::before(call);
    let data = match is_copy {
        true => build.load(ty, source).aligned(size),
        false => ty.constant((source.as_uint()? * 0x0101_0101_0101_0101) as i64),
    };
    Some(build.store(data, destination).aligned(size))
}
