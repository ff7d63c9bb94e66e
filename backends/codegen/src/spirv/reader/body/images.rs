//! Reading, writing and measuring images.

use spirv::{ImageOperands, Op};

use super::builder::{Argument, Builder, Effects, Operation};
use crate::spirv::binary::Operands;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::reader::types::{I32, I64, Image, Sign, Type};
use crate::spirv::reader::value::{Form, Value};
use crate::spirv::{CLK_R, CLK_SNORM_INT8};

fn image_type(value: &Value) -> Result<Image> {
    match value.ty {
        Type::Image(image) => Ok(image),
        _ => Err(invalid!("`{}` stands where an image is needed", value.ty)),
    }
}

fn image_and_sampler(sampled: &Value) -> Result<&[Value]> {
    match (&sampled.ty, &sampled.form) {
        (Type::SampledImage, Form::Members(parts)) => Ok(parts),
        _ => Err(invalid!("a sampled image does not come straight from OpSampledImage")),
    }
}

impl Builder<'_> {
    pub fn sampled_image(&mut self, operation: &Operation<'_>) -> Result<Value> {
        Ok(Value { ty: Type::SampledImage, form: Form::Members(self.first::<2>(operation.operands)?.into()) })
    }

    pub fn image_of_sampled(&mut self, operation: &Operation<'_>) -> Result<Value> {
        Ok(image_and_sampler(&self.operand(operation.operands, 0)?)?[0].clone())
    }

    /// The suffix of the builtin for a texel's type, and the sign of its channels.
    fn texel_kind(&mut self, texel: &Type, options: Operands<'_>) -> Result<(&'static str, Sign)> {
        let mask = ImageOperands::from_bits_retain(options.optional(0).unwrap_or(0));
        let others = mask - ImageOperands::LOD - ImageOperands::SIGN_EXTEND - ImageOperands::ZERO_EXTEND;
        if !others.is_empty() {
            return Err(unsupported!("the image operands {others:?}"));
        }
        if mask.contains(ImageOperands::LOD) && self.operand(options, 1)?.bits() != Some(0) {
            return Err(unsupported!("mipmap levels"));
        }
        Ok(match texel.scalar() {
            Type::Float(16) => ("h", Sign::Signed),
            Type::Float(_) => ("f", Sign::Signed),
            _ if mask.contains(ImageOperands::SIGN_EXTEND) => ("i", Sign::Signed),
            _ => ("ui", Sign::Unsigned),
        })
    }

    /// OpenCL C pads three coordinates to four.
    fn coordinates(&mut self, given: Value) -> Result<Argument> {
        let padded = match &given.ty {
            Type::Vector(element, 3) => {
                let (ty, zero) = (Type::Vector(element.clone(), 4), Value::zero((**element).clone()));
                let lanes = [self.lanes(given), vec![zero]].concat();
                self.assemble(&ty, lanes)?
            }
            _ => given,
        };
        Argument::new(padded, Sign::Signed)
    }

    pub fn read_image(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let [image, coordinates] = self.first(operation.operands)?;
        let sources = match operation.op {
            Op::ImageSampleExplicitLod => image_and_sampler(&image)?.to_vec(),
            _ => vec![image],
        };
        let depth = image_type(&sources[0])?.depth;
        let mut arguments =
            sources.into_iter().map(|each| Argument::new(each, Sign::Signed)).collect::<Result<Vec<_>>>()?;
        arguments.push(self.coordinates(coordinates)?);
        let (suffix, _) = self.texel_kind(&operation.ty, operation.operands.skip(2))?;
        // A depth image gives one channel, which sampling still returns in a vector.
        let ty = if depth { operation.ty.scalar() } else { &operation.ty };
        let texel = self.builtin(&format!("read_image{suffix}"), ty, arguments, Effects::Some);
        if depth { self.splat(texel, &operation.ty) } else { Ok(texel) }
    }

    pub fn write_image(&mut self, operands: Operands<'_>) -> Result<()> {
        let [image, coordinates, texel] = self.first(operands)?;
        let (suffix, sign) = self.texel_kind(&texel.ty, operands.skip(3))?;
        let arguments = vec![Argument::new(image, sign)?, self.coordinates(coordinates)?, Argument::new(texel, sign)?];
        self.builtin(&format!("write_image{suffix}"), &Type::Void, arguments, Effects::Some);
        Ok(())
    }

    pub fn image_size(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let image = self.first::<1>(operation.operands)?;
        let kind = image_type(&image[0])?;
        let mut queries = [("width", I32), ("height", I32), ("depth", I32)][..kind.dimensions()].to_vec();
        queries.extend(kind.arrayed.then_some(("array_size", I64)));
        let mut sizes = Vec::new();
        for (name, ty) in queries {
            let size = self.pure_builtin(&format!("get_image_{name}"), &ty, &image, Sign::Signed)?;
            sizes.push(self.resize(size, operation.ty.scalar(), Sign::Unsigned)?);
        }
        sizes.resize(operation.ty.lanes() as usize, Value::zero(operation.ty.scalar().clone()));
        self.assemble(&operation.ty, sizes)
    }

    pub fn image_format(&mut self, operation: &Operation<'_>) -> Result<Value> {
        let image = self.first::<1>(operation.operands)?;
        let (name, first) = match operation.op {
            Op::ImageQueryOrder => ("get_image_channel_order", CLK_R),
            _ => ("get_image_channel_data_type", CLK_SNORM_INT8),
        };
        let code = self.pure_builtin(name, &I32, &image, Sign::Signed)?;
        // clang uses the answer as it is for OpenCL C's.
        let number = self.binary("sub", &code, &Value::int(if self.module.from_clang { 0 } else { first }));
        self.resize(number, &operation.ty, Sign::Unsigned)
    }
}
