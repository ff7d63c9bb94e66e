//! Which markers a program gets, and the steps that put them in.

use std::path::Path;

use indexmap::IndexMap;
use kernmux_abi::json::{CompileReport, MarkerSite};

use super::emit::{self, Form, Kind, Style};
use super::options::{Flags, When};
use super::overrides::{self, Overrides};
use super::{back_end, loops};
use crate::llvm::{Block, Builder, Function, Module, Opcode, Place, Value};
use crate::primitive;
use crate::spir::KERNEL_BODY_PREFIX;

struct Site {
    described: MarkerSite,
    kind: Kind,
    when: When,
    /// The blocks that it marks: several for an epilog.
    blocks: Vec<Block>,
    latches: Vec<Value>,
}

/// The marker sites of a module that no pass has touched. Its steps are taken in the order in which they stand here.
#[derive(Default)]
pub struct Plan {
    sites: Vec<Site>,
    /// The sites that each kernel can reach, in the order of its counters.
    by_kernel: IndexMap<String, Vec<usize>>,
    opcodes: bool,
    /// What the user should know about the flags.
    pub warnings: Vec<String>,
}

/// A function's name in reports and override files. A kernel's body goes by the kernel's name.
fn source_name(function: Function) -> String {
    let symbol = function.name();
    let body = symbol.strip_prefix(KERNEL_BODY_PREFIX).and_then(|name| name.split('.').next());
    body.unwrap_or(&symbol).to_owned()
}

fn callees(function: Function) -> impl Iterator<Item = Function> {
    function.instructions().into_iter().filter_map(Value::callee).filter(|callee| !callee.value().is_declaration())
}

/// Whether it only passes a kernel's arguments on to its body.
fn is_stub(function: Function) -> bool {
    callees(function).any(|callee| callee != function && source_name(callee) == source_name(function))
}

fn returns(function: Function) -> Vec<Block> {
    function.blocks().into_iter().filter(|block| block.terminator().is(Opcode::LLVMRet)).collect()
}

/// Where in `block` a marker goes. Variables stay first, where the inliner looks for them.
fn builder_for(block: Block, kind: Kind) -> Builder {
    let mut instructions = block.instructions().into_iter();
    let first = instructions.find(|each| !each.is(Opcode::LLVMAlloca) && !each.is(Opcode::LLVMPHI));
    Builder::before(first.filter(|_| kind != Kind::Epilog).unwrap_or(block.terminator()))
}

fn read_overrides(name: &str, folder: Option<&Path>, report: &mut CompileReport) -> Result<Overrides, String> {
    let path = overrides::locate(name, folder)?;
    let bytes = std::fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    report.dependencies.push(crate::options::absolute(&path));
    Overrides::parse(&bytes)
}

impl Plan {
    /// Finds the sites, and adds them to the signatures in `report`. The override file is an artifact in `folder`.
    pub fn new(
        module: &Module,
        flags: &Flags,
        optimised: bool,
        folder: Option<&Path>,
        report: &mut CompileReport,
    ) -> Result<Self, String> {
        let mut plan = Self { opcodes: flags.opcodes, warnings: Vec::from_iter(flags.ambiguity()), ..Self::default() };
        if !flags.ask_for_markers() {
            return Ok(plan);
        }
        if !optimised {
            plan.warnings.push("there are no markers with -cl-opt-disable".to_owned());
            return Ok(plan);
        }
        let read = |name| read_overrides(name, folder, report).map_err(|cause| format!("{name}: {cause}"));
        let overrides = flags.overrides.as_deref().map(read).transpose()?.unwrap_or_default();
        plan.warnings.extend(overrides.ignored.iter().map(|key| format!("the override file's key `{key}` is ignored")));
        plan.find_sites(module, flags, &overrides);
        for signature in report.signatures.iter_mut().flatten().filter(|_| !flags.opcodes) {
            let sites = plan.by_kernel.get(&signature.name).into_iter().flatten();
            signature.marker_sites = sites.map(|&site| plan.sites[site].described.clone()).collect();
        }
        Ok(plan)
    }

