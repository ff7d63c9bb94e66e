//! Sends each instruction to the code that writes it.

use spirv::Op;

use super::builder::{Builder, Operation};
use super::{arithmetic, atomics, groups};
use crate::spirv::binary::Operands;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::reader::output::identifier;
use crate::spirv::reader::value::{Value, list};

type Writer<'a> = fn(&mut Builder<'a>, &Operation<'_>) -> Result<Value>;

impl<'a> Builder<'a> {
    /// Writes an instruction that does not end a block.
    pub fn instruction(&mut self, op: Op, operands: Operands<'_>) -> Result<()> {
        let Some(write) = Self::writer(op) else { return self.instruction_without_result(op, operands) };
        let (ty, id) = (self.globals.ty(operands.word(0)?)?, operands.word(1)?);
        let value = write(self, &Operation { op, ty, id, operands: operands.skip(2) })?;
        self.bind(id, value);
        Ok(())
    }

    fn instruction_without_result(&mut self, op: Op, operands: Operands<'_>) -> Result<()> {
        match op {
            Op::Store => self.store(operands)?,
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(op, operands)?,
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic_store(op, operands)?,
            Op::ControlBarrier => self.control_barrier(operands)?,
            Op::MemoryBarrier => self.memory_barrier(operands)?,
            Op::GroupWaitEvents => self.wait_events(operands)?,
            Op::ImageWrite => self.write_image(operands)?,
            Op::Line => self.set_line(operands.word(1)?, operands.word(2)?),
            Op::NoLine => self.set_line(0, 0),
            // Hints, all of them.
            Op::Nop | Op::LoopMerge | Op::SelectionMerge | Op::LoopControlINTEL => {}
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => {}
            _ => return Err(unsupported!("this instruction")),
        }
        Ok(())
    }

    fn writer(op: Op) -> Option<Writer<'a>> {
        Some(match op {
            Op::Undef => |_, operation| Ok(Value::undefined(operation.ty.clone())),
            Op::Phi => |_, operation| Ok(Value::text(operation.ty.clone(), format!("%phi{}", operation.id))),
            Op::CopyObject | Op::ExpectKHR => |builder, operation| builder.operand(operation.operands, 0),
            Op::FunctionCall => Self::function_call,
            Op::ExtInst => Self::extended,
            Op::Variable => Self::variable,
            Op::Load => Self::load,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                Self::address
            }
            Op::SizeOf | Op::PtrDiff => Self::measure,
            Op::GenericCastToPtrExplicit | Op::GenericPtrMemSemantics => Self::inspect_generic,
            Op::CompositeConstruct => Self::construct,
            Op::CompositeExtract => Self::extract,
            Op::CompositeInsert => Self::insert,
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => Self::dynamic_lane,
            Op::VectorShuffle => Self::shuffle,
            Op::Select => Self::select,
            Op::Any | Op::All => Self::any_or_all,
            Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF => Self::convert,
            Op::UConvert | Op::SConvert | Op::FConvert | Op::SatConvertSToU | Op::SatConvertUToS => Self::convert,
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => Self::reinterpret,
            Op::PtrCastToGeneric | Op::GenericCastToPtr => Self::reinterpret,
            Op::SNegate | Op::FNegate | Op::Not | Op::LogicalNot | Op::BitCount | Op::BitReverse => Self::unary,
            Op::IsInf | Op::IsFinite | Op::IsNormal | Op::SignBitSet | Op::IsNan => Self::classify,
            Op::SMod | Op::FMod | Op::FRem => Self::modulo,
            Op::Dot | Op::VectorTimesScalar | Op::FmaKHR => Self::product,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => Self::double_width,
            Op::AtomicLoad => Self::atomic_load,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Self::compare_exchange,
            Op::GroupAsyncCopy => Self::async_copy,
            Op::GroupAll | Op::GroupAny | Op::GroupNonUniformAll | Op::GroupNonUniformAny => Self::vote,
            Op::SampledImage => Self::sampled_image,
            Op::Image => Self::image_of_sampled,
            Op::ImageSampleExplicitLod | Op::ImageRead | Op::ImageFetch => Self::read_image,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => Self::image_size,
            Op::ImageQueryFormat | Op::ImageQueryOrder => Self::image_format,
            _ if arithmetic::binary_opcode(op).is_some() => Self::arithmetic,
            _ if arithmetic::predicate(op).is_some() => Self::comparison,
            _ if atomics::update_name(op).is_some() => Self::atomic_update,
            _ if groups::reduction(op).is_some() => Self::reduce,
            _ if groups::exchange_name(op).is_some() => Self::exchange,
            _ => return None,
        })
    }

    fn function_call(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let callee = self.globals.callee(operation.operands.word(0)?)?;
        let arguments = self.all(operation.operands.skip(1))?;
        let (wanted, given) =
            (list(callee.parameters.iter().map(|each| &each.ty)), list(arguments.iter().map(|each| &each.ty)));
        if wanted != given {
            return Err(invalid!("`{}` takes ({wanted}) and is given ({given})", callee.symbol));
        }
        let pairs = callee.parameters.iter().zip(&arguments);
        let arguments =
            list(pairs.map(|(formal, actual)| format!("{}{} {}", formal.ty, formal.attributes, actual.bare())));
        let call = format!("call spir_func {} @{}({arguments})", callee.result, identifier(&callee.symbol));
        Ok(self.emit(&callee.result, call))
    }
}
