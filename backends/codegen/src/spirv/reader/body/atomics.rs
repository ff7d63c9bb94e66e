//! Atomics. LLVM's own instructions say exactly what SPIR-V's do, in every address space, so no builtin is called.

use spirv::{MemorySemantics, Op};

use super::builder::{Builder, Operation};
use crate::spirv::binary::Operands;
use crate::spirv::error::Result;
use crate::spirv::reader::types::{I32, Type};
use crate::spirv::reader::value::Value;

/// The `atomicrmw` operation for `op`.
pub fn update_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => "xchg",
        Op::AtomicIAdd | Op::AtomicIIncrement => "add",
        Op::AtomicISub | Op::AtomicIDecrement => "sub",
        Op::AtomicSMin => "min",
        Op::AtomicUMin => "umin",
        Op::AtomicSMax => "max",
        Op::AtomicUMax => "umax",
        Op::AtomicAnd => "and",
        Op::AtomicOr => "or",
        Op::AtomicXor => "xor",
        Op::AtomicFAddEXT => "fadd",
        Op::AtomicFMinEXT => "fmin",
        Op::AtomicFMaxEXT => "fmax",
        _ => return None,
    })
}

/// LLVM's ordering for memory semantics. Any order that is not relaxed, or not known yet, becomes the strongest.
fn ordering(semantics: &Value) -> &'static str {
    let ordered = MemorySemantics::ACQUIRE
        | MemorySemantics::RELEASE
        | MemorySemantics::ACQUIRE_RELEASE
        | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    match semantics.bits() {
        Some(bits) if bits as u32 & ordered.bits() == 0 => "monotonic",
        _ => "seq_cst",
    }
}

impl Builder<'_> {
    pub fn atomic_load(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let ([address, _scope, semantics], ty) = (self.first(operation.operands)?, &operation.ty);
        Ok(self.emit(ty, format!("load atomic {ty}, {address} {}, align {}", ordering(&semantics), ty.bits()? / 8)))
    }

    pub fn atomic_store(&mut self, op: Op, operands: Operands<'_>) -> Result<()> {
        let [address, _scope, semantics] = self.first(operands)?;
        let value = if op == Op::AtomicStore { self.operand(operands, 3)? } else { Value::zero(I32) };
        let bytes = value.ty.bits()? / 8;
        self.statement(format!("store atomic {value}, {address} {}, align {bytes}", ordering(&semantics)));
        Ok(())
    }

    pub fn atomic_update(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [address, _scope, semantics] = self.first(operation.operands)?;
        let value = match operation.op {
            Op::AtomicFlagTestAndSet => Value::int(1),
            Op::AtomicIIncrement | Op::AtomicIDecrement => Value::from_bits(operation.ty.clone(), 1)?,
            _ => self.operand(operation.operands, 3)?,
        };
        let name = update_name(operation.op).unwrap_or_default();
        let old = self.emit(&value.ty, format!("atomicrmw {name} {address}, {value} {}", ordering(&semantics)));
        Ok(if operation.ty == Type::Bool { self.is_nonzero(&old) } else { old })
    }

    pub fn compare_exchange(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [address, _scope, success, failure, new, expected] = self.first(operation.operands)?;
        let integer = Type::Int(operation.ty.bits()?);
        let (new, expected) = (self.recast(new, &integer), self.recast(expected, &integer));
        let text = format!("cmpxchg {address}, {expected}, {new} {} {}", ordering(&success), ordering(&failure));
        let pair = self.emit(&integer, text).bare();
        let old = self.emit(&integer, format!("extractvalue {{ {integer}, i1 }} {pair}, 0"));
        Ok(self.recast(old, &operation.ty))
    }
}