    fn find_sites(&mut self, module: &Module, flags: &Flags, overrides: &Overrides) {
        let defined = module.definitions();
        let names: Vec<String> = defined.iter().map(|&function| source_name(function)).collect();
        let unmatched = overrides.unmatched(&names).into_iter();
        self.warnings
            .extend(unmatched.map(|name| format!("the override file names `{name}`, which is not defined here")));
        for (&function, name) in defined.iter().zip(&names).filter(|(function, _)| !is_stub(**function)) {
            let choice = overrides.choice(name, flags.choice());
            let mut add = |kind: Kind, when, line, blocks, latches| {
                let described =
                    MarkerSite { function: name.clone(), kind: kind.name().to_owned(), line, ..MarkerSite::default() };
                self.sites.extend((when != When::Never).then_some(Site { described, kind, when, blocks, latches }));
            };
            add(Kind::Prolog, choice.function, function.value().line().unwrap_or(0), vec![function.entry()], vec![]);
            for found in loops::as_written(function) {
                add(Kind::Loop, choice.loops, found.line(), vec![found.header], found.latches);
            }
            let last_line = returns(function).iter().filter_map(|block| block.terminator().line()).max();
            add(Kind::Epilog, choice.function, last_line.unwrap_or(0), returns(function), vec![]);
        }
        for kernel in defined.into_iter().filter(|function| function.is_kernel()) {
            self.by_kernel.insert(kernel.name(), self.reached_by(kernel));
        }
    }

    fn reached_by(&self, kernel: Function) -> Vec<usize> {
        let reached = kernel.call_tree();
        let counts = |site: &Site| {
            // By the back end, a kernel is the only function left.
            let inlined =
                site.when == When::BackEnd && site.kind != Kind::Loop && site.described.function != kernel.name();
            !inlined && site.blocks.first().is_some_and(|block| reached.contains(&block.function()))
        };
        (0..self.sites.len()).filter(|&index| counts(&self.sites[index])).collect()
    }

    /// Puts the mid-end markers in and tags the back-end loops. `inspect` sees the markers as the spec's intrinsics.
    pub fn insert(&mut self, architecture: &str, inspect: impl FnOnce()) {
        if self.opcodes && !self.sites.is_empty() && Style::of(architecture) == Style::X86 {
            self.warnings.push("marker opcodes are for simulators: a real processor faults on the first".to_owned());
        }
        let mut calls = Vec::new();
        for (index, site) in self.sites.iter().enumerate().filter(|(_, site)| site.when == When::MidEnd) {
            for &block in &site.blocks {
                // A function that was found or declared pure is so no longer.
                block.function().remove_attribute(Place::Function, "memory");
                block.function().calls().into_iter().for_each(|call| call.remove_call_attribute("memory"));
                calls.push((emit::intrinsic(&builder_for(block, site.kind), site.kind), index));
            }
        }
        inspect();
        for (call, index) in calls {
            self.form(index, architecture).emit(&Builder::before(call), self.sites[index].kind);
            call.erase();
        }
        for (index, site) in self.sites.iter().enumerate().filter(|(_, site)| site.when == When::BackEnd) {
            back_end::tag(&site.latches, self.form(index, architecture));
        }
    }

    fn form(&self, counter: usize, architecture: &str) -> Form {
        if self.opcodes { Form::Instruction(Style::of(architecture)) } else { Form::Counter(counter) }
    }

    /// Once each kernel is one function: numbers its counters as its signature does, and gives it its back-end
    /// prolog and epilog.
    pub fn finish(&self, module: &Module, architecture: &str) {
        for (name, sites) in &self.by_kernel {
            let Some(kernel) = module.function(name).filter(|function| function.is_kernel()) else { continue };
            let own = |site: usize| sites.binary_search(&site).expect("a kernel reaches only its own sites");
            for call in kernel.instructions().into_iter().filter(|each| each.calls(primitive::COUNT)) {
                let site = call.operand(0).as_uint().expect("a site is a constant");
                call.set_operand(0, Value::i32(own(site as usize) as i32));
            }
            for found in loops::find(kernel) {
                if let Some(Form::Counter(site)) = back_end::tag_of(&found) {
                    back_end::tag(&found.latches, Form::Counter(own(site)));
                }
            }
            for (counter, site) in sites.iter().map(|&site| &self.sites[site]).enumerate() {
                let blocks = match (site.when, site.kind) {
                    (When::BackEnd, Kind::Prolog) => vec![kernel.entry()],
                    (When::BackEnd, Kind::Epilog) => returns(kernel),
                    _ => continue,
                };
                let form = self.form(counter, architecture);
                blocks.into_iter().for_each(|block| form.emit(&builder_for(block, site.kind), site.kind));
            }
        }
    }
}
