//! Building and taking apart vectors, arrays and structs.

use super::builder::{Builder, Operation};
use crate::spirv::error::{Result, invalid};
use crate::spirv::reader::types::Type;
use crate::spirv::reader::value::{Value, list};

impl Builder<'_> {
    /// A vector's lanes, or a scalar alone.
    pub fn lanes(&mut self, value: Value) -> Vec<Value> {
        let Type::Vector(element, lanes) = &value.ty else { return vec![value] };
        (0..*lanes).map(|lane| self.emit(element, format!("extractelement {value}, i32 {lane}"))).collect()
    }

    /// A composite from its members. A scalar is its own only member.
    pub fn assemble(&mut self, ty: &Type, mut members: Vec<Value>) -> Result<Value> {
        if ty.member_count().unwrap_or(1) != members.len() as u64 {
            return Err(invalid!("`{ty}` is given {} members", members.len()));
        }
        if ty.member_count().is_err() {
            return Ok(members.remove(0));
        }
        let mut whole = Value::undefined(ty.clone());
        for (index, member) in (0..).zip(&members) {
            whole = self.with_member(&whole, index, member);
        }
        Ok(whole)
    }

    pub fn splat(&mut self, scalar: Value, ty: &Type) -> Result<Value> {
        let members = vec![scalar; ty.lanes() as usize];
        if ty.lanes() > 1 && members[0].bits().is_some() {
            return Value::composite(ty.clone(), members);
        }
        self.assemble(ty, members)
    }

    fn member(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let text = match whole.ty {
            Type::Vector(..) => format!("extractelement {whole}, i32 {index}"),
            _ => format!("extractvalue {whole}, {index}"),
        };
        Ok(self.emit(whole.ty.member(index.into())?, text))
    }

    fn with_member(&mut self, whole: &Value, index: u32, member: &Value) -> Value {
        let text = match whole.ty {
            Type::Vector(..) => format!("insertelement {whole}, {member}, i32 {index}"),
            _ => format!("insertvalue {whole}, {member}, {index}"),
        };
        self.emit(&whole.ty, text)
    }

    pub fn construct(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let mut members = self.all(operation.operands)?;
        if let Type::Vector(..) = operation.ty {
            members = members.into_iter().flat_map(|part| self.lanes(part)).collect();
        }
        self.assemble(&operation.ty, members)
    }

    pub fn extract(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let operands = operation.operands;
        if let Some(&name) = self.work_item_vectors.get(&operands.word(0)?) {
            return self.work_item(name, Some(Value::int(operands.word(1)?)), &operation.ty);
        }
        let whole = self.operand(operands, 0)?;
        operands.skip(1).0.iter().try_fold(whole, |whole, &index| self.member(&whole, index))
    }

    pub fn insert(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [new, whole] = self.first(operation.operands)?;
        self.replace(whole, operation.operands.skip(2).0, new)
    }

    fn replace(&mut self, whole: Value, path: &[u32], new: Value) -> Result<Value> {
        let (index, member) = match *path {
            [] => return Ok(new),
            [index] => (index, new),
            [index, ..] => {
                let old = self.member(&whole, index)?;
                (index, self.replace(old, &path[1..], new)?)
            }
        };
        Ok(self.with_member(&whole, index, &member))
    }

    pub fn dynamic_lane(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let reads = operation.op == spirv::Op::VectorExtractDynamic;
        if let (true, Some(&name)) = (reads, self.work_item_vectors.get(&operation.operands.word(0)?)) {
            let dimension = self.operand(operation.operands, 1)?;
            return self.work_item(name, Some(dimension), &operation.ty);
        }
        let operands = list(self.all(operation.operands)?);
        Ok(self.emit(&operation.ty, format!("{} {operands}", if reads { "extractelement" } else { "insertelement" })))
    }

    pub fn shuffle(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [first, second] = self.first(operation.operands)?;
        let picks = operation.operands.skip(2).0;
        if first.ty == second.ty && first.ty.lanes() > 1 {
            let mask = list(picks.iter().map(|&pick| match pick {
                u32::MAX => "i32 poison".into(),
                _ => format!("i32 {pick}"),
            }));
            let text = format!("shufflevector {first}, {second}, <{} x i32> <{mask}>", picks.len());
            return Ok(self.emit(&operation.ty, text));
        }
        // LLVM's shuffle needs two vectors of one length.
        let lanes = [self.lanes(first), self.lanes(second)].concat();
        let undefined = Value::undefined(operation.ty.scalar().clone());
        let members = picks.iter().map(|&pick| lanes.get(pick as usize).unwrap_or(&undefined).clone()).collect();
        self.assemble(&operation.ty, members)
    }
}
