//! Arithmetic, logic and comparisons, with their no-wrap and fast-math flags.

use spirv::{Decoration, FPFastMathMode, Op};

use super::builder::{Builder, Operation};
use crate::spirv::error::Result;
use crate::spirv::reader::types::{I32, Sign, Type};
use crate::spirv::reader::value::Value;

/// The LLVM instruction that does the same as `op`.
pub fn binary_opcode(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::FDiv => "fdiv",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseXor => "xor",
        _ => return None,
    })
}

/// The LLVM comparison that does the same as `op`.
pub fn predicate(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => "icmp ne",
        Op::UGreaterThan => "icmp ugt",
        Op::SGreaterThan => "icmp sgt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::SGreaterThanEqual => "icmp sge",
        Op::ULessThan => "icmp ult",
        Op::SLessThan => "icmp slt",
        Op::ULessThanEqual => "icmp ule",
        Op::SLessThanEqual => "icmp sle",
        Op::FOrdEqual => "fcmp oeq",
        Op::FUnordEqual => "fcmp ueq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FUnordNotEqual => "fcmp une",
        Op::FOrdLessThan => "fcmp olt",
        Op::FUnordLessThan => "fcmp ult",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

impl Builder<'_> {
    /// LLVM's flags for an operation, each with a space before it.
    pub fn flags(&self, operation: &Operation<'_>) -> String {
        let decorated = |decoration| self.module.is_decorated(operation.id, decoration);
        let mode = self.module.decoration_word(operation.id, Decoration::FPFastMathMode).unwrap_or(0);
        let allows = |wanted| operation.ty.is_float() && FPFastMathMode::from_bits_truncate(mode).contains(wanted);
        let wraps = matches!(operation.op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate);
        let fuses = self.contracts && matches!(operation.op, Op::FAdd | Op::FSub | Op::FMul);
        let flags = [
            (wraps && decorated(Decoration::NoUnsignedWrap), " nuw"),
            (wraps && decorated(Decoration::NoSignedWrap), " nsw"),
            (allows(FPFastMathMode::FAST), " fast"),
            (allows(FPFastMathMode::NOT_NAN), " nnan"),
            (allows(FPFastMathMode::NOT_INF), " ninf"),
            (allows(FPFastMathMode::NSZ), " nsz"),
            (allows(FPFastMathMode::ALLOW_RECIP), " arcp"),
            (allows(FPFastMathMode::ALLOW_REASSOC), " reassoc"),
            (allows(FPFastMathMode::ALLOW_CONTRACT) || fuses && !decorated(Decoration::NoContraction), " contract"),
        ];
        flags.iter().filter(|(set, _)| *set).map(|(_, flag)| *flag).collect()
    }

    pub fn arithmetic(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [mut left, mut right] = self.first(operation.operands)?;
        // clang writes `(uint)(uchar)wide` as a mask of `wide` itself.
        if self.module.from_clang && operation.op == Op::BitwiseAnd {
            left = self.resize(left, &operation.ty, Sign::Unsigned)?;
        }
        if matches!(operation.op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic) {
            right = self.resize(right, &left.ty, Sign::Unsigned)?;
        }
        let opcode = binary_opcode(operation.op).unwrap_or_default();
        Ok(self.binary(&format!("{opcode}{}", self.flags(operation)), &left, &right))
    }

    pub fn comparison(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [left, right] = self.first(operation.operands)?;
        Ok(self.compare(predicate(operation.op).unwrap_or_default(), &left, &right))
    }

    pub fn unary(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let ([value], flags) = (self.first(operation.operands)?, self.flags(operation));
        let ty = value.ty.clone();
        Ok(match operation.op {
            Op::SNegate => self.binary(&format!("sub{flags}"), &Value::zero(ty), &value),
            Op::FNegate => self.emit(&ty, format!("fneg{flags} {value}")),
            Op::BitReverse => self.intrinsic("bitreverse", "", &ty, &[value]),
            Op::BitCount => {
                let count = self.intrinsic("ctpop", "", &ty, &[value]);
                self.resize(count, &operation.ty, Sign::Unsigned)?
            }
            _ => {
                let ones = self.splat(Value::from_bits(ty.scalar().clone(), u64::MAX)?, &ty)?;
                self.binary("xor", &value, &ones)
            }
        })
    }

    pub fn classify(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [value] = self.first(operation.operands)?;
        let name = match operation.op {
            Op::IsNan => return Ok(self.compare("fcmp uno", &value, &value)),
            Op::IsInf => "isinf",
            Op::IsFinite => "isfinite",
            Op::IsNormal => "isnormal",
            _ => "signbit",
        };
        let ty = if value.ty.lanes() == 1 { I32 } else { value.ty.with_scalar(Type::Int(value.ty.bits()?)) };
        let answer = self.pure_builtin(name, &ty, &[value], Sign::Signed)?;
        Ok(self.is_nonzero(&answer))
    }

    /// A remainder. That of `OpSMod` and `OpFMod` has the sign of the divisor.
    pub fn modulo(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [dividend, divisor] = self.first(operation.operands)?;
        let zero = Value::zero(dividend.ty.clone());
        let (rest, [add, less, differs]) = if operation.op == Op::SMod {
            (self.binary("srem", &dividend, &divisor), ["add", "icmp slt", "icmp ne"])
        } else {
            let rest = self.pure_builtin("fmod", &operation.ty, &[dividend, divisor.clone()], Sign::Signed)?;
            (rest, ["fadd", "fcmp olt", "fcmp one"])
        };
        if operation.op == Op::FRem {
            return Ok(rest);
        }
        let signs = [self.compare(less, &rest, &zero), self.compare(less, &divisor, &zero)];
        let (opposed, inexact) = (self.binary("xor", &signs[0], &signs[1]), self.compare(differs, &rest, &zero));
        let (wrong, moved) = (self.binary("and", &opposed, &inexact), self.binary(add, &rest, &divisor));
        Ok(self.emit(&operation.ty, format!("select {wrong}, {moved}, {rest}")))
    }

    pub fn product(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let (values, flags) = (self.all(operation.operands)?, self.flags(operation));
        match operation.op {
            Op::Dot => self.pure_builtin("dot", &operation.ty, &values, Sign::Signed),
            Op::FmaKHR => Ok(self.intrinsic("fma", &flags, &operation.ty, &values)),
            _ => {
                let [vector, scalar] = self.first(operation.operands)?;
                let factor = self.splat(scalar, &vector.ty)?;
                Ok(self.binary(&format!("fmul{flags}"), &vector, &factor))
            }
        }
    }

    /// Operations whose result is a struct of a low and a high half.
    pub fn double_width(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [left, right] = self.first(operation.operands)?;
        let (low, high) = match operation.op {
            Op::IAddCarry => {
                let sum = self.binary("add", &left, &right);
                (sum.clone(), self.compare("icmp ult", &sum, &left))
            }
            Op::ISubBorrow => (self.binary("sub", &left, &right), self.compare("icmp ult", &left, &right)),
            op => {
                let (low, sign) = (self.binary("mul", &left, &right), Sign::signed_if(op == Op::SMulExtended));
                (low, self.pure_builtin("mul_hi", &left.ty, &[left.clone(), right], sign)?)
            }
        };
        let high = self.resize(high, &left.ty, Sign::Unsigned)?;
        self.assemble(&operation.ty, vec![low, high])
    }

    pub fn select(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [condition, yes, no] = self.first(operation.operands)?;
        Ok(self.emit(&operation.ty, format!("select {condition}, {yes}, {no}")))
    }

    pub fn any_or_all(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [mut value] = self.first(operation.operands)?;
        // clang passes the integers of OpenCL C's `any` and `all` on unchanged; they test the sign bit.
        if *value.ty.scalar() != Type::Bool {
            value = self.compare("icmp slt", &value, &Value::zero(value.ty.clone()));
        }
        let opcode = if operation.op == Op::Any { "or" } else { "and" };
        let lanes = self.lanes(value);
        let combined = lanes.into_iter().reduce(|left, right| self.binary(opcode, &left, &right));
        Ok(combined.unwrap_or_else(|| Value::zero(Type::Bool)))
    }
}
