//! Constants, and the values that the user gives to specialisation constants.

use std::collections::BTreeSet;

use spirv::{Decoration, Op};

use super::SpecConstants;
use super::fold::fold;
use super::globals::{Global, Globals};
use super::module::Module;
use super::types::{Sign, Type};
use super::value::{Value, list};
use crate::spirv::binary::Operands;
use crate::spirv::error::{Error, Result, unsupported};

/// The user's values, and which constants the module has turned out to have.
pub struct Specialisation<'a> {
    given: &'a SpecConstants,
    found: BTreeSet<u32>,
}

impl<'a> Specialisation<'a> {
    pub fn new(given: &'a SpecConstants) -> Self {
        Self { given, found: BTreeSet::new() }
    }

    /// A value for a constant that does not exist is most likely a typing error.
    pub fn check_all_used(&self) -> Result<()> {
        let Some(&(id, _)) = self.given.iter().find(|(id, _)| !self.found.contains(id)) else { return Ok(()) };
        let known = if self.found.is_empty() { "none".into() } else { list(&self.found) };
        Err(Error::SpecConstant { id, cause: format!("the module has no such constant; it has {known}") })
    }

    fn bits(&mut self, id: u32, ty: &Type) -> Result<Option<u64>> {
        self.found.insert(id);
        let Some((_, text)) = self.given.iter().rfind(|given| given.0 == id) else { return Ok(None) };
        let hint = if *ty == Type::Float(16) { "; give its bits, such as 0x3c00" } else { "" };
        let cause = || format!("`{text}` is not a value of its type, {}{hint}", ty.opencl_name(Sign::Signed));
        parse(text.trim(), ty).map(Some).ok_or_else(|| Error::SpecConstant { id, cause: cause() })
    }
}

/// An integer may be signed or not, since the type does not say. Hexadecimal gives the bits of any type.
fn parse(text: &str, ty: &Type) -> Option<u64> {
    let width = ty.bits().ok()?;
    let number = match (text.strip_prefix("0x"), ty) {
        (Some(digits), _) => i128::from_str_radix(digits, 16).ok()?,
        (None, Type::Float(32)) => text.parse::<f32>().ok()?.to_bits().into(),
        (None, Type::Float(64)) => text.parse::<f64>().ok()?.to_bits().into(),
        (None, Type::Bool) => text.parse::<bool>().map(u8::from).or(text.parse()).ok()?.into(),
        (None, Type::Int(_)) => text.parse().ok()?,
        (None, _) => return None,
    };
    (-(1 << (width - 1))..1 << width).contains(&number).then_some(number as u64)
}

impl Globals {
    pub(super) fn read_constant(
        &self,
        op: Op,
        operands: Operands<'_>,
        module: &Module<'_>,
        specialisation: &mut Specialisation<'_>,
    ) -> Result<Global> {
        let ty = || self.ty(operands.word(0)?);
        let arguments = operands.skip(2);
        let mut scalar = |default: u64| {
            let given = match module.decoration_word(operands.word(1)?, Decoration::SpecId) {
                Some(id) => specialisation.bits(id, &ty()?)?,
                None => None,
            };
            Value::from_bits(ty()?, given.unwrap_or(default))
        };
        Ok(Global::Value(match op {
            Op::ConstantTrue | Op::SpecConstantTrue => scalar(1)?,
            Op::ConstantFalse | Op::SpecConstantFalse => scalar(0)?,
            Op::Constant | Op::SpecConstant => scalar(arguments.number()?)?,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                Value::composite(ty()?, arguments.0.iter().map(|&id| self.constant(id)).collect::<Result<_>>()?)?
            }
            Op::ConstantNull => Value::zero(ty()?),
            Op::Undef => Value::undefined(ty()?),
            Op::SpecConstantOp => fold(self, &ty()?, arguments, module.from_clang)?,
            Op::ConstantSampler => {
                let (addressing, normalised, filter) = (arguments.word(0)?, arguments.word(1)?, arguments.word(2)?);
                // OpenCL C's bits: normalised coordinates in the lowest, then the addressing mode, then one for each filter.
                return Ok(Global::Sampler((addressing & 7) << 1 | normalised & 1 | 0x10 << (filter & 1)));
            }
            _ => return Err(unsupported!("this instruction")),
        }))
    }
}
