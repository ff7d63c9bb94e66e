//! Barriers, fences, asynchronous copies, and the collectives of work-groups and sub-groups.

use spirv::{GroupOperation, MemorySemantics, Op, Scope};

use super::builder::{Argument, Builder, Effects, Operation};
use crate::spirv::binary::Operands;
use crate::spirv::error::{Result, unsupported};
use crate::spirv::reader::mangle::CType;
use crate::spirv::reader::module::named;
use crate::spirv::reader::types::{I32, I64, Sign, Space, Type};
use crate::spirv::reader::value::Value;

/// From `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE` to the same two bits of memory semantics.
pub const FENCE_SHIFT: u32 = 8;
const CLK_IMAGE_MEM_FENCE: u32 = 4;
const ALL_FENCES: u32 = 7;
const MEMORY_ORDER_SEQ_CST: u32 = 5;
const MEMORY_SCOPE_DEVICE: u32 = 2;

/// OpenCL C's word for a reduction, the sign of its operand, and whether some work-items may be absent.
pub fn reduction(op: Op) -> Option<(&'static str, Sign, bool)> {
    let name = match op {
        Op::GroupIAdd | Op::GroupFAdd | Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => "add",
        Op::GroupFMin | Op::GroupUMin | Op::GroupSMin => "min",
        Op::GroupFMax | Op::GroupUMax | Op::GroupSMax => "max",
        Op::GroupNonUniformFMin | Op::GroupNonUniformUMin | Op::GroupNonUniformSMin => "min",
        Op::GroupNonUniformFMax | Op::GroupNonUniformUMax | Op::GroupNonUniformSMax => "max",
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => "mul",
        Op::GroupNonUniformBitwiseAnd => "and",
        Op::GroupNonUniformBitwiseOr => "or",
        Op::GroupNonUniformBitwiseXor => "xor",
        _ => return None,
    };
    let unsigned = matches!(op, Op::GroupUMin | Op::GroupUMax | Op::GroupNonUniformUMin | Op::GroupNonUniformUMax);
    Some((name, Sign::signed_if(!unsigned), op as u32 >= Op::GroupNonUniformElect as u32))
}

/// OpenCL C's word for an instruction that passes a value between work-items.
pub fn exchange_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupBroadcast => "broadcast",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        _ => return None,
    })
}

/// The prefix of the builtins for an execution scope.
fn group(scope: &Value) -> Result<&'static str> {
    let scope = scope.constant("an execution scope")? as u32;
    match Scope::from_u32(scope) {
        Some(Scope::Workgroup) => Ok("work_group"),
        Some(Scope::Subgroup) => Ok("sub_group"),
        other => Err(unsupported!("the execution scope {}", named(other, scope))),
    }
}

fn fence_flags(semantics: &Value) -> Result<Argument> {
    let flags = semantics.bits().map_or(ALL_FENCES, |bits| {
        let images = bits as u32 & MemorySemantics::IMAGE_MEMORY.bits() != 0;
        bits as u32 >> FENCE_SHIFT & 3 | if images { CLK_IMAGE_MEM_FENCE } else { 0 }
    });
    Argument::new(Value::int(flags), Sign::Unsigned)
}

