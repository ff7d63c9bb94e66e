//! Generic pointers: finds the address space behind those whose use depends on it.
//!
//! A generic pointer carries no tag, so `to_global` and its like are answered by following it back to where it was
//! made. That fails only for a pointer loaded from memory.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::Refusal;
use crate::builtins::plain_name;
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Type, Value};
use crate::spir;

const CLK_LOCAL_MEM_FENCE: i32 = 1;
const CLK_GLOBAL_MEM_FENCE: i32 = 2;

pub fn resolve(module: &Module) -> Result<(), Refusal> {
    for instruction in module.instructions() {
        if instruction.is_atomic() {
            name_atomic_space(instruction);
        }
        let callee = instruction.callee().filter(|callee| callee.value().is_declaration());
        if let Some(name) = callee.and_then(|callee| query(&callee.name())) {
            answer_query(instruction, name)?;
        }
    }
    fold_null_casts(module);
    Ok(())
}

/// An atomic operation on local memory needs no lock, if a target can see that it is one.
fn name_atomic_space(atomic: Value) {
    let Some(address) = atomic.address().filter(|address| address.ty().address_space() == Some(spir::GENERIC)) else {
        return;
    };
    let spaces = ancestry(address).map(|pointers| BTreeSet::from_iter(pointers.into_iter().filter_map(named_space)));
    if let Some(&[space]) = spaces.map(Vec::from_iter).as_deref() {
        let named = Builder::before(atomic).cast(Opcode::LLVMAddrSpaceCast, address, Type::pointer(space));
        atomic.set_address(named);
    }
}

/// The name of the builtin `symbol`, if it asks which address space a pointer is in.
pub fn query(symbol: &str) -> Option<&'static str> {
    let name = plain_name(symbol).trim_start_matches('_');
    ["to_global", "to_local", "to_private", "get_fence"].into_iter().find(|&query| query == name)
}

fn answer_query(call: Value, name: &str) -> Result<(), Refusal> {
    let [pointer] = call.arguments()[..] else { return Ok(()) };
    let builder = Builder::before(call);
    let is_in =
        |space: u32| Some(builder.compare(IntPredicate::LLVMIntEQ, space_of(pointer)?, Value::i32(space as i32)));
    let answer = match call.ty().address_space() {
        Some(space) => {
            let unknown =
                || Refusal::at(call, format!("{name} is not supported on a pointer that was stored in memory"));
            let named = builder.cast(Opcode::LLVMAddrSpaceCast, pointer, call.ty());
            builder.select(is_in(space).ok_or_else(unknown)?, named, call.ty().zero())
        }
        None => is_in(spir::LOCAL).map_or(Value::i32(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE), |is_local| {
            builder.select(is_local, Value::i32(CLK_LOCAL_MEM_FENCE), Value::i32(CLK_GLOBAL_MEM_FENCE))
        }),
    };
    call.replace_uses(answer);
    call.erase();
    Ok(())
}

fn named_space(pointer: Value) -> Option<u32> {
    pointer.ty().address_space().filter(|&space| space != spir::GENERIC)
}

/// The pointers that a generic one is made from.
fn parents(pointer: Value) -> Option<Vec<Value>> {
    match pointer.opcode() {
        _ if named_space(pointer).is_some() || pointer.is_undefined() || pointer == pointer.ty().zero() => {
            Some(Vec::new())
        }
        Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMGetElementPtr) => Some(vec![pointer.operand(0)]),
        Some(Opcode::LLVMSelect) => Some(pointer.operands()[1..].to_vec()),
        Some(Opcode::LLVMPHI) => Some(pointer.operands()),
        _ => None,
    }
}

/// `pointer` and all that it comes from, if every path leads back to a named address space or to null.
fn ancestry(pointer: Value) -> Option<Vec<Value>> {
    let (mut found, mut next) = (vec![pointer], 0);
    while let Some(&value) = found.get(next) {
        let new: Vec<_> = parents(value)?.into_iter().filter(|parent| !found.contains(parent)).collect();
        found.extend(new);
        next += 1;
    }
    Some(found)
}

/// The number of the address space that `pointer` is in, computed beside it.
fn space_of(pointer: Value) -> Option<Value> {
    ancestry(pointer).map(|_| mirror(pointer, &mut IndexMap::new()))
}

fn mirror(pointer: Value, known: &mut IndexMap<Value, Value>) -> Value {
    if let Some(&space) = known.get(&pointer) {
        return space;
    }
    let space = match parents(pointer).unwrap_or_default()[..] {
        [] => Value::i32(named_space(pointer).unwrap_or(spir::GENERIC) as i32),
        _ if pointer.is(Opcode::LLVMPHI) => {
            let phi = Builder::before(pointer).phi(Type::int(32));
            known.insert(pointer, phi);
            pointer.incoming().into_iter().for_each(|(parent, from)| phi.add_incoming(mirror(parent, known), from));
            phi
        }
        [then, otherwise] => {
            Builder::before(pointer).select(pointer.operand(0), mirror(then, known), mirror(otherwise, known))
        }
        [parent, ..] => mirror(parent, known),
    };
    known.insert(pointer, space);
    space
}

/// Clang writes a null pointer as a cast of the generic one, which LLVM cannot tell is null.
fn fold_null_casts(module: &Module) {
    let Some(&kernel) = module.kernels().first() else { return };
    for ty in [spir::PRIVATE, spir::GLOBAL, spir::CONSTANT, spir::LOCAL].map(Type::pointer) {
        let cast =
            Builder::at_start(kernel.entry()).cast(Opcode::LLVMAddrSpaceCast, Type::pointer(spir::GENERIC).zero(), ty);
        if cast != ty.zero() {
            cast.replace_uses(ty.zero());
        }
    }
}
