//! Corrects the back end's output word by word, and adds what it leaves out.

use indexmap::IndexMap;
use spirv::Op;

use crate::spirv::binary::{Binary, HEADER_WORDS, Id, Instruction};
use crate::spirv::error::Result;

/// The header word that names the tool.
const GENERATOR: usize = 2;
/// The header word that is above every id.
const BOUND: usize = 3;

#[derive(Default)]
struct Repair {
    words: Vec<u32>,
    /// How many words a literal of each number type takes.
    literal_words: IndexMap<Id, usize>,
    /// The type of a byte, and the types that point to it.
    byte_types: Vec<Id>,
    /// The types of each struct's members, and the one type of each array's.
    members: IndexMap<Id, Vec<Id>>,
    /// The type of each constant address, and of each composite constant with its parts.
    constants: IndexMap<Id, (Id, Vec<Id>)>,
}

/// `module`, valid, and with `notes` as strings.
pub fn repair(module: &[u8], notes: &[String]) -> Result<Vec<u8>> {
    let binary = Binary::new(module)?;
    let mut repair = Repair { words: binary.words()[..HEADER_WORDS].to_vec(), ..Repair::default() };
    // Readers work around the faults of the tool named here, and the result has none of them.
    repair.words[GENERATOR] = 0;
    let mut notes = Some(notes);
    for instruction in binary.instructions()? {
        if !precedes_strings(instruction.op) {
            notes.take().unwrap_or_default().iter().for_each(|note| repair.string(note));
        }
        repair.copy(&instruction);
    }
    Ok(repair.words.iter().flat_map(|word| word.to_le_bytes()).collect())
}

fn precedes_strings(op: Op) -> bool {
    use Op::{Capability, EntryPoint, ExecutionMode, ExecutionModeId, ExtInstImport, Extension, MemoryModel};
    matches!(op, Capability | Extension | ExtInstImport | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId)
}

impl Repair {
    fn push(&mut self, op: Op, operands: &[u32]) {
        self.words.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.words.extend(operands);
        match (op, operands) {
            (Op::TypeStruct, [id, members @ ..]) => _ = self.members.insert(*id, members.into()),
            (Op::TypeArray, &[id, element, _]) => _ = self.members.insert(id, vec![element]),
            (Op::ConstantComposite, [ty, id, parts @ ..]) => _ = self.constants.insert(*id, (*ty, parts.into())),
            (Op::SpecConstantOp | Op::Variable | Op::ConstantNull, &[ty, id, ..]) => {
                self.constants.insert(id, (ty, Vec::new()));
            }
            _ => {}
        }
    }

    fn new_id(&mut self) -> Id {
        self.words[BOUND] += 1;
        self.words[BOUND] - 1
    }

    fn string(&mut self, text: &str) {
        let padded = [text.as_bytes(), &[0; 4]].concat();
        let mut operands = vec![self.new_id()];
        operands.extend(padded.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        // A note is optional, and an instruction has a limit.
        if operands.len() < usize::from(u16::MAX) {
            self.push(Op::String, &operands);
        }
    }

    /// Writes a composite constant. The back end types each address in one by what it points at, and so the rows of a
    /// table differently from each other.
    fn composite(&mut self, ty: Id, id: Id, parts: &[Id]) {
        let mut members = self.members.get(&ty).cloned().unwrap_or_default().into_iter().cycle();
        let parts = parts.iter().map(|&part| members.next().map_or(part, |member| self.retyped(part, member)));
        let operands: Vec<Id> = [ty, id].into_iter().chain(parts).collect();
        self.push(Op::ConstantComposite, &operands);
    }

    fn retyped(&mut self, constant: Id, ty: Id) -> Id {
        let Some((_, parts)) = self.constants.get(&constant).filter(|(own, _)| *own != ty).cloned() else {
            return constant;
        };
        let id = self.new_id();
        match (self.members.contains_key(&ty), parts.is_empty()) {
            (true, false) => self.composite(ty, id, &parts),
            (true, true) => self.push(Op::ConstantNull, &[ty, id]),
            (false, _) => self.push(Op::SpecConstantOp, &[ty, id, Op::Bitcast as u32, constant]),
        }
        id
    }

    fn copy(&mut self, instruction: &Instruction<'_>) {
        const ADDRESS: u32 = Op::InBoundsPtrAccessChain as u32;
        const ANY_ADDRESS: u32 = Op::PtrAccessChain as u32;
        match (instruction.op, instruction.operands.0) {
            (op @ (Op::TypeInt | Op::TypeFloat), operands @ &[id, bits, ..]) => {
                self.literal_words.insert(id, bits.div_ceil(32) as usize);
                self.byte_types.extend((bits == 8).then_some(id));
                self.push(op, operands);
            }
            (Op::TypePointer, operands @ &[id, _, pointee]) => {
                self.byte_types.extend((self.byte_types.first() == Some(&pointee)).then_some(id));
                self.push(Op::TypePointer, operands);
            }
            // Validators refuse a null as a struct's index, and older drivers abort on any null number.
            (Op::ConstantNull, &[ty, id]) if self.literal_words.contains_key(&ty) => {
                self.push(Op::Constant, &[ty, id, 0, 0][..2 + self.literal_words[&ty]]);
            }
            // It writes an offset in bytes as if it were an index into the variable's own type.
            (Op::SpecConstantOp, &[ty, id, op @ (ADDRESS | ANY_ADDRESS), variable, _zero, offset])
                if self.byte_types.contains(&ty) =>
            {
                let bytes = self.new_id();
                self.push(Op::SpecConstantOp, &[ty, bytes, Op::Bitcast as u32, variable]);
                self.push(Op::SpecConstantOp, &[ty, id, op, bytes, offset]);
            }
            (Op::ConstantComposite, [ty, id, parts @ ..]) => self.composite(*ty, *id, parts),
            (op, operands) => self.push(op, operands),
        }
    }
}
