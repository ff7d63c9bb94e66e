//! Sorts a module's instructions into sections, and refuses modules that are not OpenCL kernels.

use indexmap::IndexMap;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, LinkageType, MemoryModel, Op};

use crate::spirv::binary::{Binary, Id, Instruction, Operands};
use crate::spirv::error::{Error, Result, invalid, unsupported};

/// A kernel's name, and the function that it runs.
pub struct EntryPoint {
    pub function: Id,
    pub name: String,
}

/// A function. An imported one has no blocks.
pub struct Function<'a> {
    pub id: Id,
    pub header: Instruction<'a>,
    pub parameters: Vec<Instruction<'a>>,
    pub blocks: Vec<Block<'a>>,
}

pub struct Block<'a> {
    pub label: Id,
    pub instructions: Vec<Instruction<'a>>,
}

/// The sections of a module.
#[derive(Default)]
pub struct Module<'a> {
    pub from_clang: bool,
    pub entry_points: Vec<EntryPoint>,
    pub names: IndexMap<Id, String>,
    pub strings: IndexMap<Id, String>,
    pub instruction_sets: IndexMap<Id, String>,
    /// Types, constants and program-scope variables, in order.
    pub declarations: Vec<Instruction<'a>>,
    pub functions: Vec<Function<'a>>,
    modes: Vec<Operands<'a>>,
    decorations: IndexMap<Id, Vec<Operands<'a>>>,
    has_memory_model: bool,
    open_function: Option<Function<'a>>,
}

impl<'a> Module<'a> {
    pub fn new(binary: &'a Binary) -> Result<Self> {
        let mut module = Self { from_clang: binary.is_from_clang(), ..Self::default() };
        for instruction in binary.instructions()? {
            let sorted = match module.open_function.take() {
                Some(function) => module.add_to_function(function, instruction),
                None => module.add(instruction),
            };
            instruction.blame(sorted)?;
        }
        module.check_complete()?;
        Ok(module)
    }

    /// The operands of each `wanted` decoration on `id`.
    pub fn decorations(&self, id: Id, wanted: Decoration) -> impl Iterator<Item = Operands<'a>> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter(move |found| found.optional(0) == Some(wanted as u32)).map(|found| found.skip(1))
    }

    pub fn is_decorated(&self, id: Id, wanted: Decoration) -> bool {
        self.decorations(id, wanted).next().is_some()
    }

    /// The first operand of a decoration.
    pub fn decoration_word(&self, id: Id, wanted: Decoration) -> Option<u32> {
        self.decorations(id, wanted).next()?.optional(0)
    }

    /// The name under which `id` is imported or exported.
    pub fn linkage(&self, id: Id) -> Option<(String, LinkageType)> {
        let (name, rest) = self.decorations(id, Decoration::LinkageAttributes).next()?.string(0).ok()?;
        Some((name, LinkageType::from_u32(rest.optional(0)?)?))
    }

    /// The operands of an entry point's execution mode.
    pub fn mode(&self, function: Id, wanted: ExecutionMode) -> Option<Operands<'a>> {
        self.modes.iter().find(|mode| mode.0.starts_with(&[function, wanted as u32])).map(|mode| mode.skip(2))
    }

    /// Whether a multiplication and an addition may be fused. Kernels share functions, so one veto holds for all.
    pub fn allows_contraction(&self) -> bool {
        let allows = |entry: &EntryPoint| self.mode(entry.function, ExecutionMode::ContractionOff).is_none();
        !self.entry_points.is_empty() && self.entry_points.iter().all(allows)
    }

    pub fn function(&self, id: Id) -> Option<&Function<'a>> {
        self.functions.iter().find(|function| function.id == id)
    }

    fn add(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let operands = instruction.operands;
        match instruction.op {
            Op::Capability => check_capability(operands.word(0)?)?,
            Op::MemoryModel => {
                check_memory_model(operands.word(0)?, operands.word(1)?)?;
                self.has_memory_model = true;
            }
            Op::EntryPoint => self.add_entry_point(operands)?,
            Op::ExecutionMode | Op::ExecutionModeId => {
                check_mode(operands.word(1)?)?;
                self.modes.push(operands);
            }
            Op::Name => _ = self.names.insert(operands.word(0)?, operands.string(1)?.0),
            Op::String => _ = self.strings.insert(operands.word(0)?, operands.string(1)?.0),
            Op::ExtInstImport => _ = self.instruction_sets.insert(operands.word(0)?, operands.string(1)?.0),
            Op::Decorate => self.decorations.entry(operands.word(0)?).or_default().push(operands.skip(1)),
            Op::GroupDecorate => {
                let group = self.decorations.swap_remove(&operands.word(0)?).unwrap_or_default();
                for &target in operands.skip(1).0 {
                    self.decorations.entry(target).or_default().extend(&group);
                }
                self.decorations.insert(operands.word(0)?, group);
            }
            Op::MemberDecorate if operands.word(2)? == Decoration::Offset as u32 => {
                return Err(unsupported!("explicit offsets of struct members"));
            }
            Op::Function => {
                let id = operands.word(1)?;
                self.open_function = Some(Function { id, header: instruction, parameters: vec![], blocks: vec![] });
            }
            op if is_annotation(op) => {}
            _ => self.declarations.push(instruction),
        }
        Ok(())
    }

    fn add_entry_point(&mut self, operands: Operands<'a>) -> Result<()> {
        let (name, _) = operands.string(2)?;
        let model = operands.word(0)?;
        if model != ExecutionModel::Kernel as u32 {
            let model = named(ExecutionModel::from_u32(model), model);
            return Err(Error::Foreign(format!("`{name}` is a {model} shader, not an OpenCL kernel")));
        }
        if name.is_empty() || self.entry_points.iter().any(|entry| entry.name == name) {
            return Err(invalid!("the kernel name `{name}` is empty or used twice"));
        }
        self.entry_points.push(EntryPoint { function: operands.word(1)?, name });
        Ok(())
    }

    fn add_to_function(&mut self, mut function: Function<'a>, instruction: Instruction<'a>) -> Result<()> {
        match (instruction.op, function.blocks.last_mut()) {
            (Op::FunctionEnd, _) => {
                self.functions.push(function);
                return Ok(());
            }
            (Op::Label, _) => {
                function.blocks.push(Block { label: instruction.operands.word(0)?, instructions: vec![] });
            }
            (_, Some(block)) => block.instructions.push(instruction),
            (Op::FunctionParameter, None) => function.parameters.push(instruction),
            (op, None) if is_annotation(op) => {}
            (_, None) => return Err(invalid!("an instruction stands before the function's first block")),
        }
        self.open_function = Some(function);
        Ok(())
    }

    /// Catches a file that was cut between two instructions.
    fn check_complete(&self) -> Result<()> {
        let undefined = self.entry_points.iter().find(|entry| self.function(entry.function).is_none());
        let cause = if let Some(function) = &self.open_function {
            format!("the function at byte {:#x} has no end", function.header.offset)
        } else if let Some(entry) = undefined {
            format!("the kernel `{}` is declared and never defined", entry.name)
        } else if !self.has_memory_model {
            "it has no memory model".into()
        } else if self.functions.is_empty() && self.declarations.iter().all(|found| found.op != Op::Variable) {
            "it defines nothing".into()
        } else {
            return Ok(());
        };
        Err(Error::Truncated(cause))
    }
}

