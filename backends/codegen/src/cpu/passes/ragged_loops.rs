//! Keeps LLVM from unrolling a scalar loop whose length each work-item reads from memory, such as a sparse row's.
//!
//! Its end is mispredicted once for each work-item. Unrolled, it has two such ends: its own, and its remainder's.

use crate::analysis::{Agreement, Divergence, closure};
use crate::llvm::{Opcode, Value};

pub fn keep_rolled(lanes: &Divergence) {
    let flow = &lanes.flow;
    let is_ragged = |&header: &usize| flow.is_header(header) && lanes.leaving(header) == Agreement::Rarely;
    for header in (0..flow.blocks.len()).filter(is_ragged) {
        let latch = flow.body(header).find(|&block| flow.successors(block).contains(&header)).expect("a loop repeats");
        let repeat = flow.blocks[latch].terminator();
        let inputs =
            closure(repeat.condition(), |value| if value.is_instruction() { value.operands() } else { vec![] });
        let is_read = |value: &Value| value.is(Opcode::LLVMLoad) && lanes.spread(*value).linear().is_none();
        if inputs.iter().any(is_read) {
            Value::set_loop_property(&[repeat], "llvm.loop.unroll.runtime.disable", 1);
        }
    }
}
