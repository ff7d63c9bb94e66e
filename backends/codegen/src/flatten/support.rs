//! Refuses what is left in a flattened program that no target can run.

use super::{Refusal, generic, printf};
use crate::builtins::{is_builtin, plain_name};
use crate::llvm::{Function, Module, Opcode, Value};
use crate::primitive;

pub fn check(module: &Module) -> Result<(), Refusal> {
    for kernel in module.kernels() {
        check_kernel(kernel)?;
        kernel.instructions().into_iter().try_for_each(check_instruction)?;
    }
    module.globals().into_iter().try_for_each(check_global)
}

/// Whether a program that is not yet flattened calls a function that neither it nor the compiler defines.
pub fn lacks_a_function(module: &Module) -> bool {
    let is_supplied = |symbol: &str| symbol == printf::NAME || generic::query(symbol).is_some() || is_builtin(symbol);
    module.functions().into_iter().any(|function| {
        let is_needed = function.value().is_declaration() && function.value().is_used();
        is_needed && function.intrinsic().is_none() && !is_supplied(&function.name())
    })
}

fn check_kernel(kernel: Function) -> Result<(), String> {
    let name = kernel.name();
    if let Some(parameter) = kernel.parameters().into_iter().find(|parameter| parameter.ty().has_target_type()) {
        return Err(format!("{name} takes a {:?}: pipes and queues are not supported", parameter.ty()));
    }
    Ok(())
}

/// Refuses a kernel that could notice that its sub-groups are not of the size it asks for. Builtins must still be calls.
pub fn check_sub_groups(module: &Module) -> Result<(), String> {
    for kernel in module.kernels() {
        let product =
            |kind| kernel.metadata(kind).map(|sizes| sizes.into_iter().filter_map(Value::as_uint).product::<u64>());
        let unmet = product("intel_reqd_sub_group_size").filter(|&size| Some(size) != product("reqd_work_group_size"));
        if let Some(size) = unmet.filter(|_| uses_sub_groups(kernel)) {
            return Err(format!(
                "{} asks for intel_reqd_sub_group_size({size}), but a sub-group is always the whole work-group. \
                 It needs a reqd_work_group_size of {size} too",
                kernel.name()
            ));
        }
    }
    Ok(())
}

fn uses_sub_groups(kernel: Function) -> bool {
    kernel
        .call_tree()
        .into_iter()
        .any(|function| function.value().is_declaration() && function.name().contains("sub_group"))
}

fn check_instruction(instruction: Value) -> Result<(), Refusal> {
    let refuse = |message: &str| Err(Refusal::at(instruction, message));
    if instruction.is(Opcode::LLVMAlloca) && !instruction.operand(0).is_constant() {
        return refuse("arrays whose size is not constant are not supported");
    }
    if instruction.is(Opcode::LLVMIndirectBr) || instruction.is(Opcode::LLVMCallBr) {
        return refuse("computed jumps are not supported");
    }
    if !instruction.is(Opcode::LLVMCall) || instruction.is_marked(crate::markers::INSTRUCTION) {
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
    match callee.intrinsic().is_some() || name.starts_with(primitive::PREFIX) {
        true => Ok(()),
        false => refuse(&format!("{name} is not defined in the program, and is not a supported builtin")),
    }
}

fn check_global(global: Value) -> Result<(), Refusal> {
    match global.is_declaration() {
        true => Err(format!("the variable {} is declared, but not defined", global.name()).into()),
        false => Ok(()),
    }
}
