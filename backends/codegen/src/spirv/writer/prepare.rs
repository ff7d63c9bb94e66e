//! Rewrites what LLVM 22's SPIR-V back end would translate wrongly, or not at all.

use crate::builtins::{self, plain_name};
use crate::llvm::{Builder, Function, Linkage, Module, Opcode, Type, Value};
use crate::spir::KERNEL_BODY_PREFIX;
use crate::spirv::CLK_SNORM_INT8;

/// Strings that keep OpenCL C's words for each kernel's parameters, in `llvm-spirv`'s form: `KEY.KERNEL.a,b,`.
pub fn argument_notes(module: &Module) -> Vec<String> {
    let note = |kernel: Function, key| {
        let words = kernel.metadata(key)?.into_iter().map(|word| Some(word.as_metadata_text()? + ","));
        Some(format!("{key}.{}.{}", kernel.name(), words.collect::<Option<String>>()?))
    };
    let keys = ["kernel_arg_type", "kernel_arg_base_type", "kernel_arg_type_qual"];
    let kernels = module.kernels().into_iter();
    kernels.flat_map(|kernel| keys.map(|key| note(kernel, key))).flatten().collect()
}

pub fn prepare(module: &Module) -> Result<(), String> {
    module.strip_debug_info();
    let replaced: Vec<String> =
        module.functions().into_iter().filter(|&each| is_mistranslated(each)).map(Function::name).collect();
    builtins::link_only(module, &replaced)?;
    for function in module.definitions() {
        // C's plain `inline` promises a definition elsewhere, which a kernel never has.
        if function.value().linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.value().set_linkage(Linkage::LLVMInternalLinkage);
        }
        if replaced.contains(&function.name()) || function.name().starts_with(KERNEL_BODY_PREFIX) {
            function.use_c_convention();
            function.value().set_linkage(Linkage::LLVMInternalLinkage);
            function.force_inlining();
        }
    }
    module.run_passes("always-inline,globaldce,function(mem2reg)", None)?;
    for function in module.functions().into_iter().filter(|function| function.value().is_declaration()) {
        for call in function.calls().into_iter().filter(|_| function.intrinsic().is_none()) {
            point_at_first_elements(call);
        }
        match plain_name(&function.name()) {
            "ldexp" => widen_exponents(function),
            "get_image_channel_data_type" => function.calls().into_iter().for_each(renumber_channel_type),
            _ => {}
        }
    }
    module.functions().into_iter().try_for_each(narrow_long_long)?;
    let instructions = || module.instructions().into_iter();
    instructions().filter(|value| value.is(Opcode::LLVMZExt)).for_each(mask_low_bits);
    instructions().filter(|value| value.is(Opcode::LLVMAlloca)).for_each(keep_whole);
    Ok(())
}

/// It turns the extension of a truncated number into a mask, and forgets to truncate what it masks.
fn mask_low_bits(extension: Value) {
    let (low, ty) = (extension.operand(0), extension.ty());
    let Some(bits) = low.ty().element().int_bits().filter(|_| low.is(Opcode::LLVMTrunc)) else { return };
    let mut whole = low;
    while whole.is(Opcode::LLVMTrunc) {
        whole = whole.operand(0);
    }
    let builder = Builder::before(extension);
    let mask = ty.constant((1 << bits) - 1);
    extension.replace_uses(builder.binary(Opcode::LLVMAnd, builder.resize(whole, ty, false), mask));
    extension.erase();
}

/// A constant such as `1ULL` makes an expression 128 bits wide, which SPIR-V cannot hold. Mostly 64 would do.
fn narrow_long_long(function: Function) -> Result<(), String> {
    let is_wide = |value: Value| value.ty().int_bits().is_some_and(|bits| bits > 64);
    let has_wide = || function.instructions().into_iter().any(is_wide);
    if has_wide() {
        function.run_passes("instsimplify,aggressive-instcombine,dce", None)?;
    }
    match has_wide() {
        true => Err(format!(
            "{} computes with `long long` or an `LL` constant, whose 128 bits SPIR-V cannot hold; use `long` and `L`",
            plain_name(&function.name())
        )),
        false => Ok(()),
    }
}

