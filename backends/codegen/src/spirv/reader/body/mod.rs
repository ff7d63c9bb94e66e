//! Function bodies: blocks, branches and phis. Each family of instructions has a file beside this one.

mod arithmetic;
mod atomics;
mod builder;
mod composite;
mod convert;
mod dispatch;
mod groups;
mod images;
mod memory;
mod opencl_std;
mod work_item;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use spirv::{FunctionControl, LinkageType, Op};

use super::globals::{Callee, Globals};
use super::module::{Block, Function, Module};
use super::output::{Output, identifier};
use super::value::{Value, list};
use crate::spir::KERNEL_BODY_PREFIX;
use crate::spirv::binary::{Id, Instruction, Operands};
use crate::spirv::error::{Result, invalid};
use builder::Builder;
pub use convert::pointer_cast;
pub use memory::address_operands;

/// Writes one function's definition, or its declaration if it is imported.
pub fn translate(function: &Function<'_>, module: &Module<'_>, globals: &Globals, output: &mut Output) -> Result<()> {
    let callee = globals.callee(function.id)?;
    let (result, symbol) = (&callee.result, identifier(&callee.symbol));
    let parameters = list(callee.parameters.iter().map(|each| format!("{}{} %p{}", each.ty, each.attributes, each.id)));
    let header = format!("spir_func {result} @{symbol}({parameters}) convergent nounwind");
    if function.blocks.is_empty() {
        output.declare(&callee.symbol, || format!("declare {header}"));
        return Ok(());
    }
    let scope = subprogram(function, callee, module, output);
    let mut builder = Builder::new(module, globals, output, scope);
    for parameter in &callee.parameters {
        builder.bind(parameter.id, Value::text(parameter.ty.clone(), format!("%p{}", parameter.id)));
    }
    let blocks = builder.blocks(&function.blocks)?;
    let (prologue, first) = (builder.into_prologue(), function.blocks[0].label);
    let linkage = match module.linkage(function.id) {
        _ if callee.symbol.starts_with(KERNEL_BODY_PREFIX) => "internal",
        Some((_, LinkageType::Export)) => "dso_local",
        Some(_) => "linkonce_odr",
        None => "internal",
    };
    let inlining = inlining(function, callee)?;
    let debug = scope.map(|scope| format!(" !dbg !{scope}")).unwrap_or_default();
    output.define(&format!(
        "\ndefine {linkage} {header}{inlining}{debug} {{\nentry:\n{prologue}  br label %b{first}\n{blocks}}}"
    ));
    Ok(())
}

