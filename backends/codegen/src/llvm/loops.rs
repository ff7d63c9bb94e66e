//! The description of a loop, which the branches that repeat it carry as `!llvm.loop`.

use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;

use super::metadata::{named_numbers, node};
use super::{Value, context};

const LOOP: &str = "llvm.loop";

/// A description with these properties. It names itself first, to stay distinct from an equal one.
fn description(properties: impl IntoIterator<Item = LLVMMetadataRef>) -> LLVMMetadataRef {
    let itself = ffi!(LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
    let description = node(&mut Vec::from_iter([itself].into_iter().chain(properties)));
    ffi!(LLVMMetadataReplaceAllUsesWith(itself, description));
    description
}

impl Value {
    /// Whether it is a branch with a description.
    pub fn describes_loop(self) -> bool {
        self.metadata(LOOP).is_some()
    }

    /// The properties and source locations in a branch's description.
    fn loop_operands(self) -> Vec<Value> {
        let operands = self.metadata(LOOP).map(Value::operands).unwrap_or_default();
        operands.into_iter().skip(1).filter(|operand| !operand.0.is_null()).collect()
    }

    fn is_metadata_of(self, kind: LLVMMetadataKind) -> bool {
        ffi!(LLVMGetMetadataKind(self.as_metadata())) as u32 == kind as u32
    }

    /// The number in a `!{!"name", i32 N}`.
    fn as_property(self, name: &str) -> Option<i32> {
        match self.is_metadata_of(LLVMMetadataKind::LLVMMDTupleMetadataKind).then(|| self.operands())?[..] {
            [key, value] if key.as_metadata_text()? == name => value.as_int().map(|number| number as i32),
            _ => None,
        }
    }

    /// The line on which the loop that this branch repeats begins.
    pub fn loop_line(self) -> Option<u32> {
        let mut operands = self.loop_operands().into_iter();
        let start = operands.find(|operand| operand.is_metadata_of(LLVMMetadataKind::LLVMDILocationMetadataKind))?;
        Some(ffi!(LLVMDILocationGetLine(start.as_metadata())))
    }

    /// A numeric property of the loop that this branch repeats.
    pub fn loop_property(self, name: &str) -> Option<i32> {
        self.loop_operands().into_iter().find_map(|operand| operand.as_property(name))
    }

    /// Whether the loop that this branch repeats has a property whose name starts with `prefix`.
    pub fn has_loop_property_under(self, prefix: &str) -> bool {
        let is_tuple = |operand: &Value| operand.is_metadata_of(LLVMMetadataKind::LLVMMDTupleMetadataKind);
        let name = |property: Value| property.operands().first()?.as_metadata_text();
        self.loop_operands().into_iter().filter(is_tuple).filter_map(name).any(|name| name.starts_with(prefix))
    }

    /// Sets a numeric property of the loop that `latches` repeat, and keeps its others.
    pub fn set_loop_property(latches: &[Value], name: &str, value: i32) {
        let Some(described) = latches.iter().find(|latch| latch.describes_loop()).or(latches.first()) else { return };
        let kept = described.loop_operands().into_iter().filter(|operand| operand.as_property(name).is_none());
        let description = description(kept.map(Value::as_metadata).chain([named_numbers(name, &[value])]));
        latches.iter().for_each(|latch| latch.set_metadata(LOOP, description));
    }

    /// Asks LLVM to unroll the loop that this branch repeats so many times, whatever it was asked before.
    pub fn ask_unrolling(self, times: usize) {
        self.set_metadata(LOOP, description([named_numbers("llvm.loop.unroll.count", &[times as i32])]));
    }

    /// Takes over the description that `old` has, if any.
    pub fn describe_loop_like(self, old: Value) {
        if let Some(description) = old.metadata(LOOP) {
            self.set_metadata(LOOP, description.as_metadata());
        }
    }
}
