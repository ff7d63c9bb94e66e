//! Generic pointers: finds the address space behind those whose use depends on it.
//!
//! A generic pointer carries no tag, so `to_global` and its like are answered while compiling.

use std::collections::{BTreeSet, HashSet};

use super::Refusal;
use crate::builtins::plain_name;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::spir;

const CLK_LOCAL_MEM_FENCE: i32 = 1;
const CLK_GLOBAL_MEM_FENCE: i32 = 2;

pub fn resolve(module: &Module) -> Result<(), Refusal> {
    for instruction in module.functions().into_iter().flat_map(|function| function.instructions()) {
        if instruction.is_atomic() {
            name_atomic_space(instruction);
        }
        if let Some(callee) = instruction.callee().filter(|callee| callee.value().is_declaration()) {
            answer_query(instruction, plain_name(&callee.name()))?;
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
    if let Some(space) = origin(address) {
        let named = Builder::before(atomic).cast(Opcode::LLVMAddrSpaceCast, address, Type::pointer(space));
        atomic.set_operand(usize::from(atomic.is(Opcode::LLVMStore)), named);
    }
}

fn answer_query(call: Value, name: &str) -> Result<(), Refusal> {
    let name = name.trim_start_matches('_');
    let (&[pointer], "to_global" | "to_local" | "to_private" | "get_fence") = (&call.arguments()[..], name) else {
        return Ok(());
    };
    let answer = match (name, origin(pointer)) {
        ("get_fence", Some(spir::LOCAL)) => Value::i32(CLK_LOCAL_MEM_FENCE),
        ("get_fence", Some(_)) => Value::i32(CLK_GLOBAL_MEM_FENCE),
        ("get_fence", None) => Value::i32(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE),
        (_, None) => {
            let message = format!("{name} is not supported on a pointer whose address space is known only at run time");
            return Err(Refusal::at(call, message));
        }
        (_, space) if space == call.ty().address_space() => {
            Builder::before(call).cast(Opcode::LLVMAddrSpaceCast, pointer, call.ty())
        }
        _ => call.ty().zero(),
    };
    call.replace_uses(answer);
    call.erase();
    Ok(())
}

/// The one address space that `pointer` can come from.
fn origin(pointer: Value) -> Option<u32> {
    let (mut pending, mut seen, mut spaces) = (vec![pointer], HashSet::new(), BTreeSet::new());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) || value.is_undefined() || value == value.ty().zero() {
            continue;
        }
        match (value.ty().address_space()?, value.opcode()) {
            (spir::GENERIC, Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMGetElementPtr)) => {
                pending.push(value.operand(0))
            }
            (spir::GENERIC, Some(Opcode::LLVMSelect)) => pending.extend(&value.operands()[1..]),
            (spir::GENERIC, Some(Opcode::LLVMPHI)) => pending.extend(value.operands()),
            (spir::GENERIC, _) => return None,
            (space, _) => drop(spaces.insert(space)),
        }
    }
    // A pointer that is always null is as global as it is anything else.
    (spaces.len() <= 1).then(|| spaces.first().copied().unwrap_or(spir::GLOBAL))
}

/// Clang writes a null pointer as a cast of the generic one, which LLVM cannot tell is null.
fn fold_null_casts(module: &Module) {
    let Some(kernel) = module.functions().into_iter().find(|function| function.is_kernel()) else { return };
    for ty in [spir::PRIVATE, spir::GLOBAL, spir::CONSTANT, spir::LOCAL].map(Type::pointer) {
        let cast =
            Builder::at_start(kernel.entry()).cast(Opcode::LLVMAddrSpaceCast, Type::pointer(spir::GENERIC).zero(), ty);
        if cast != ty.zero() {
            cast.replace_uses(ty.zero());
        }
    }
}