fn inlining(function: &Function<'_>, callee: &Callee) -> Result<&'static str> {
    let control = FunctionControl::from_bits_truncate(function.header.operands.word(2)?);
    Ok(if control.contains(FunctionControl::INLINE) || callee.symbol.starts_with(KERNEL_BODY_PREFIX) {
        " alwaysinline"
    } else if control.contains(FunctionControl::DONT_INLINE) {
        " noinline"
    } else {
        ""
    })
}

/// Describes the function to the debugger if it has line numbers.
fn subprogram(function: &Function<'_>, callee: &Callee, module: &Module<'_>, output: &mut Output) -> Option<usize> {
    let mut instructions = function.blocks.iter().flat_map(|block| &block.instructions);
    let first = instructions.find(|instruction| instruction.op == Op::Line)?.operands;
    Some(output.subprogram(&callee.symbol, module.strings.get(&first.optional(0)?)?, first.optional(1)?))
}

/// A block with everything but its phis written.
struct Written {
    text: String,
    successors: Vec<Id>,
}

impl Builder<'_> {
    /// Writes the blocks that can be reached. Following branches visits every definition before its uses, whatever
    /// the order in the file; only phis look ahead, so they come last.
    fn blocks(&mut self, blocks: &[Block<'_>]) -> Result<String> {
        let position: IndexMap<Id, usize> = blocks.iter().enumerate().map(|(at, block)| (block.label, at)).collect();
        let mut written = BTreeMap::new();
        let mut predecessors: IndexMap<Id, Vec<Id>> = IndexMap::new();
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            if written.contains_key(&at) {
                continue;
            }
            let Written { text, successors } = self.block(&blocks[at])?;
            written.insert(at, text);
            for successor in successors.into_iter().rev() {
                pending.push(*position.get(&successor).ok_or_else(|| invalid!("%{successor} is not a block"))?);
                predecessors.entry(successor).or_default().push(blocks[at].label);
            }
        }
        let mut all = String::new();
        for (at, text) in written {
            let Block { label, instructions } = &blocks[at];
            all += &format!("b{label}:\n");
            for phi in instructions.iter().filter(|instruction| instruction.op == Op::Phi) {
                all += &phi.blame(self.phi(phi.operands, predecessors.get(label).map_or(&[], Vec::as_slice)))?;
            }
            all += &text;
        }
        Ok(all)
    }

    fn block(&mut self, block: &Block<'_>) -> Result<Written> {
        self.set_line(0, 0);
        for instruction in &block.instructions {
            if let Some(successors) = instruction.blame(self.step(instruction))? {
                return Ok(Written { text: self.take_block(), successors });
            }
        }
        Err(invalid!("the block %{} does not end in a branch or a return", block.label))
    }

    /// Writes one instruction. If it ends the block, returns where it may go, once for each edge.
    fn step(&mut self, instruction: &Instruction<'_>) -> Result<Option<Vec<Id>>> {
        let operands = instruction.operands;
        let (text, successors) = match instruction.op {
            Op::Return => ("ret void".into(), vec![]),
            Op::ReturnValue => (format!("ret {}", self.operand(operands, 0)?), vec![]),
            Op::Unreachable => ("unreachable".into(), vec![]),
            Op::Branch => (format!("br label %b{}", operands.word(0)?), vec![operands.word(0)?]),
            Op::BranchConditional => {
                let (condition, yes, no) = (self.operand(operands, 0)?, operands.word(1)?, operands.word(2)?);
                (format!("br {condition}, label %b{yes}, label %b{no}"), vec![yes, no])
            }
            Op::Switch => self.switch(operands)?,
            _ => return self.instruction(instruction.op, operands).map(|()| None),
        };
        self.statement(text);
        Ok(Some(successors))
    }

    fn switch(&mut self, operands: Operands<'_>) -> Result<(String, Vec<Id>)> {
        let (selector, default) = (self.operand(operands, 0)?, operands.word(1)?);
        let words = selector.ty.bits()?.div_ceil(32) as usize;
        let (mut cases, mut successors) = (String::new(), vec![default]);
        for case in operands.skip(2).0.chunks(words + 1) {
            let target = Operands(case).word(words)?;
            let value = Value::from_bits(selector.ty.clone(), Operands(&case[..words]).number()?)?;
            cases += &format!(" {value}, label %b{target}");
            successors.push(target);
        }
        Ok((format!("switch {selector}, label %b{default} [{cases} ]"), successors))
    }

    /// SPIR-V lists each predecessor once, and LLVM once for each edge.
    fn phi(&mut self, operands: Operands<'_>, predecessors: &[Id]) -> Result<String> {
        let (ty, id) = (self.globals.ty(operands.word(0)?)?, operands.word(1)?);
        let mut incoming = Vec::new();
        for &predecessor in predecessors {
            let pair = operands.skip(2).0.chunks_exact(2).find(|pair| pair[1] == predecessor);
            let pair = pair.ok_or_else(|| invalid!("there is no value for the edge from %{predecessor}"))?;
            incoming.push(format!("[ {}, %b{predecessor} ]", self.value(pair[0])?.bare()));
        }
        Ok(format!("  %phi{id} = phi {ty} {}\n", list(incoming)))
    }
}