/// Instructions outside blocks that change nothing about what a kernel computes.
fn is_annotation(op: Op) -> bool {
    matches!(
        op,
        Op::Nop
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::Extension
            | Op::MemberName
            | Op::ModuleProcessed
            | Op::Line
            | Op::NoLine
            | Op::ExtInst
            | Op::DecorationGroup
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::GroupMemberDecorate
            | Op::TypeForwardPointer
            | Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL
    )
}

/// An enumerant's name, or its number if the name is unknown.
pub fn named(enumerant: Option<impl std::fmt::Debug>, number: u32) -> String {
    enumerant.map_or_else(|| number.to_string(), |known| format!("{known:?}"))
}

fn check_capability(capability: u32) -> Result<()> {
    let cause = match Capability::from_u32(capability) {
        Some(Capability::Shader) => "it is a Vulkan or OpenGL shader (capability Shader), not an OpenCL kernel",
        Some(Capability::VectorComputeINTEL) => {
            "it is a CM kernel (capability VectorComputeINTEL), for Intel GPUs only"
        }
        _ => return Ok(()),
    };
    Err(Error::Foreign(cause.into()))
}

fn check_memory_model(addressing: u32, memory: u32) -> Result<()> {
    if memory != MemoryModel::OpenCL as u32 {
        let memory = named(MemoryModel::from_u32(memory), memory);
        return Err(Error::Foreign(format!("its memory model is {memory}, not OpenCL")));
    }
    if addressing != AddressingModel::Physical64 as u32 {
        let addressing = named(AddressingModel::from_u32(addressing), addressing);
        return Err(Error::Foreign(format!("its addressing is {addressing}, not Physical64; compile it for spirv64")));
    }
    Ok(())
}

fn check_mode(mode: u32) -> Result<()> {
    use ExecutionMode::{Finalizer, Initializer, RoundingModeRTNINTEL, RoundingModeRTPINTEL, RoundingModeRTZ};
    match ExecutionMode::from_u32(mode) {
        Some(mode @ (Initializer | Finalizer | RoundingModeRTZ | RoundingModeRTPINTEL | RoundingModeRTNINTEL)) => {
            Err(unsupported!("the execution mode {mode:?}"))
        }
        _ => Ok(()),
    }
}
