//! Refuses what is left in a flattened program that no target can run.

use super::Refusal;
use crate::builtins::plain_name;
use crate::llvm::{Function, Module, Opcode, Value};
use crate::spir;

pub fn check(module: &Module) -> Result<(), Refusal> {
    for kernel in module.functions().into_iter().filter(|function| function.is_kernel()) {
        check_kernel(kernel)?;
        kernel.instructions().into_iter().try_for_each(check_instruction)?;
    }
    module.globals().into_iter().try_for_each(check_global)
}

fn check_kernel(kernel: Function) -> Result<(), String> {
    let name = kernel.name();
    if let Some(parameter) = kernel.parameters().into_iter().find(|parameter| parameter.ty().has_target_type()) {
        return Err(format!("{name} takes a {:?}: pipes and queues are not supported", parameter.ty()));
    }
    let product =
        |kind| kernel.metadata(kind).map(|sizes| sizes.into_iter().filter_map(Value::as_uint).product::<u64>());
    match product("intel_reqd_sub_group_size") {
        Some(size) if Some(size) != product("reqd_work_group_size") => Err(format!(
            "{name} asks for intel_reqd_sub_group_size({size}), but a sub-group is always the whole work-group. \
             It needs a reqd_work_group_size of {size} too"
        )),
        _ => Ok(()),
    }
}

fn check_instruction(instruction: Value) -> Result<(), Refusal> {
    let refuse = |message: &str| Err(Refusal::at(instruction, message));
    if instruction.is(Opcode::LLVMAlloca) && !instruction.operand(0).is_constant() {
        return refuse("arrays whose size is not constant are not supported");
    }
    if instruction.is(Opcode::LLVMIndirectBr) || instruction.is(Opcode::LLVMCallBr) {
        return refuse("computed jumps are not supported");
    }
    if !instruction.is(Opcode::LLVMCall) {
        return Ok(());
    }
    let Some(callee) = instruction.callee() else {
        return refuse("inline assembly, and calls through pointers or blocks, are not supported");
    };
    let symbol = callee.name();
    let name = plain_name(&symbol);
    if !callee.value().is_declaration() {
        let takes = callee.parameters().into_iter().map(Value::ty);
        let fits = takes.eq(instruction.arguments().into_iter().map(Value::ty))
            && callee.value().global_type().result() == instruction.ty();
        return match fits {
            true => refuse(&format!("{name} is recursive, which OpenCL C does not allow")),
            false => refuse(&format!("this call of {name} does not match its definition")),
        };
    }
    match callee.intrinsic().is_some() || name.starts_with("__kmx_") {
        true => Ok(()),
        false => refuse(&format!("{name} is not defined in the program, and is not a supported builtin")),
    }
}

fn check_global(global: Value) -> Result<(), Refusal> {
    let name = global.name();
    if global.is_declaration() {
        return Err(format!("the variable {name} is declared, but not defined").into());
    }
    // Each specialised variant is a binary of its own, and they could not share such a variable.
    if global.ty().address_space() == Some(spir::GLOBAL) && !global.is_read_only() {
        return Err(format!("{name}: program-scope global variables are not supported; pass a buffer").into());
    }
    Ok(())
}
