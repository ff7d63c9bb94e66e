//! Turns a program into what a target compiles: each kernel as one function, which calls only LLVM's intrinsics and
//! the [primitives](crate::primitive).

mod alignment;
mod division;
mod generic;
mod libm;
mod padding;
mod printf;
mod shuffles;
mod support;
#[cfg(test)]
mod tests;

pub use self::alignment::allow_unaligned_vectors;
pub use self::support::lacks_a_function;
use crate::builtins;
use crate::llvm::{Linkage, Module, Place, Value};
use crate::snapshots::Snapshots;
use crate::spir;

/// Why a program cannot be compiled.
#[derive(Debug)]
pub struct Refusal {
    /// `FILE:LINE`, if it is known.
    pub place: Option<String>,
    pub message: String,
}

impl Refusal {
    fn at(instruction: Value, message: impl Into<String>) -> Refusal {
        let kernel = instruction.block().function().name();
        Refusal {
            place: instruction.place(),
            message: format!("{} (in {})", message.into(), builtins::plain_name(&kernel)),
        }
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Refusal {
        Refusal { place: None, message }
    }
}

/// Removes what the kernels `wanted` do not use.
pub fn keep_kernels(module: &Module, wanted: &[&str]) -> Result<(), Refusal> {
    for function in module.definitions() {
        if !(function.is_kernel() && wanted.contains(&function.name().as_str())) {
            function.use_c_convention();
            function.value().set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    for global in module.globals().into_iter().filter(|global| !global.is_declaration()) {
        if global.name().starts_with("llvm.") {
            global.erase_global();
        } else {
            global.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    Ok(module.run_passes("globaldce", None)?)
}

/// Links the builtins and inlines everything.
pub fn flatten(module: Module, target: builtins::Target, snapshots: &mut Snapshots) -> Result<Module, Refusal> {
    let module = spir::with_plain_types(module)?;
    support::check_sub_groups(&module)?;
    libm::call_builtins(&module);
    builtins::link(&module, target)?;
    snapshots.take("builtins", || module.text());
    inline(&module)?;
    forget_inlined_restrict(&module);
    division::guard(&module);
    padding::define(&module);
    printf::lower(&module)?;
    generic::resolve(&module)?;
    module.run_passes("globaldce", None)?;
    support::check(&module)?;
    shuffles::check(&module)?;
    alignment::align_arrays(&module);
    snapshots.take("inlined", || module.text());
    Ok(module)
}

fn inline(module: &Module) -> Result<(), String> {
    for function in module.functions() {
        if !function.is_kernel() {
            function.use_c_convention();
        }
        if function.value().is_declaration() {
            continue;
        }
        if !function.is_kernel() {
            function.value().set_linkage(Linkage::LLVMInternalLinkage);
        }
        function.force_inlining();
    }
    // Variables become values first, so that constant arguments choose branches as the inliner copies.
    module.run_passes("function(lower-expect,sroa),always-inline,globaldce,function(sroa,instsimplify)", None)?;
    module.functions().into_iter().for_each(|function| function.remove_attribute(Place::Function, "alwaysinline"));
    Ok(())
}

/// Inlining keeps a function's `restrict` as marks on its instructions. LLVM would take those to hold across barriers, and
/// from one call in a loop to the next, where the pointers may have been swapped. A kernel's own `restrict` stays.
fn forget_inlined_restrict(module: &Module) {
    for instruction in module.instructions() {
        if instruction.intrinsic().as_deref() == Some("experimental.noalias.scope.decl") {
            instruction.erase();
        } else {
            ["noalias", "alias.scope"].into_iter().for_each(|kind| instruction.drop_metadata(kind));
        }
    }
}
