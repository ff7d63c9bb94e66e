//! The word stream: the header, and instructions with their operands still raw.

use spirv::{MAGIC_NUMBER, Op};

use super::error::{Error, Result, invalid, unsupported};

/// The number by which a module refers to a type, a value or a block.
pub type Id = u32;

pub const HEADER_WORDS: usize = 5;
/// Tool number of LLVM's own back end in Khronos's registry of generators.
const LLVM_BACKEND: u32 = 43;

/// A module's words in this machine's byte order.
pub struct Binary {
    words: Vec<u32>,
}

impl Binary {
    /// Checks the header. Modules of either byte order are accepted.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let (chunks, tail) = bytes.as_chunks::<4>();
        let decode = match chunks.first() {
            Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
            Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
            _ => return Err(Error::NotSpirv(describe_other(bytes))),
        };
        if !tail.is_empty() {
            return Err(Error::Truncated(format!("its {} bytes are not a whole number of words", bytes.len())));
        }
        if chunks.len() < HEADER_WORDS {
            return Err(Error::Truncated(format!("its {} bytes do not hold the 20-byte header", bytes.len())));
        }
        let words: Vec<u32> = chunks.iter().copied().map(decode).collect();
        match words[1].to_be_bytes() {
            [0, 1, 0..=6, 0] => Ok(Self { words }),
            [_, major, minor, _] => Err(unsupported!("version {major}.{minor}; 1.0 to 1.6 are read")),
        }
    }

    /// Whether clang's built-in SPIR-V back end wrote the module. Its known faults are worked around.
    pub fn is_from_clang(&self) -> bool {
        self.words[2] >> 16 == LLVM_BACKEND
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Splits the words after the header into instructions.
    pub fn instructions(&self) -> Result<Vec<Instruction<'_>>> {
        let mut instructions = Vec::new();
        let mut at = HEADER_WORDS;
        while let Some(&first) = self.words.get(at) {
            let (length, opcode, offset) = ((first >> 16) as usize, first & 0xffff, at * 4);
            if length == 0 {
                return Err(invalid!("the instruction at byte {offset:#x} has no length"));
            }
            let op = Op::from_u32(opcode).ok_or_else(|| unsupported!("unknown opcode {opcode} at byte {offset:#x}"))?;
            let operands = self.words.get(at + 1..at + length).ok_or_else(|| {
                let left = self.words.len() - at;
                Error::Truncated(format!("Op{op:?} at byte {offset:#x} needs {length} words and {left} remain"))
            })?;
            instructions.push(Instruction { op, offset, operands: Operands(operands) });
            at += length;
        }
        Ok(instructions)
    }
}

fn describe_other(bytes: &[u8]) -> String {
    match bytes {
        [] => "the file is empty".into(),
        [b'B', b'C', 0xc0, 0xde, ..] => "it is LLVM bitcode".into(),
        [0x7f, b'E', b'L', b'F', ..] => "it is an ELF binary".into(),
        _ if bytes.starts_with(b"; SPIR-V") => "it is SPIR-V assembly text; assemble it with spirv-as".into(),
        _ => format!("it starts with {:02x?}, not the magic number {MAGIC_NUMBER:#010x}", &bytes[..bytes.len().min(4)]),
    }
}

/// One instruction, and where it starts in bytes.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub offset: usize,
    pub operands: Operands<'a>,
}

impl Instruction<'_> {
    /// Names this instruction in the error, if there is one.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(self.op, self.offset))
    }
}

/// Operand words, read with bounds checks.
#[derive(Clone, Copy)]
pub struct Operands<'a>(pub &'a [u32]);

impl<'a> Operands<'a> {
    pub fn word(self, index: usize) -> Result<u32> {
        self.optional(index).ok_or_else(|| invalid!("too few operands"))
    }

    pub fn optional(self, index: usize) -> Option<u32> {
        self.0.get(index).copied()
    }

    /// The operands from `index` on, which may be none.
    pub fn skip(self, index: usize) -> Operands<'a> {
        Operands(self.0.get(index..).unwrap_or_default())
    }

    /// A literal number of one or two words, low word first.
    pub fn number(self) -> Result<u64> {
        Ok(u64::from(self.word(0)?) | u64::from(self.optional(1).unwrap_or(0)) << 32)
    }

    /// The literal string at `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(String, Operands<'a>)> {
        let mut bytes: Vec<u8> = self.skip(index).0.iter().flat_map(|word| word.to_le_bytes()).collect();
        let length = bytes.iter().position(|&byte| byte == 0).ok_or_else(|| invalid!("a string has no end"))?;
        bytes.truncate(length);
        Ok((String::from_utf8_lossy(&bytes).into_owned(), self.skip(index + length / 4 + 1)))
    }
}