impl Builder<'_> {
    pub fn control_barrier(&mut self, operands: Operands<'_>) -> Result<()> {
        let [execution, _memory, semantics] = self.first(operands)?;
        let name = if group(&execution)? == "work_group" { "barrier" } else { "sub_group_barrier" };
        self.builtin(name, &Type::Void, vec![fence_flags(&semantics)?], Effects::Some);
        Ok(())
    }

    pub fn memory_barrier(&mut self, operands: Operands<'_>) -> Result<()> {
        let [scope, semantics] = self.first(operands)?;
        let mut arguments = vec![fence_flags(&semantics)?];
        let within_group = scope.bits().is_some_and(|scope| scope >= Scope::Workgroup as u64);
        if !within_group {
            for (name, value) in [("memory_order", MEMORY_ORDER_SEQ_CST), ("memory_scope", MEMORY_SCOPE_DEVICE)] {
                arguments.push(Argument { value: Value::int(value), c_type: CType::Named(name.into()) });
            }
        }
        let name = if within_group { "mem_fence" } else { "atomic_work_item_fence" };
        self.builtin(name, &Type::Void, arguments, Effects::Some);
        Ok(())
    }

    pub fn async_copy(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [_scope, to, from, count, stride, event] = self.first(operation.operands)?;
        let mut element = self.globals.pointee(&to.ty)?;
        while let Type::Array(inner, _) = element {
            element = (*inner).clone();
        }
        let mut arguments = vec![Argument::pointer(to, &element, false)?, Argument::pointer(from, &element, true)?];
        let strided = stride.bits() != Some(1);
        for size in [Some(count), strided.then_some(stride)].into_iter().flatten() {
            arguments.push(Argument::new(self.resize(size, &I64, Sign::Unsigned)?, Sign::Unsigned)?);
        }
        let event = if event.ty == Type::Event { event } else { Value::zero(Type::Event) };
        arguments.push(Argument::new(event, Sign::Signed)?);
        let name = if strided { "async_work_group_strided_copy" } else { "async_work_group_copy" };
        Ok(self.builtin(name, &Type::Event, arguments, Effects::Some))
    }

    pub fn wait_events(&mut self, operands: Operands<'_>) -> Result<()> {
        let [_scope, count, events] = self.first(operands)?;
        let private = Type::Pointer(Space::Private, events.ty.pointer()?.1);
        let (count, events) = (self.resize(count, &I32, Sign::Signed)?, self.recast(events, &private));
        let arguments = vec![Argument::new(count, Sign::Signed)?, Argument::pointer(events, &Type::Event, false)?];
        self.builtin("wait_group_events", &Type::Void, arguments, Effects::Some);
        Ok(())
    }

    pub fn vote(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [scope, vote] = self.first(operation.operands)?;
        let name = match operation.op {
            Op::GroupAll => "all",
            Op::GroupAny => "any",
            Op::GroupNonUniformAll => "non_uniform_all",
            _ => "non_uniform_any",
        };
        let vote = Argument::new(self.resize(vote, &I32, Sign::Unsigned)?, Sign::Signed)?;
        let outcome = self.builtin(&format!("{}_{name}", group(&scope)?), &I32, vec![vote], Effects::Some);
        Ok(self.is_nonzero(&outcome))
    }

    pub fn reduce(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let operands = operation.operands;
        let (scope, value) = (self.operand(operands, 0)?, self.operand(operands, 2)?);
        let (name, sign, partial) = reduction(operation.op).ok_or_else(|| unsupported!("this instruction"))?;
        let shape = match GroupOperation::from_u32(operands.word(1)?) {
            Some(GroupOperation::Reduce) => "reduce",
            Some(GroupOperation::InclusiveScan) => "scan_inclusive",
            Some(GroupOperation::ExclusiveScan) => "scan_exclusive",
            other => return Err(unsupported!("the group operation {}", named(other, operands.word(1)?))),
        };
        let name = format!("{}_{}{shape}_{name}", group(&scope)?, if partial { "non_uniform_" } else { "" });
        self.collective(&name, value, sign, &[])
    }

    pub fn exchange(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [scope, value] = self.first(operation.operands)?;
        let group = group(&scope)?;
        let mut ids = Vec::new();
        for source in self.all(operation.operands.skip(2))? {
            for id in self.lanes(source) {
                ids.push(self.resize(id, if group == "work_group" { &I64 } else { &I32 }, Sign::Unsigned)?);
            }
        }
        let name = format!("{group}_{}", exchange_name(operation.op).unwrap_or_default());
        self.collective(&name, value, Sign::Signed, &ids)
    }

    /// Calls a collective on each lane, since the builtins take scalars.
    fn collective(&mut self, name: &str, value: Value, sign: Sign, ids: &[Value]) -> Result<Value> {
        let (ty, mut results) = (value.ty.clone(), Vec::new());
        for lane in self.lanes(value) {
            let ids = ids.iter().map(|id| Argument::new(id.clone(), Sign::Unsigned));
            let arguments = std::iter::once(Argument::new(lane, sign)).chain(ids).collect::<Result<_>>()?;
            results.push(self.builtin(name, ty.scalar(), arguments, Effects::Some));
        }
        self.assemble(&ty, results)
    }
}
