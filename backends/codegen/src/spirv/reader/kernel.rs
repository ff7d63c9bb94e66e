//! Kernels. As in clang's output, each is a `spir_kernel` that carries the metadata and calls its body.

use indexmap::IndexSet;
use spirv::{Decoration, ExecutionMode, Op};

use super::globals::{Callee, Globals, Parameter};
use super::module::{EntryPoint, Function, Module};
use super::output::{Output, identifier, quoted};
use super::types::{Access, Sign, Space, Type};
use super::value::list;
use crate::spir::KERNEL_BODY_PREFIX;
use crate::spirv::binary::Id;
use crate::spirv::error::{Result, invalid};

pub fn define(entry: &EntryPoint, module: &Module<'_>, globals: &Globals, output: &mut Output) -> Result<()> {
    let callee = globals.callee(entry.function)?;
    if callee.result != Type::Void {
        return Err(invalid!("the kernel `{}` returns a value", entry.name));
    }
    let kernel = Kernel { entry, module, globals, callee };
    let parameters = list(callee.parameters.iter().map(|each| format!("{}{} %p{}", each.ty, each.attributes, each.id)));
    output.define(&format!(
        "\ndefine dso_local spir_kernel void @{}({parameters}) convergent nounwind{}{} {{\n  \
         call spir_func void @{}({parameters})\n  ret void\n}}",
        identifier(&entry.name),
        kernel.argument_metadata()?,
        kernel.size_metadata()?,
        identifier(&callee.symbol),
    ));
    Ok(())
}

struct Kernel<'k> {
    entry: &'k EntryPoint,
    module: &'k Module<'k>,
    globals: &'k Globals,
    callee: &'k Callee,
}

