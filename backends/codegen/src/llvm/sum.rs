//! Addresses as sums, so that two which differ by a constant can be seen to.

use indexmap::IndexMap;

use super::{Layout, Opcode, Value};

/// How many operations deep an index is taken apart.
const DEEPEST: usize = 8;

/// How a term narrower than an address is widened.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extension {
    None,
    Signed,
    Unsigned,
    /// It is not negative, so both give the same.
    Either,
}

/// A pointer plus multiples of integers.
#[derive(Clone, PartialEq)]
pub struct Sum {
    root: Value,
    terms: IndexMap<(Value, Extension), i64>,
}

impl Sum {
    /// The sum, and the constant that the address has beyond it.
    pub fn of_address(address: Value, layout: Layout) -> (Sum, i64) {
        let (mut sum, mut constant) = (Sum { root: address, terms: IndexMap::new() }, 0i64);
        while sum.root.is(Opcode::LLVMGetElementPtr) {
            let offsets = layout.offsets(sum.root);
            constant = constant.wrapping_add(offsets.constant);
            for (index, scale) in offsets.scaled {
                let extension = if index.ty().int_bits() == Some(64) { Extension::None } else { Extension::Signed };
                constant = constant.wrapping_add(sum.add(index, extension, scale, 0));
            }
            sum.root = sum.root.operand(0);
        }
        (sum, constant)
    }

    /// Adds `scale` times `value`, and returns the constant part of that.
    fn add(&mut self, value: Value, extension: Extension, scale: i64, depth: usize) -> i64 {
        let number = |value: Value| {
            if extension == Extension::Unsigned { value.as_uint().map(|bits| bits as i64) } else { value.as_int() }
        };
        if let Some(number) = number(value) {
            return number.wrapping_mul(scale);
        }
        // The parts of a sum are no larger than it if it does not wrap, and so are not negative either.
        let stays_either = (value.no_unsigned_wrap() && !value.is(Opcode::LLVMSub)) || value.is_disjoint_or();
        let extension = if extension == Extension::Either && !stays_either { Extension::Signed } else { extension };
        let exact = match extension {
            Extension::None | Extension::Either => true,
            Extension::Signed => value.no_signed_wrap(),
            Extension::Unsigned => value.no_unsigned_wrap(),
        };
        let mut part = |index, extension, factor: i64| {
            self.add(value.operand(index), extension, scale.wrapping_mul(factor), depth + 1)
        };
        let opcode = value.opcode().filter(|_| value.is_instruction() && depth < DEEPEST);
        let factor = opcode.filter(|_| value.is_binary() && exact).and_then(|_| number(value.operand(1)));
        match (opcode, factor) {
            (Some(Opcode::LLVMOr), _) if value.is_disjoint_or() => {
                part(0, extension, 1).wrapping_add(part(1, extension, 1))
            }
            (Some(Opcode::LLVMAdd), _) if exact => part(0, extension, 1).wrapping_add(part(1, extension, 1)),
            (Some(Opcode::LLVMSub), _) if exact => part(0, extension, 1).wrapping_add(part(1, extension, -1)),
            (Some(Opcode::LLVMMul), Some(factor)) => part(0, extension, factor),
            (Some(Opcode::LLVMShl), Some(shift @ 0..63)) => part(0, extension, 1 << shift),
            (Some(Opcode::LLVMSExt), _) if extension != Extension::Unsigned => part(0, Extension::Signed, 1),
            (Some(Opcode::LLVMZExt), _) if value.is_non_negative_extension() => part(0, Extension::Either, 1),
            (Some(Opcode::LLVMZExt), _) => part(0, Extension::Unsigned, 1),
            _ => {
                let extension = if extension == Extension::Either { Extension::Signed } else { extension };
                let term = self.terms.entry((value, extension)).or_default();
                *term = term.wrapping_add(scale);
                0
            }
        }
    }

    /// The pointer that the terms are added to.
    pub fn root(&self) -> Value {
        self.root
    }

    /// Each integer, and its factor.
    pub fn terms(&self) -> impl Iterator<Item = (Value, i64)> {
        self.terms.iter().map(|(&(value, _), &factor)| (value, factor))
    }

    /// Whether the two lie in the memory of different parameters, one of which is `exclusive`.
    pub fn is_apart_from(&self, other: &Sum, exclusive: &dyn Fn(Value) -> bool) -> bool {
        let roots = [self.root, other.root];
        self.root != other.root && !roots.iter().any(|root| root.is_instruction()) && roots.into_iter().any(exclusive)
    }
}
