//! Replaces the work-item queries, barriers and `printf` with the GPU's own.

use indexmap::IndexMap;

use crate::builtins::SHUFFLE;
use crate::llvm::{Builder, Function, Module, Opcode, Type, Value};
use crate::primitive;

/// Of an entry with its kernel inlined, whose first block still names the answer to each query.
pub fn lower(module: &Module, entry: Function) {
    let answers: IndexMap<_, _> = entry.entry().instructions().into_iter().map(|value| (value.name(), value)).collect();
    for call in entry.instructions() {
        let callee = call.callee().map(Function::name).unwrap_or_default();
        let Some(name) = callee.strip_prefix(primitive::PREFIX) else { continue };
        let axis = call.arguments().first().and_then(|axis| axis.as_uint());
        let query = axis.map_or(name.to_owned(), |axis| format!("{name}.{axis}"));
        match (callee.as_str(), answers.get(&query)) {
            (primitive::BARRIER, _) => {
                // The aligned form needs a whole warp to arrive together, and some work-items may skip a shuffle.
                let form = if call.is_marked(SHUFFLE) { "sync" } else { "sync.aligned" };
                Builder::before(call).intrinsic(&format!("nvvm.barrier.cta.{form}.all"), &[], &[Value::i32(0)]);
            }
            (primitive::PRINT, _) => call.replace_uses(print(module, call)),
            (_, Some(&answer)) => call.replace_uses(answer),
            (_, None) => continue,
        }
        call.erase();
    }
}

/// Whether it is a barrier that [`lower`] has made.
pub fn is_barrier(value: &Value) -> bool {
    value.intrinsic().is_some_and(|name| name.starts_with("nvvm.barrier"))
}

/// `vprintf` returns a count, where OpenCL's `printf` returns 0, or -1 for a failure.
fn print(module: &Module, call: Value) -> Value {
    let (builder, generic) = (Builder::before(call), Type::pointer(0));
    let declare = || module.add_function("vprintf", Type::function(Type::int(32), &[generic; 2]));
    let to_generic = |pointer: Value| builder.cast(Opcode::LLVMAddrSpaceCast, pointer, generic);
    let arguments: Vec<_> = call.arguments().into_iter().map(to_generic).collect();
    let count = builder.call(module.function("vprintf").unwrap_or_else(declare), &arguments);
    builder.binary(Opcode::LLVMAShr, count, Value::i32(31))
}