impl Kernel<'_> {
    fn argument_metadata(&self) -> Result<String> {
        let parameters = &self.callee.parameters;
        let types = match self.recorded("kernel_arg_type") {
            Some(types) => types,
            None => (0..parameters.len()).map(|index| self.type_name(index)).collect::<Result<_>>()?,
        };
        // A recorded name may be a typedef, which only the IR's own type resolves.
        let base_types = self.recorded("kernel_arg_base_type").unwrap_or_else(|| types.clone());
        let qualifiers = self.recorded("kernel_arg_type_qual");
        let qualifiers = qualifiers.unwrap_or_else(|| parameters.iter().map(|each| self.qualifiers(each)).collect());
        let names = (0..parameters.len()).map(|index| self.parameter_name(index)).collect();
        let access = parameters.iter().map(|each| access_qualifier(&each.ty).into()).collect();
        let spaces = list(parameters.iter().map(|each| format!("i32 {}", address_space(&each.ty) as u32)));
        let strings = |items: Vec<String>| list(items.iter().map(|item| format!("!{}", quoted(item))));
        Ok(format!(
            " !kernel_arg_addr_space !{{{spaces}}} !kernel_arg_access_qual !{{{}}} !kernel_arg_type !{{{}}} \
             !kernel_arg_base_type !{{{}}} !kernel_arg_type_qual !{{{}}} !kernel_arg_name !{{{}}}",
            strings(access),
            strings(types),
            strings(base_types),
            strings(qualifiers),
            strings(names),
        ))
    }

    fn size_metadata(&self) -> Result<String> {
        use ExecutionMode::{LocalSize, LocalSizeHint, LocalSizeHintId, LocalSizeId, SubgroupSize};
        let mut text = String::new();
        for (mode, key) in [
            (LocalSize, "reqd_work_group_size"),
            (LocalSizeId, "reqd_work_group_size"),
            (LocalSizeHint, "work_group_size_hint"),
            (LocalSizeHintId, "work_group_size_hint"),
            (SubgroupSize, "intel_reqd_sub_group_size"),
        ] {
            let Some(operands) = self.module.mode(self.entry.function, mode) else { continue };
            let size = |&word: &u32| match mode {
                LocalSizeId | LocalSizeHintId => self.globals.constant(word)?.constant("a work-group size"),
                _ => Ok(word.into()),
            };
            let sizes = operands.0.iter().map(size).collect::<Result<Vec<_>>>()?;
            text += &format!(" !{key} !{{{}}}", list(sizes.iter().map(|size| format!("i32 {size}"))));
        }
        Ok(text)
    }

    /// OpenCL C's own words for each parameter, which `llvm-spirv` can keep in a string: `KEY.KERNEL.a,b,`.
    fn recorded(&self, key: &str) -> Option<Vec<String>> {
        let prefix = format!("{key}.{}.", self.entry.name);
        let text = self.module.strings.values().filter_map(|text| text.strip_prefix(&prefix)).min()?;
        let items: Vec<String> = text.split_terminator(',').map(String::from).collect();
        (items.len() == self.callee.parameters.len()).then_some(items)
    }

    /// The entry point's function, and the function of the same name to which it may only pass its arguments on.
    fn bodies(&self) -> impl Iterator<Item = (&Function<'_>, &Callee)> {
        let stem = format!("{KERNEL_BODY_PREFIX}{}", self.entry.name);
        self.module.functions.iter().filter_map(move |function| {
            let callee = self.globals.callee(function.id).ok()?;
            let related = function.id == self.entry.function || callee.symbol == stem;
            (related && callee.parameters.len() == self.callee.parameters.len()).then_some((function, callee))
        })
    }

    fn parameter_name(&self, index: usize) -> String {
        let mut names = self.bodies().filter_map(|(_, callee)| self.module.names.get(&callee.parameters[index].id));
        names.find(|name| !name.is_empty()).cloned().unwrap_or_else(|| format!("arg{index}"))
    }

    fn type_name(&self, index: usize) -> Result<String> {
        let parameter = &self.callee.parameters[index];
        let sign = Sign::signed_if(!parameter.attributes.contains(" zeroext"));
        let Type::Pointer(space, pointee) = parameter.ty else { return Ok(parameter.ty.opencl_name(sign)) };
        let mut pointee = self.globals.ty(pointee)?;
        if space == Space::Private {
            return Ok(pointee.opencl_name(sign));
        }
        // clang gives the type `char` to every pointer whose pointee it has lost. The alignment shows the loss.
        let alignment = self.module.decoration_word(parameter.id, Decoration::Alignment);
        if pointee == Type::Int(8) && alignment.is_some_and(|bytes| bytes > 1) {
            let mut casts =
                self.bodies().filter_map(|(body, callee)| self.first_cast(body, callee.parameters[index].id));
            pointee = casts.next().unwrap_or(Type::Void);
        }
        Ok(format!("{}*", pointee.opencl_name(sign)))
    }

    /// The first pointee other than `char` to which `body` casts an address computed from `parameter`.
    fn first_cast(&self, body: &Function<'_>, parameter: Id) -> Option<Type> {
        let mut derived = IndexSet::from([parameter]);
        for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
            let moves_pointer = matches!(
                instruction.op,
                Op::Bitcast | Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::PtrCastToGeneric
            );
            if let (true, &[ty, result, base, ..]) = (moves_pointer, instruction.operands.0)
                && derived.contains(&base)
            {
                match self.globals.pointee(&self.globals.ty(ty).ok()?).ok()? {
                    Type::Int(8) => derived.insert(result),
                    pointee => return Some(pointee),
                };
            }
        }
        None
    }

    fn qualifiers(&self, parameter: &Parameter) -> String {
        let Type::Pointer(space @ (Space::Global | Space::Constant | Space::Local), _) = parameter.ty else {
            return String::new();
        };
        let words = [
            (parameter.attributes.contains(" noalias"), "restrict"),
            (parameter.attributes.contains(" readonly") || space == Space::Constant, "const"),
            (self.module.is_decorated(parameter.id, Decoration::Volatile), "volatile"),
        ];
        words.iter().filter(|(applies, _)| *applies).map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
    }
}

fn address_space(ty: &Type) -> Space {
    match ty {
        Type::Pointer(space, _) => *space,
        Type::Image(_) => Space::Global,
        _ => Space::Private,
    }
}

fn access_qualifier(ty: &Type) -> &'static str {
    match ty {
        Type::Image(image) => match image.access {
            Access::ReadOnly => "read_only",
            Access::WriteOnly => "write_only",
            Access::ReadWrite => "read_write",
        },
        _ => "none",
    }
}