fn is_mistranslated(function: Function) -> bool {
    let symbol = function.name();
    let (name, ty) = (plain_name(&symbol), function.value().global_type());
    let on_integers = || {
        let mut types = function.parameters().into_iter().map(Value::ty).chain([ty.result()]);
        types.all(|ty| ty.element().int_bits().is_some())
    };
    let atomic = name.strip_prefix("atomic_").or(name.strip_prefix("atom_")).unwrap_or_default();
    let atomic = atomic.trim_start_matches("fetch_").trim_end_matches("_explicit");
    // It takes the sign of a conversion's argument from the result, and tests all the bits in `any` and `all`.
    let wrong = (name.starts_with("convert_") && on_integers()) || ["any", "all"].contains(&name);
    // These it leaves as calls of functions that a driver need not have.
    let missing = ["inc", "dec", "xchg", "min", "max"].contains(&atomic) || name.ends_with("mem_fence");
    function.value().is_declaration() && name != symbol && (wrong || missing)
}

/// An array that decays to a pointer would be passed to a builtin under the array's own type.
fn point_at_first_elements(call: Value) {
    let inner = |ty: Type| Some(ty.element()).filter(|&element| element != ty && ty.vector_length().is_none());
    for (index, argument) in call.arguments().into_iter().enumerate() {
        let contents = match argument {
            _ if argument.is_global_variable() => argument.global_type(),
            _ if argument.is(Opcode::LLVMAlloca) => argument.allocated_type(),
            _ => continue,
        };
        if let Some(address) = first_part(&Builder::before(call), argument, contents, inner) {
            call.set_operand(index, address);
        }
    }
}

/// A variable that is used as the address of a pointer would take that type, and shrink to one pointer.
fn keep_whole(variable: Value) {
    let contents = variable.allocated_type();
    let reached = |user: Value| match user.opcode() {
        Some(Opcode::LLVMGetElementPtr) => user.source_type(),
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => user.accessed_type(),
        _ => contents.element(),
    };
    let mut uses = variable.uses();
    uses.retain(|&(user, _)| reached(user).address_space().is_some() && user.intrinsic().is_none());
    let first = || first_part(&Builder::after(variable), variable, contents, |ty| ty.members()?.first().copied());
    if let Some(address) = (!uses.is_empty()).then(first).flatten() {
        uses.into_iter().for_each(|(user, index)| user.set_operand(index, address));
    }
}

/// The address of the first thing in a variable, as deep as `inner` goes. `None` if that is the whole.
fn first_part(builder: &Builder, variable: Value, contents: Type, inner: fn(Type) -> Option<Type>) -> Option<Value> {
    let depth = std::iter::successors(inner(contents), |&ty| inner(ty)).count();
    (depth > 0).then(|| {
        // The builder would fold an address whose indices are all zero, so the first becomes zero afterwards.
        let unknown = builder.freeze(Value::i32(0));
        let address =
            builder.element_address(contents, variable, &[vec![unknown], vec![Value::i32(0); depth]].concat());
        unknown.replace_uses(Value::i32(0));
        unknown.erase();
        address
    })
}

/// SPIR-V's `ldexp` takes an exponent for each lane.
fn widen_exponents(ldexp: Function) {
    let ty = ldexp.value().global_type().result();
    let (Some(lanes), Some(stem)) = (ty.vector_length(), ldexp.name().strip_suffix('i').map(str::to_owned)) else {
        return;
    };
    for call in ldexp.calls().into_iter().filter(|call| call.operand(1).ty().vector_length().is_none()) {
        let builder = Builder::before(call);
        let exponents = builder.splat(call.operand(1), lanes);
        let signature = Type::function(ty, &[ty, exponents.ty()]);
        let wide = call.block().function().sibling(&format!("{stem}Dv{lanes}_i"), signature);
        call.replace_uses(builder.call(wide, &[call.operand(0), exponents]));
        wide.use_c_convention();
        call.erase();
    }
}

/// The call becomes an instruction that answers in SPIR-V's numbering.
fn renumber_channel_type(call: Value) {
    let renumbered = Builder::after(call).add(call, Value::i32(CLK_SNORM_INT8 as i32));
    call.replace_uses(renumbered);
    renumbered.set_operand(0, call);
}
