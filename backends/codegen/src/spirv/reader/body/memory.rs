//! Variables, loads, stores, copies and addresses.

use spirv::{MemoryAccess, Op};

use super::builder::{Builder, Effects, Operation};
use crate::spirv::binary::Operands;
use crate::spirv::error::{Result, invalid};
use crate::spirv::reader::globals::{Global, Globals, alignment};
use crate::spirv::reader::types::{I32, I64, Sign, Space, Type};
use crate::spirv::reader::value::{Value, list};

/// An instruction's optional memory operands.
struct Access {
    volatile: bool,
    alignment: Option<u32>,
}

impl Access {
    /// Reads one set of memory operands, and returns what follows it.
    fn read(operands: Operands<'_>) -> (Self, Operands<'_>) {
        let mask = MemoryAccess::from_bits_retain(operands.optional(0).unwrap_or(0));
        let aligned = mask.contains(MemoryAccess::ALIGNED);
        let alignment = operands.optional(1).filter(|bytes| aligned && bytes.is_power_of_two());
        let with_operand =
            mask - MemoryAccess::VOLATILE - MemoryAccess::NONTEMPORAL - MemoryAccess::NON_PRIVATE_POINTER;
        let rest = operands.skip(1 + with_operand.bits().count_ones() as usize);
        (Self { volatile: mask.contains(MemoryAccess::VOLATILE), alignment }, rest)
    }

    /// A load or a store with these operands.
    fn spell(&self, opcode: &str, operands: &str) -> String {
        let volatile = if self.volatile { " volatile" } else { "" };
        let align = self.alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default();
        format!("{opcode}{volatile} {operands}{align}")
    }
}

/// The operands of the `getelementptr` for an access chain, whose `arguments` are a base and its indices.
pub fn address_operands(globals: &Globals, op: Op, arguments: &[Value]) -> Result<String> {
    let (base, element, path) = match (op, arguments) {
        (Op::AccessChain | Op::InBoundsAccessChain, [base, path @ ..]) => (base, Value::zero(I64), path),
        (_, [base, element, path @ ..]) => (base, element.clone(), path),
        _ => return Err(invalid!("too few operands")),
    };
    let pointee = globals.pointee(&base.ty)?;
    let (mut reached, mut indices) = (&pointee, vec![element]);
    for index in path {
        let (next, index) = match reached {
            Type::Array(element, _) | Type::Vector(element, _) => (&**element, index.clone()),
            _ => {
                let member = index.constant("the index of a struct's member")?;
                (reached.member(member)?, Value::int(member as u32))
            }
        };
        reached = next;
        indices.push(index);
    }
    let pointee = if pointee == Type::Void { Type::Int(8) } else { pointee };
    Ok(format!("{pointee}, {base}, {}", list(indices)))
}

fn size_of(ty: &Type) -> Value {
    Value::text(I64, format!("ptrtoint (ptr getelementptr ({ty}, ptr null, i32 1) to i64)"))
}

impl Builder<'_> {
    pub fn variable(&mut self, operation: &Operation<'_>) -> Result<Value> {
        if operation.ty.pointer()?.0 != Space::Private {
            return Err(invalid!("a variable inside a function is not private"));
        }
        let (contents, align) = (self.globals.pointee(&operation.ty)?, alignment(self.module, operation.id, ", "));
        let address = self.in_prologue(|builder| builder.emit(&operation.ty, format!("alloca {contents}{align}")));
        if let Some(initial) = operation.operands.optional(1) {
            let initial = self.value(initial)?;
            self.statement(format!("store {initial}, {address}{align}"));
        }
        Ok(address)
    }

    pub fn load(&mut self, operation: &Operation<'_>) -> Result<Value> {
        if let Some(Global::BuiltIn(which, contents, _)) = self.globals.values.get(&operation.operands.word(0)?)
            && *contents == operation.ty
        {
            return self.load_built_in(*which, operation);
        }
        let ([address], (access, _)) = (self.first(operation.operands)?, Access::read(operation.operands.skip(1)));
        Ok(self.emit(&operation.ty, access.spell("load", &format!("{}, {address}", operation.ty))))
    }

    pub fn store(&mut self, operands: Operands<'_>) -> Result<()> {
        let ([address, value], (access, _)) = (self.first(operands)?, Access::read(operands.skip(2)));
        self.statement(access.spell("store", &format!("{value}, {address}")));
        Ok(())
    }

    /// SPIR-V has no separate move, and clang writes `memmove` as a copy, so the ranges may overlap.
    pub fn copy_memory(&mut self, op: Op, operands: Operands<'_>) -> Result<()> {
        let [to, from] = self.first(operands)?;
        let (size, rest) = match op {
            Op::CopyMemorySized => (self.operand(operands, 2)?, operands.skip(3)),
            _ => (size_of(&self.globals.pointee(&to.ty)?), operands.skip(2)),
        };
        let size = self.resize(size, &I64, Sign::Unsigned)?;
        let (target, rest) = Access::read(rest);
        let source = Access::read(rest).0;
        let pointer = |value: &Value, access: &Access| {
            format!("{} align {} {}", value.ty, access.alignment.unwrap_or(1), value.bare())
        };
        let symbol = format!("llvm.memmove.{}.{}.i64", to.ty.intrinsic_suffix(), from.ty.intrinsic_suffix());
        self.output.declare(&symbol, || format!("declare void @{symbol}({}, {}, i64, i1)", to.ty, from.ty));
        let (to, from, volatile) = (pointer(&to, &target), pointer(&from, &source), target.volatile || source.volatile);
        self.statement(format!("call void @{symbol}({to}, {from}, {size}, i1 {volatile})"));
        Ok(())
    }

    pub fn address(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let arguments = self.all(operation.operands)?;
        let operands = address_operands(self.globals, operation.op, &arguments)?;
        let (base, ty) = (&arguments[0], Type::Pointer(arguments[0].ty.pointer()?.0, operation.ty.pointer()?.1));
        // Leaving a constant alone keeps `printf`'s format recognisable.
        if arguments[1..].iter().all(|index| index.bits() == Some(0)) {
            return Ok(base.clone().retyped(&ty));
        }
        let in_bounds = matches!(operation.op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        Ok(self.emit(&ty, format!("getelementptr{} {operands}", if in_bounds { " inbounds" } else { "" })))
    }

    /// The size of a pointee, or the number of pointees between two addresses.
    pub fn measure(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [first] = self.first(operation.operands)?;
        let mut result = size_of(&self.globals.pointee(&first.ty)?);
        if operation.op == Op::PtrDiff {
            let second = self.operand(operation.operands, 1)?;
            let (first, second) = (self.recast(first, &I64), self.recast(second, &I64));
            let bytes = self.binary("sub", &first, &second);
            result = self.binary("sdiv", &bytes, &result);
        }
        self.resize(result, &operation.ty, Sign::Signed)
    }

    /// Asks which address space a generic pointer is in.
    pub fn inspect_generic(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let pointer = self.first::<1>(operation.operands)?;
        if operation.op == Op::GenericPtrMemSemantics {
            let fence = self.call("_Z9get_fencePU3AS4v", &I32, &pointer, Effects::None);
            return Ok(self.binary("shl", &fence, &Value::int(super::groups::FENCE_SHIFT)));
        }
        let symbol = match operation.ty.pointer()?.0 {
            Space::Global => "__to_global",
            Space::Local => "__to_local",
            Space::Private => "__to_private",
            space => return Err(invalid!("a generic pointer is never a {space:?} one")),
        };
        Ok(self.call(symbol, &operation.ty, &pointer, Effects::None))
    }
}
