//! Marker counters: a thread counts in registers, and adds its totals to the launch's buffer as it ends.

use std::collections::BTreeMap;

use kernmux_codegen_client::ptx_binary::KernelEntry;

use crate::llvm::{Builder, Function, Opcode, Type, Value};
use crate::{markers, primitive};

pub fn lower(entry: Function, kernel: &KernelEntry) {
    markers::insert_back_end(entry);
    let mut totals = BTreeMap::new();
    for marker in entry.instructions().into_iter().filter(|call| call.calls(primitive::COUNT)) {
        let site = marker.operand(0).as_uint().expect("a marker's site is constant");
        let total = *totals.entry(site).or_insert_with(|| zeroed_variable(entry));
        let builder = Builder::before(marker);
        builder.store(builder.add(builder.read(total), Value::u64(1)), total);
        marker.erase();
    }
    for exit in entry.instructions().into_iter().filter(|value| value.is(Opcode::LLVMRet)) {
        let builder = Builder::before(exit);
        for (&site, &total) in &totals {
            let counters = entry.parameters()[kernel.signature.parameters.len()];
            let counter = builder.element_address(Type::int(64), counters, &[Value::u64(site)]);
            builder.add_relaxed(counter, builder.read(total));
        }
    }
}

fn zeroed_variable(entry: Function) -> Value {
    let variable = Builder::at_start(entry.entry()).variable(Type::int(64));
    Builder::after(variable).store(Value::u64(0), variable);
    variable
}
