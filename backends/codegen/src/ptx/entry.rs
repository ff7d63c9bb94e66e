//! Writes a variant's entry, as IR text: it takes what the runtime passes, fixes what the shape knows, and calls the
//! kernel.

use kernmux_abi::json::{ArgumentFact, Shape, Signature};
use kernmux_codegen_client::ptx_binary::{KernelEntry, LOCAL_ALIGNMENT};

use super::grid::Grid;
use super::overlap;
use super::usage::Usage;
use crate::llvm::{Function, Value};
use crate::spir;

/// What entries refer to. The array is the dynamic shared memory.
pub const DECLARATIONS: &str = "@kmx_local = external addrspace(3) global [0 x i8], align 128\n";
const _: () = assert!(LOCAL_ALIGNMENT == 128);

/// More than any access needs.
const MOST_USEFUL_ALIGNMENT: u64 = 128;

/// What the entry of one variant is made from.
pub struct Entry<'a> {
    /// Its place among the module's variants.
    pub index: usize,
    pub capability: u32,
    pub name: &'a str,
    pub signature: &'a Signature,
    pub shape: &'a Shape,
    pub body: Function,
    pub usage: Usage,
}

/// The pieces of an entry's text.
#[derive(Default)]
struct Text {
    constants: String,
    parameters: Vec<String>,
    preamble: String,
    arguments: Vec<String>,
    /// The dynamic shared memory of the parameters so far, while their sizes are known.
    local_bytes: Option<u64>,
}

impl Entry<'_> {
    /// Appends the entry to `module`, and describes it.
    pub fn write(&self, module: &mut String) -> Result<KernelEntry, String> {
        let grid = Grid::new(self.signature, self.shape, self.usage.sees_groups)?;
        let mut text = Text { local_bytes: Some(0), ..Text::default() };
        for (index, parameter) in self.body.parameters().into_iter().enumerate() {
            match parameter.ty().address_space() {
                Some(spir::LOCAL) => self.pass_local(index, &mut text),
                Some(spir::GLOBAL | spir::CONSTANT) => self.pass_buffer(index, parameter, &mut text),
                _ => self.pass_value(index, parameter, &mut text),
            }
        }
        if !self.signature.marker_sites.is_empty() {
            text.parameters.push("ptr addrspace(1) %counters".to_owned());
        }
        text.parameters.extend(grid.parameter());

        let readable = self.signature.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let symbol = format!("kmx{}_{readable}", self.index);
        let limit = grid.local.map(|[x, y, z]| format!("\"nvvm.reqntid\"=\"{x},{y},{z}\"")).unwrap_or_default();
        let Text { constants, preamble, .. } = &text;
        let (parameters, arguments) = (text.parameters.join(", "), text.arguments.join(", "));
        let (queries, body) = (grid.queries(), self.body.name());
        *module += &format!(
            "{constants}
             define ptx_kernel void @{symbol}({parameters}) convergent nounwind {limit} {{
               {queries}
               {preamble}
               br i1 %inside, label %run, label %done
             run:
               call void @{body}({arguments})
               br label %done
             done:
               ret void
             }}\n"
        );
        Ok(KernelEntry {
            name: self.name.to_owned(),
            symbol,
            signature: self.signature.clone(),
            local_size: grid.local,
            overhangs: grid.overhangs,
            takes_geometry: grid.parameter().is_some(),
            starts_early: self.capability >= overlap::FROM_CAPABILITY && self.is_small(),
        })
    }

    fn is_small(&self) -> bool {
        let work_items = self.shape.global.map(|global| global.into_iter().fold(1, u64::saturating_mul));
        work_items.is_some_and(|count| count <= overlap::MOST_WORK_ITEMS)
    }

    fn pass_buffer(&self, index: usize, parameter: Value, text: &mut Text) {
        let (ty, fact) = (parameter.ty(), self.shape.argument(index));
        let (alignment, exclusive) = match *fact {
            ArgumentFact::Buffer { alignment, exclusive, .. } => (alignment.clamp(1, MOST_USEFUL_ALIGNMENT), exclusive),
            _ => (1, false),
        };
        let is_constant = ty.address_space() == Some(spir::CONSTANT);
        let noalias = if self.usage.allows_noalias(index, exclusive || is_constant) { "noalias" } else { "" };
        text.parameters.push(format!("{ty:?} {noalias} align {alignment} %p{index}"));
        text.arguments.push(if *fact == ArgumentFact::Null {
            format!("{ty:?} null")
        } else {
            format!("{ty:?} %p{index}")
        });
    }

    fn pass_local(&self, index: usize, text: &mut Text) {
        let known = text.local_bytes.map(|bytes| bytes.next_multiple_of(LOCAL_ALIGNMENT));
        let offset = known.map_or(format!("%p{index}"), |offset| (offset as u32).to_string());
        text.local_bytes = match *self.shape.argument(index) {
            ArgumentFact::Local { bytes } => known.and_then(|offset| u32::try_from(offset.saturating_add(bytes)).ok()),
            _ => None,
        }
        .map(u64::from);
        text.parameters.push(format!("i32 %p{index}"));
        text.preamble += &format!(
            "%offset{index} = and i32 {offset}, -{LOCAL_ALIGNMENT}
             %local{index} = getelementptr inbounds i8, ptr addrspace(3) @kmx_local, i32 %offset{index}\n"
        );
        text.arguments.push(format!("ptr addrspace(3) %local{index}"));
    }

    fn pass_value(&self, index: usize, parameter: Value, text: &mut Text) {
        let (layout, by_value) = (self.body.layout(), self.body.by_value_type(index));
        let size = layout.size(by_value.unwrap_or(parameter.ty()));
        let stated = self.signature.parameters.get(index).and_then(|parameter| parameter.alignment);
        let alignment = layout.alignment(by_value.unwrap_or(parameter.ty())).max(stated.unwrap_or(1));
        let ty = match by_value {
            Some(_) => format!("ptr byval([{size} x i8]) align {alignment}"),
            None => format!("{:?}", parameter.ty()),
        };
        text.parameters.push(format!("{ty} %p{index}"));
        let bytes = match self.shape.argument(index) {
            ArgumentFact::Value { bytes } if bytes.len() as u64 == size => bytes,
            _ => return text.arguments.push(format!("{ty} %p{index}")),
        };
        // LLVM folds the loads, whatever the type.
        let constant = format!("@kernmux.value.{}.{index}", self.index);
        text.constants +=
            &format!("{constant} = private addrspace(1) constant {:?}, align {alignment}\n", Value::bytes(bytes));
        text.preamble += &match by_value {
            Some(_) => format!("%value{index} = addrspacecast ptr addrspace(1) {constant} to ptr\n"),
            None => format!("%value{index} = load {ty}, ptr addrspace(1) {constant}, align {alignment}\n"),
        };
        text.arguments.push(format!("{ty} %value{index}"));
    }
}
