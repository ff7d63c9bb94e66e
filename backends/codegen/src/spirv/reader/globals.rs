//! Everything at module scope: types, constants, variables and the headers of functions.

use std::rc::Rc;

use indexmap::IndexMap;
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};

use super::SpecConstants;
use super::constants::Specialisation;
use super::module::{Function, Module};
use super::output::{Output, identifier};
use super::types::{Image, Space, Struct, Type};
use super::value::{Value, list};
use crate::spir::KERNEL_BODY_PREFIX;
use crate::spirv::binary::{Id, Instruction, Operands};
use crate::spirv::error::{Error, Result, invalid, unsupported};

/// SPIR-V's limit on how deeply types nest, which also bounds our recursion.
const MAX_NESTING: u32 = 255;

/// What an id at module scope stands for in a function.
pub enum Global {
    Value(Value),
    /// A sampler's `CLK_` flags. clang makes a sampler from them with a call.
    Sampler(u32),
    /// A built-in variable: which one, the type of its contents, and the type of its address.
    BuiltIn(u32, Type, Type),
}

/// A function's header.
pub struct Callee {
    pub symbol: String,
    pub result: Type,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub id: Id,
    pub ty: Type,
    /// LLVM attributes, each with a space before it.
    pub attributes: String,
}

#[derive(Default)]
pub struct Globals {
    types: IndexMap<Id, Type>,
    nesting: IndexMap<Id, u32>,
    pub values: IndexMap<Id, Global>,
    callees: IndexMap<Id, Callee>,
}

