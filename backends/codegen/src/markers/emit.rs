//! The forms that a marker takes: the spec's intrinsic, a counter, or an instruction.

use super::INSTRUCTION;
use crate::llvm::{Builder, Function, Place, Type, Value};
use crate::primitive;

/// LLVM's encoding of `memory(inaccessiblemem: readwrite)`: a marker is kept, yet no load or store waits for it.
const ONLY_INACCESSIBLE_MEMORY: u64 = 0b1100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prolog,
    Epilog,
    Loop,
}

impl Kind {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        ["prolog", "epilog", "loop"][self as usize]
    }

    fn intrinsic(self) -> &'static str {
        ["llvm.mark.prolog", "llvm.mark.epilog", "llvm.mark.loop.header"][self as usize]
    }

    fn assembly(self, style: Style) -> String {
        let place = ["PROLOG", "EPILOG", "LOOP_HEADER"][self as usize];
        match style {
            Style::X86 if self == Kind::Loop => format!(".byte 0x37 # marker_loop PSEUDO_{place}"),
            Style::X86 => format!(".byte 0x0e # marker_function PSEUDO_{place}"),
            Style::HashComment => format!("# {place}"),
            Style::SlashComment => format!("// # {place}"),
        }
    }
}

/// How a target's assembly shows a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    X86,
    HashComment,
    SlashComment,
}

impl Style {
    pub fn of(architecture: &str) -> Self {
        match architecture {
            "x86_64" => Self::X86,
            "riscv64" => Self::HashComment,
            _ => Self::SlashComment,
        }
    }
}

/// What a marker finally is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Counter(usize),
    Instruction(Style),
}

impl Form {
    /// One number, to keep in a loop's metadata.
    pub fn encode(self) -> i32 {
        match self {
            Self::Counter(site) => site as i32,
            Self::Instruction(style) => -1 - style as i32,
        }
    }

    pub fn decode(code: i32) -> Self {
        let mut instructions = [Style::X86, Style::HashComment, Style::SlashComment].map(Self::Instruction).into_iter();
        instructions.find(|form| form.encode() == code).unwrap_or(Self::Counter(code as usize))
    }

    pub fn emit(self, builder: &Builder, kind: Kind) {
        match self {
            Self::Counter(site) => {
                builder.call(declare(builder, primitive::COUNT, &[Type::int(32)]), &[Value::i32(site as i32)]);
            }
            Self::Instruction(style) => _ = builder.assembly(&kind.assembly(style)).mark(INSTRUCTION),
        }
    }
}

/// Calls the spec's intrinsic.
pub fn intrinsic(builder: &Builder, kind: Kind) -> Value {
    builder.call(declare(builder, kind.intrinsic(), &[]), &[])
}

fn declare(builder: &Builder, name: &str, parameters: &[Type]) -> Function {
    let function = builder.block().function().sibling(name, Type::function(Type::void(), parameters));
    // Two calls merged into one would leave the site a variable.
    for attribute in ["nounwind", "willreturn", "nomerge"] {
        function.add_attribute(Place::Function, attribute, 0);
    }
    function.add_attribute(Place::Function, "memory", ONLY_INACCESSIBLE_MEMORY);
    function
}
