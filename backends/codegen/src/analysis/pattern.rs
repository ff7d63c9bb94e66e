//! Guesses how an index such as `i / 2`, `i ^ 4` or `i / 4 * 8 + i % 4` differs between lanes, by computing it for a
//! first lane at a round number. Whoever relies on the guess tests it at run time.

use crate::llvm::{Opcode, Value};

/// Stands for any number that is the same in all lanes.
pub const ROUND_NUMBER: i64 = 1 << 16;
const DEEPEST: usize = 10;

/// `leaf` gives the lanes of the values that need no computing.
pub fn guess(value: Value, leaf: &dyn Fn(Value) -> Option<Vec<i64>>) -> Option<Vec<i64>> {
    compute(value, leaf, 0)
}

fn compute(value: Value, leaf: &dyn Fn(Value) -> Option<Vec<i64>>, depth: usize) -> Option<Vec<i64>> {
    use Opcode::*;
    if let Some(lanes) = leaf(value) {
        return Some(lanes);
    }
    let opcode = value.opcode().filter(|_| value.is_instruction() && depth < DEEPEST)?;
    let operand = |index| compute(value.operand(index), leaf, depth + 1);
    let operation: fn(i64, i64) -> Option<i64> = match opcode {
        LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze => return operand(0),
        LLVMAdd => i64::checked_add,
        LLVMSub => i64::checked_sub,
        LLVMOr if value.is_disjoint_or() => i64::checked_add,
        _ if !value.is_binary() || !value.operand(1).is_constant() => return None,
        LLVMOr => |left, right| Some(left | right),
        LLVMAnd => |left, right| Some(left & right),
        LLVMXor => |left, right| Some(left ^ right),
        LLVMMul => i64::checked_mul,
        LLVMShl => |left, right| left.checked_shl(right.try_into().ok()?),
        LLVMLShr | LLVMAShr => |left, right| left.checked_shr(right.try_into().ok()?),
        // With another divisor, the pattern would change from one group of lanes to the next.
        LLVMUDiv | LLVMSDiv => |left, right| (right > 0 && right.count_ones() == 1).then(|| left / right),
        LLVMURem | LLVMSRem => |left, right| (right > 0 && right.count_ones() == 1).then(|| left % right),
        _ => return None,
    };
    operand(0)?.into_iter().zip(operand(1)?).map(|(left, right)| operation(left, right)).collect()
}

/// Where each lane's element is in the stretch of memory that they all lie in, if that is short enough to move whole.
pub fn compact(byte_offsets: &[i64], element_bytes: u64) -> Option<Vec<usize>> {
    let lowest = *byte_offsets.iter().min()?;
    let place = |&offset: &i64| {
        let bytes = offset.checked_sub(lowest)? as u64;
        let place = (bytes / element_bytes) as usize;
        (bytes.is_multiple_of(element_bytes) && place < 2 * byte_offsets.len()).then_some(place)
    };
    byte_offsets.iter().map(place).collect()
}