impl Globals {
    pub fn new(module: &Module<'_>, spec_constants: &SpecConstants, output: &mut Output) -> Result<Self> {
        let mut globals = Self::default();
        for entry in &module.entry_points {
            output.claim(&entry.name);
        }
        // Pointer types go first, which is all that a forward declaration of one asks for.
        let (pointers, others): (Vec<&Instruction<'_>>, _) =
            module.declarations.iter().partition(|found| found.op == Op::TypePointer);
        let mut specialisation = Specialisation::new(spec_constants);
        for instruction in pointers.into_iter().chain(others) {
            instruction.blame(globals.declare(instruction, module, &mut specialisation, output))?;
        }
        specialisation.check_all_used()?;
        // Linked names are claimed before those that are free to change.
        let (linked, internal): (Vec<&Function<'_>>, _) =
            module.functions.iter().partition(|function| module.linkage(function.id).is_some());
        for function in linked.into_iter().chain(internal) {
            let callee = function.header.blame(globals.read_header(function, module, output))?;
            if globals.callees.insert(function.id, callee).is_some() {
                return Err(invalid!("the function %{} is defined twice", function.id));
            }
        }
        Ok(globals)
    }

    pub fn ty(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| invalid!("%{id} is not a type"))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        self.ty(pointer.pointer()?.1)
    }

    pub fn constant(&self, id: Id) -> Result<Value> {
        match self.values.get(&id) {
            Some(Global::Value(value)) => Ok(value.clone()),
            _ => Err(invalid!("%{id} is not a constant")),
        }
    }

    pub fn callee(&self, id: Id) -> Result<&Callee> {
        self.callees.get(&id).ok_or_else(|| Error::Truncated(format!("the function %{id} is used and never defined")))
    }

    fn declare(
        &mut self,
        instruction: &Instruction<'_>,
        module: &Module<'_>,
        specialisation: &mut Specialisation<'_>,
        output: &mut Output,
    ) -> Result<()> {
        let operands = instruction.operands;
        if let Some(ty) = self.read_type(instruction.op, operands, module, output)? {
            self.types.insert(operands.word(0)?, ty);
            return Ok(());
        }
        let global = match instruction.op {
            Op::Variable => self.read_variable(operands, module, output)?,
            op => self.read_constant(op, operands, module, specialisation)?,
        };
        self.values.insert(operands.word(1)?, global);
        Ok(())
    }

    fn read_type(
        &mut self,
        op: Op,
        operands: Operands<'_>,
        module: &Module<'_>,
        output: &mut Output,
    ) -> Result<Option<Type>> {
        Ok(Some(match op {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Bool,
            Op::TypeInt => match operands.word(1)? {
                bits @ (8 | 16 | 32 | 64) => Type::Int(bits),
                bits => return Err(unsupported!("{bits}-bit integers")),
            },
            Op::TypeFloat => match (operands.word(1)?, operands.optional(2)) {
                (bits @ (16 | 32 | 64), None) => Type::Float(bits),
                (bits, _) => return Err(unsupported!("{bits}-bit floats other than IEEE half, float and double")),
            },
            Op::TypeVector => match (self.ty(operands.word(1)?)?, operands.word(2)?) {
                (element @ (Type::Bool | Type::Int(_) | Type::Float(_)), lanes @ 2..=16) => {
                    Type::Vector(Rc::new(element), lanes)
                }
                (element, lanes) => return Err(unsupported!("vectors of {lanes} x `{element}`")),
            },
            Op::TypeArray => {
                let length = self.constant(operands.word(2)?)?.constant("an array's length")?;
                Type::Array(Rc::new(self.member_type(operands.word(0)?, operands.word(1)?)?), length)
            }
            Op::TypeStruct => self.read_struct(operands.word(0)?, operands.skip(1).0, module, output)?,
            Op::TypeOpaque => self.read_struct(operands.word(0)?, &[], module, output)?,
            Op::TypePointer => Type::Pointer(Space::of(operands.word(1)?)?, operands.word(2)?),
            Op::TypeImage => Type::Image(Image::new(operands.skip(2))?),
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage => Type::SampledImage,
            Op::TypeEvent => Type::Event,
            Op::TypeFunction => Type::Function,
            Op::TypePipe | Op::TypeReserveId | Op::TypePipeStorage => return Err(unsupported!("pipes")),
            Op::TypeQueue | Op::TypeDeviceEvent => return Err(unsupported!("device-side enqueue")),
            _ => return Ok(None),
        }))
    }

    fn member_type(&mut self, parent: Id, member: Id) -> Result<Type> {
        let depth = self.nesting.get(&member).map_or(1, |depth| depth + 1);
        if depth > MAX_NESTING {
            return Err(invalid!("types nest more than {MAX_NESTING} deep"));
        }
        let deepest = self.nesting.entry(parent).or_default();
        *deepest = depth.max(*deepest);
        self.ty(member)
    }

    fn read_struct(&mut self, id: Id, members: &[Id], module: &Module<'_>, output: &mut Output) -> Result<Type> {
        let members = members.iter().map(|&member| self.member_type(id, member)).collect::<Result<Vec<_>>>()?;
        let packed = module.is_decorated(id, Decoration::CPacked);
        let given = module.names.get(&id).map_or("anonymous", |name| name.trim_start_matches("struct."));
        let symbol = identifier(&output.claim(&format!("struct.{given}")));
        let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
        output.define(&format!("%{symbol} = type {open} {} {close}", list(&members)));
        Ok(Type::Struct(Rc::new(Struct { symbol, name: format!("struct {given}"), members, packed })))
    }

    fn read_variable(&self, operands: Operands<'_>, module: &Module<'_>, output: &mut Output) -> Result<Global> {
        let (pointer, id) = (self.ty(operands.word(0)?)?, operands.word(1)?);
        let (space, contents) = (pointer.pointer()?.0, self.pointee(&pointer)?);
        if let Some(built_in) = module.decoration_word(id, Decoration::BuiltIn) {
            return Ok(Global::BuiltIn(built_in, contents, Type::Pointer(Space::Private, pointer.pointer()?.1)));
        }
        let linkage = module.linkage(id);
        let wanted = linkage.as_ref().map(|(name, _)| name).or(module.names.get(&id)).filter(|name| !name.is_empty());
        let symbol = identifier(&output.claim(wanted.map_or("variable", |name| name)));
        let initial = match operands.optional(3) {
            _ if space == Space::Local => Value::undefined(contents.clone()),
            Some(initial) => self.constant(initial)?,
            None => Value::zero(contents.clone()),
        };
        let (visibility, initial) = match linkage {
            Some((_, LinkageType::Import)) => ("external", contents.to_string()),
            Some((_, LinkageType::Export)) => ("dso_local", initial.to_string()),
            Some(_) => ("linkonce_odr", initial.to_string()),
            None => ("internal", initial.to_string()),
        };
        let constant = space == Space::Constant || module.is_decorated(id, Decoration::Constant);
        let kind = if constant && space != Space::Local { "constant" } else { "global" };
        let align = alignment(module, id, ", ");
        output.define(&format!("@{symbol} = {visibility} addrspace({}) {kind} {initial}{align}", space as u32));
        Ok(Global::Value(Value::text(pointer, format!("@{symbol}"))))
    }

    fn read_header(&self, function: &Function<'_>, module: &Module<'_>, output: &mut Output) -> Result<Callee> {
        let linked = module.linkage(function.id).map(|(name, _)| name);
        let symbol = if function.blocks.is_empty() {
            linked.ok_or_else(|| invalid!("a function has neither a body nor a name to import"))?
        } else {
            let entry = module.entry_points.iter().find(|entry| entry.function == function.id);
            let name = entry.map(|entry| entry.name.clone()).or(linked).or(module.names.get(&function.id).cloned());
            match name.filter(|name| !name.is_empty()) {
                Some(name) if module.entry_points.iter().any(|entry| entry.name == name) => {
                    output.claim(&format!("{KERNEL_BODY_PREFIX}{name}"))
                }
                Some(name) => output.claim(&name),
                None => output.claim(&format!("function.{}", function.id)),
            }
        };
        let parameters = function.parameters.iter().map(|parameter| self.read_parameter(parameter.operands, module));
        Ok(Callee {
            symbol,
            result: self.ty(function.header.operands.word(0)?)?,
            parameters: parameters.collect::<Result<_>>()?,
        })
    }

    fn read_parameter(&self, operands: Operands<'_>, module: &Module<'_>) -> Result<Parameter> {
        use FunctionParameterAttribute::{ByVal, NoAlias, NoCapture, NoWrite, Sext, Sret, Zext};
        let (ty, id) = (self.ty(operands.word(0)?)?, operands.word(1)?);
        let mut given: Vec<u32> =
            module.decorations(id, Decoration::FuncParamAttr).filter_map(|found| found.optional(0)).collect();
        given.sort_unstable();
        given.dedup();
        let mut attributes = String::new();
        for attribute in given.into_iter().filter_map(FunctionParameterAttribute::from_u32) {
            match (attribute, &ty) {
                (Zext, Type::Int(_) | Type::Bool) => attributes += " zeroext",
                (Sext, Type::Int(_) | Type::Bool) => attributes += " signext",
                (ByVal, Type::Pointer(..)) => attributes += &format!(" byval({})", self.pointee(&ty)?),
                (NoAlias | Sret, Type::Pointer(..)) if !attributes.contains(" noalias") => attributes += " noalias",
                (NoCapture, Type::Pointer(..)) => attributes += " captures(none)",
                (NoWrite, Type::Pointer(..)) => attributes += " readonly",
                _ => {}
            }
        }
        if ty.pointer().is_ok() {
            attributes += &alignment(module, id, " ");
        }
        Ok(Parameter { id, ty, attributes })
    }
}

/// `align N` after `separator`, if `id` has an alignment.
pub fn alignment(module: &Module<'_>, id: Id, separator: &str) -> String {
    let bytes = module.decoration_word(id, Decoration::Alignment).filter(|bytes| bytes.is_power_of_two());
    bytes.map(|bytes| format!("{separator}align {bytes}")).unwrap_or_default()
}
