//! Built-in variables, which become calls of OpenCL C's work-item functions.

use spirv::BuiltIn;

use super::builder::{Builder, Operation};
use crate::spirv::error::{Result, unsupported};
use crate::spirv::reader::module::named;
use crate::spirv::reader::types::{I32, I64, Sign, Type};
use crate::spirv::reader::value::Value;

fn function_name(which: u32) -> Result<&'static str> {
    Ok(match BuiltIn::from_u32(which) {
        Some(BuiltIn::GlobalInvocationId) => "get_global_id",
        Some(BuiltIn::LocalInvocationId) => "get_local_id",
        Some(BuiltIn::WorkgroupId) => "get_group_id",
        Some(BuiltIn::GlobalSize) => "get_global_size",
        Some(BuiltIn::WorkgroupSize) => "get_local_size",
        Some(BuiltIn::EnqueuedWorkgroupSize) => "get_enqueued_local_size",
        Some(BuiltIn::NumWorkgroups) => "get_num_groups",
        Some(BuiltIn::GlobalOffset) => "get_global_offset",
        Some(BuiltIn::GlobalLinearId) => "get_global_linear_id",
        Some(BuiltIn::LocalInvocationIndex) => "get_local_linear_id",
        Some(BuiltIn::WorkDim) => "get_work_dim",
        Some(BuiltIn::SubgroupSize) => "get_sub_group_size",
        Some(BuiltIn::SubgroupMaxSize) => "get_max_sub_group_size",
        Some(BuiltIn::NumSubgroups) => "get_num_sub_groups",
        Some(BuiltIn::NumEnqueuedSubgroups) => "get_enqueued_num_sub_groups",
        Some(BuiltIn::SubgroupId) => "get_sub_group_id",
        Some(BuiltIn::SubgroupLocalInvocationId) => "get_sub_group_local_id",
        other => return Err(unsupported!("the built-in variable {}", named(other, which))),
    })
}

impl Builder<'_> {
    /// Calls a work-item function, and gives the answer the type `ty`.
    pub fn work_item(&mut self, name: &str, dimension: Option<Value>, ty: &Type) -> Result<Value> {
        let dimension = dimension.map(|given| self.resize(given, &I32, Sign::Unsigned)).transpose()?;
        let returned = if name.contains("sub_group") || name == "get_work_dim" { I32 } else { I64 };
        let answer = self.pure_builtin(name, &returned, dimension.as_slice(), Sign::Unsigned)?;
        self.resize(answer, ty, Sign::Unsigned)
    }

    /// The contents of a built-in variable.
    pub fn built_in(&mut self, which: u32, ty: &Type) -> Result<Value> {
        let name = function_name(which)?;
        let Type::Vector(element, lanes) = ty else { return self.work_item(name, None, ty) };
        let dimensions = (0..*lanes).map(|dimension| self.work_item(name, Some(Value::int(dimension)), element));
        let dimensions = dimensions.collect::<Result<_>>()?;
        self.assemble(ty, dimensions)
    }

    /// Remembers where a vector came from, so that taking one dimension from it is one call, as in the source.
    pub fn load_built_in(&mut self, which: u32, operation: &Operation<'_>) -> Result<Value> {
        if operation.ty.lanes() > 1 {
            self.work_item_vectors.insert(operation.id, function_name(which)?);
        }
        self.built_in(which, &operation.ty)
    }
}
